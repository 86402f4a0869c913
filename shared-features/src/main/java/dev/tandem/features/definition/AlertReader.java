package dev.tandem.features.definition;

import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.Durations;
import dev.tandem.features.window.TimeGrid;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Compiles one entry of a feature view's {@code alerts}. */
final class AlertReader {
  private static final int MAX_TIMES = 1_000;
  private static final long DEFAULT_FORGET_AFTER = 7 * Micros.DAY;

  private AlertReader() {}

  static Alert read(
      YamlNode alert,
      FeatureView view,
      YamlNode viewEntry,
      Plan plan,
      FeatureGraphBuilder featureGraph) {
    alert.requireOnlyKeys("when", "every", "for", "grace", "forget_after");
    YamlNode when = alert.require("when", "uses_5m > 10");
    Role role = Role.readAll(view, viewEntry).getFirst();
    FeatureNode.Derived condition = featureGraph.compileCondition(when, role);
    Aggregation liveAggregation =
        plan.aggregations().stream()
            .filter(aggregation ->
                aggregation.getView().equals(view) && aggregation.getRefreshPolicy() == null)
            .findFirst()
            .orElseThrow();
    Map<String, FeatureNode> nodes = new LinkedHashMap<>(plan.features());
    nodes.put(condition.name(), condition);
    nodes.put(
        Alert.LAST_EVENT,
        new FeatureNode.Aggregated(
            Alert.LAST_EVENT,
            liveAggregation,
            liveAggregation.getSchema().features().size() - 1,
            role.key()));
    FeatureQuery query = new FeatureQuery(nodes, List.of(condition.name(), Alert.LAST_EVENT));
    if (query.getReads().stream().anyMatch(read -> !read.aggregation().getView().equals(view))
        || query.getRequestColumns().stream()
            .skip(1)
            .anyMatch(column -> !role.key().contains(column))) {
      throw when.createError(
          "an alert reads only the features and the key of its own view, and no input or role. Move"
              + " it to the view that it is about");
    }
    YamlNode every = alert.require("every", "1m");
    TimeGrid grid = every.read(text -> TimeGrid.parse(text, plan.zone()));
    if (grid.length() < Micros.SECOND) {
      throw every.createError("an alert is evaluated once a second at most. Write 1s or more");
    }
    return new Alert(
        alert.getIdentifier(),
        view,
        grid,
        alert.find("for").map(count -> count.read(AlertReader::parseEvaluationCount)).orElse(1),
        alert
            .find("grace")
            .map(grace ->
                grace.read(text -> text.matches("0(ms|s|m|h|d)?") ? 0L : Durations.parse(text)))
            .orElse(0L),
        alert
            .find("forget_after")
            .map(time -> time.read(Durations::parse))
            .orElse(Math.max(DEFAULT_FORGET_AFTER, 7 * grid.length())),
        query);
  }

  private static int parseEvaluationCount(String text) {
    if (!text.matches("[1-9]\\d{0,3}") || Integer.parseInt(text) > MAX_TIMES) {
      throw new InvalidValueException(
          text,
          "is not a number of evaluations in a row. Write 1 to "
              + MAX_TIMES
              + ": with 'every: 1m', five minutes is 'for: 5'");
    }
    return Integer.parseInt(text);
  }
}

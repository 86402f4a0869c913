package dev.tandem.features.definition;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.window.RefreshPolicy;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/** Compiles the YAML text of a definition to a {@link Plan}. Stateless and thread-safe. */
public final class DefinitionCompiler {
  public static final String FILE_NAME = "tandem.yaml";

  private DefinitionCompiler() {}

  /** Calls {@link #compile(String, String)} with {@link #FILE_NAME} as the file name. */
  public static Plan compile(String text) {
    return compile(FILE_NAME, text);
  }

  /**
   * Compiles {@code text}.
   *
   * @param file the file name that error messages show; it is not opened
   * @throws UsageException for the first error, with its file, line and column
   */
  public static Plan compile(String file, String text) {
    YamlNode root =
        YamlNode.parse(file, text)
            .requireOnlyKeys("name", "timezone", "sources", "views", "feature_services");
    String name = root.require("name", "payments").read(DefinitionCompiler::parseProjectName);
    ZoneId zone =
        root.find("timezone")
            .map(id -> id.read(DefinitionCompiler::parseZone))
            .orElse(ZoneId.of("UTC"));
    Map<String, Source> sources = new LinkedHashMap<>();
    for (YamlNode entry :
        root.requireEntries("sources", "{payments: {time: ts, columns: {ts: timestamp}}}")) {
      sources.put(entry.name(), SourceReader.read(entry, name, zone));
    }
    List<FeatureView> views = new ArrayList<>();
    List<Aggregation> aggregations = new ArrayList<>();
    FeatureGraphBuilder featureGraph = new FeatureGraphBuilder(zone);
    for (YamlNode entry :
        root.requireEntries("views", "{card: {source: payments, key: [card], features: ...}}")) {
      FeatureView view = readView(entry, sources);
      views.add(view);
      int firstAggregationIndex = aggregations.size();
      boolean hasAlerts = !entry.findEntries("alerts").isEmpty();
      Map<Optional<RefreshPolicy>, List<YamlNode>> groups = groupByRefreshPolicy(entry, zone);
      if (hasAlerts) {
        groups.putIfAbsent(Optional.empty(), List.of());
      }
      groups.forEach((refresh, features) ->
          aggregations.add(
              AggregationReader.read(
                  aggregations.size(),
                  view,
                  refresh.orElse(null),
                  features,
                  hasAlerts && refresh.isEmpty())));
      featureGraph.addView(
          view, entry, aggregations.subList(firstAggregationIndex, aggregations.size()));
    }
    Plan plan =
        new Plan(
            text,
            name,
            zone,
            List.copyOf(sources.values()),
            List.copyOf(views),
            List.copyOf(aggregations),
            featureGraph.compile(),
            featureGraph.getFeaturesByView(),
            featureGraph.getViewByFeature(),
            featureGraph.getDefaultFeatures(),
            List.of(),
            FeatureServiceReader.read(root, featureGraph));
    Map<String, Alert> alerts = new LinkedHashMap<>();
    for (FeatureView view : views) {
      YamlNode entry = root.findEntries("views").get(views.indexOf(view));
      for (YamlNode alert : entry.findEntries("alerts")) {
        if (alerts.put(alert.name(), AlertReader.read(alert, view, entry, plan, featureGraph))
            != null) {
          throw alert.createKeyError(
              "another alert is already called '"
                  + alert.name()
                  + "', and names are unique in a project. Rename one");
        }
      }
    }
    return plan.withAlerts(List.copyOf(alerts.values()));
  }

  private static FeatureView readView(YamlNode entry, Map<String, Source> sources) {
    entry.requireOnlyKeys(
        "source", "key", "where", "features", "inputs", "derived", "roles", "alerts");
    YamlNode sourceNode = entry.require("source", sources.keySet().iterator().next());
    Source source = sources.get(sourceNode.getText());
    if (source == null) {
      throw sourceNode.createError(
          "there is no source '"
              + sourceNode.getText()
              + "'. "
              + NameSuggestions.suggest(sourceNode.getText(), sources.keySet()));
    }
    ColumnResolver columns = new ColumnResolver(source.columns());
    return new FeatureView(
        entry.getIdentifier(),
        source,
        columns.resolveSlots(entry.require("key", "[card]")),
        entry.find("where").map(columns::compileCondition).orElse(null));
  }

  private static Map<Optional<RefreshPolicy>, List<YamlNode>> groupByRefreshPolicy(
      YamlNode view, ZoneId zone) {
    Map<Optional<RefreshPolicy>, List<YamlNode>> groups = new LinkedHashMap<>();
    for (YamlNode feature :
        view.requireEntries("features", "{uses_5m: {agg: count(*), window: sliding 5m}}")) {
      feature.requireOnlyKeys("agg", "window", "where", "by", "refresh");
      Optional<RefreshPolicy> refresh =
          feature
              .find("refresh")
              .flatMap(policy ->
                  policy.read(text -> Optional.ofNullable(RefreshPolicy.parse(text, zone))));
      groups.computeIfAbsent(refresh, _ -> new ArrayList<>()).add(feature);
    }
    return groups;
  }

  private static String parseProjectName(String text) {
    if (!text.matches("[A-Za-z][A-Za-z0-9_-]{0,99}")) {
      throw new InvalidValueException(
          text,
          "cannot name a project. Use up to 100 letters, digits, hyphens and underscores, starting"
              + " with a letter");
    }
    return text;
  }

  private static ZoneId parseZone(String id) {
    try {
      return ZoneId.of(id);
    } catch (DateTimeException _) {
      String hint = NameSuggestions.suggest(id, new TreeSet<>(ZoneId.getAvailableZoneIds()));
      throw new InvalidValueException(
          id,
          "is not a time zone. "
              + (hint.endsWith("?") ? hint : "Write a name such as Europe/London or UTC"));
    }
  }
}

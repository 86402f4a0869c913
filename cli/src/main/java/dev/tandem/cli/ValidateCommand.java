package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.features.window.Durations;
import dev.tandem.features.window.Window;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.DefinitionFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

/** {@code tandem validate}: compiles the definition file and prints its plan. */
@Command(
    name = "validate",
    description = "Check the definition, and show what runs where and what removes its state.")
final class ValidateCommand implements Subcommand {
  private static final String SPEED_STATE =
      "Speed state: an event goes once a batch view covers it, and an id once the view before the"
          + " latest does.";

  @Override
  public int run(Workspace workspace, Console console) {
    Plan plan = DefinitionFile.load(workspace.getDefinitionFile());
    Map<String, Object> sources = new LinkedHashMap<>();
    for (Source source : plan.sources()) {
      String idState =
          source.id().isEmpty()
              ? "no id, so repeats count"
              : "batch views carry ids for " + Durations.format(source.idHorizon());
      console.printLine(
          "Source "
              + source.name()
              + ": topic "
              + source.topic()
              + "; "
              + Console.formatCount(source.checks().size(), "check")
              + (source.gate().isEmpty() ? "" : ", and " + source.gate().size() + " at the gate")
              + "; "
              + idState
              + "; raw records are never removed.");
      sources.put(
          source.name(),
          Json.createObject(
              "topic",
              source.topic(),
              "checks",
              source.checks().stream().map(RowCheck::name).toList(),
              "id_state",
              idState));
    }
    List<List<String>> rows =
        new ArrayList<>(
            List.of(List.of("feature", "type", "view", "computed", "a batch view keeps")));
    Map<String, Object> features = new LinkedHashMap<>();
    for (FeatureNode node : plan.features().values()) {
      List<String> row =
          node instanceof FeatureNode.Aggregated feature
              ? List.of(
                  node.name(),
                  node.type().toString(),
                  feature.aggregation().getView().name(),
                  node.describeComputation(),
                  describeBatchState(feature))
              : List.of(
                  node.name(), node.type().toString(), "", node.describeComputation(), "nothing");
      rows.add(row);
      features.put(
          node.name(),
          Json.createObject(
              "type",
              row.get(1),
              "view",
              row.get(2).isEmpty() ? null : row.get(2),
              "computed",
              row.get(3),
              "state",
              row.get(4)));
    }
    String schedule =
        plan.getBatchSchedule().stream()
            .map(grid -> Durations.format(grid.length()))
            .collect(Collectors.joining(" and "));
    console.printLine("");
    console.printTable("", rows);
    console.printLine("");
    plan.alerts()
        .forEach(alert ->
            console.printLine(
                "Alert "
                    + alert.name()
                    + ": evaluated by a server every "
                    + Durations.format(alert.every().length())
                    + "; a key of "
                    + alert.view().name()
                    + " is forgotten "
                    + Durations.format(alert.forgetAfter())
                    + " after its last event."));
    console.printLine(SPEED_STATE);
    console.printLine(
        "Batch state: each run, due every "
            + schedule
            + ", drops what no window reaches any more.");
    console.printLine(workspace.getDefinitionFile() + " is valid.");
    console.printJson(
        Json.createObject(
            "valid",
            true,
            "name",
            plan.name(),
            "fingerprint",
            plan.computeFingerprint(),
            "batch_every",
            schedule,
            "speed_state",
            SPEED_STATE,
            "sources",
            sources,
            "features",
            features));
    return ExitStatus.SUCCESS;
  }

  private static String describeBatchState(FeatureNode.Aggregated feature) {
    Window window = feature.aggregation().getSchema().features().get(feature.index()).window();
    return (feature.aggregation().getRefreshPolicy() == null ? "" : "its values, from ")
        + window.describeStorage();
  }
}

package dev.tandem.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.tandem.features.value.Micros;
import dev.tandem.runtime.LakeStatus;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServerReport;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.catalog.Manifest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** {@code tandem status}: prints the {@link LakeStatus} and the {@link ServerReport}. */
@Command(
    name = "status",
    description = "Show what is active and how current it is; status 1 unless all is well.")
final class StatusCommand implements Subcommand {
  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    LakeStatus lake = operations.getLakeStatus();
    printLakeStatus(lake, workspace, console);
    ServerReport server = operations.findServerReport().orElse(null);
    if (server == null) {
      console.printLine(
          "No server is running for this project. Start one with 'tandem up', or set"
              + " TANDEM_SERVER.");
    } else {
      printServerReport(server, console);
    }
    boolean healthy = lake.isHealthy() && server != null && server.isHealthy();
    if (console.json()) {
      console
          .out()
          .println(
              JsonNodeFactory.instance
                  .objectNode()
                  .put("well", healthy)
                  .put("published_view", lake.batchView() == null ? 0 : lake.batchView().version())
                  .put("edited", lake.definitionEdited())
                  .put("blocked", lake.blockedRun() != null)
                  .set("server", server == null ? null : server.document())
                  .toString());
    }
    return ExitStatus.ofCheck(healthy);
  }

  private static void printLakeStatus(LakeStatus lake, Workspace workspace, Console console) {
    Manifest batchView = lake.batchView();
    console.printLine(
        batchView == null
            ? "No batch view is published."
            : "Batch view "
                + batchView.version()
                + " is published, as of "
                + Micros.format(batchView.asOf())
                + ".");
    if (lake.futureAsOfProblem() != null) {
      console.printLine(lake.futureAsOfProblem());
    }
    if (lake.definitionEdited()) {
      console.printLine(
          workspace.getDefinitionFile()
              + " is not the active definition. 'tandem plan' compares them.");
    }
    if (lake.blockedRun() != null) {
      console.printLine(
          "The gate blocked the last batch run. 'tandem runs "
              + lake.blockedRun().number()
              + "' says why.");
    }
  }

  private static List<String> listAlertProblems(JsonNode status) {
    JsonNode alerts = status.path("alerts");
    List<String> problems = new ArrayList<>();
    if (alerts.path("behind").asBoolean()) {
      problems.add(
          "Alerts are "
              + alerts.path("lag_seconds").asLong()
              + " s behind. "
              + (alerts.path("leader").asBoolean()
                  ? "This server is their leader: check its log, its load and the speed layer."
                  : "This server is not their leader: check that a server has tandem_alert_leader"
                      + " 1, and that server's log.")
              + (alerts.path("problem").isTextual()
                  ? " The latest evaluation failed: " + alerts.path("problem").asText()
                  : ""));
    }
    alerts
        .path("errors")
        .forEachEntry((name, keyCount) ->
            problems.add(
                "The alert "
                    + name
                    + " cannot be evaluated for "
                    + Console.formatCount(keyCount.asLong(), "key")
                    + ". 'tandem alerts' says why."));
    return problems;
  }

  private static void printServerReport(ServerReport server, Console console) {
    JsonNode status = server.document();
    console.printLine(
        "The server at "
            + server.url()
            + (server.isReady() ? " is ready" : " is not ready")
            + (server.getBatchViewVersion() == 0
                ? ", with no batch view."
                : ", with batch view " + server.getBatchViewVersion() + "."));
    Stream.of("problem", "refusal")
        .map(status::path)
        .filter(JsonNode::isTextual)
        .forEach(message -> console.printLine(message.asText()));
    if (status.path("next_definition").isTextual()) {
      console.printLine(
          "Another definition is coming into service. " + status.path("next_definition").asText());
    }
    listAlertProblems(status).forEach(console::printLine);
    JsonNode lastCutover = status.path("last_switch");
    if (lastCutover.isObject()) {
      console.printLine(
          "The last switch compared "
              + Console.formatCount(lastCutover.path("keys").asLong(), "key")
              + "; "
              + lastCutover.at("/differing/unexplained").asLong()
              + " differed for no known reason.");
    }
    List<List<String>> rows =
        new ArrayList<>(
            List.of(
                List.of(
                    "source", "current to", "lag", "counted", "late", "repeated", "quarantined")));
    status
        .path("sources")
        .forEachEntry((name, source) ->
            rows.add(
                Stream.concat(
                        Stream.of(
                            name,
                            source.path("as_of").asText("never")
                                + (source.path("stale").asBoolean() ? " (stale)" : ""),
                            source.path("lag").asText()),
                        Stream.of("counted", "late", "repeated", "quarantined")
                            .map(outcome -> source.path("records").path(outcome).asText()))
                    .toList()));
    console.printTable("", rows);
  }
}

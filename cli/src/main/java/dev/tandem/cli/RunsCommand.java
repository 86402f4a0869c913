package dev.tandem.cli;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.Micros;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.report.RunReport;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code tandem runs}: prints the reports of batch runs. */
@Command(
    name = "runs",
    description = "List the latest batch runs, or show one's gate report and feature drift.")
final class RunsCommand implements Subcommand {
  private static final int MAX_LISTED_RUNS = 20;

  @Parameters(arity = "0..1", paramLabel = "RUN", description = "A run's number.")
  private @Nullable Long runNumber;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);

    if (runNumber == null) {
      printRunList(operations.listRunReports(MAX_LISTED_RUNS), console);
    } else {
      printRun(
          operations
              .findRunReport(runNumber)
              .orElseThrow(() ->
                  new UsageException(
                      "There is no report of a run "
                          + runNumber
                          + ". 'tandem runs' lists those that are retained.")),
          console);
    }
    return ExitStatus.SUCCESS;
  }

  private static void printRunList(List<RunReport> reports, Console console) {
    List<List<String>> rows =
        new ArrayList<>(
            List.of(
                List.of("run", "started", "outcome", "records", "failed checks", "most drift")));
    reports.forEach(run ->
        rows.add(
            List.of(
                String.valueOf(run.number()),
                Micros.toInstant(run.startedAt()).truncatedTo(ChronoUnit.SECONDS).toString(),
                run.isBlocked() ? "blocked" : "view " + run.batchViewVersion(),
                String.valueOf(
                    run.sources().values().stream()
                        .mapToLong(RunReport.SourceReport::recordCount)
                        .sum()),
                String.valueOf(
                    run.sources().values().stream()
                        .flatMap(batch -> batch.checkResults().stream())
                        .filter(finding -> finding.status() != RunReport.CheckStatus.PASSED)
                        .count()),
                run.features().entrySet().stream()
                    .filter(feature -> feature.getValue().drift() != null)
                    .max(
                        Comparator.comparing(feature -> requireNonNull(feature.getValue().drift())))
                    .map(feature ->
                        feature.getKey() + " " + Console.formatNumber(feature.getValue().drift()))
                    .orElse(""))));
    if (reports.isEmpty()) {
      console.printLine("No batch has run yet. 'tandem batch' runs one.");
    } else {
      console.printTable("", rows);
    }
    console.printJson(
        Json.createObject("runs", reports.stream().map(RunReport::toJsonObject).toList()));
  }

  private static void printRun(RunReport run, Console console) {
    console.printLine(
        "Run "
            + run.number()
            + (run.isBlocked()
                ? " was blocked."
                : " published view " + run.batchViewVersion() + "."));
    run.sources()
        .forEach((name, batch) -> {
          console.printLine(
              name
                  + ": "
                  + Console.formatCount(batch.recordCount(), "new record")
                  + ", "
                  + batch.quarantinedCount()
                  + " quarantined.");
          console.printTable(
              "  ",
              batch.checkResults().stream()
                  .map(finding ->
                      List.of(
                          finding.status().toString(),
                          finding.check(),
                          finding.measure(),
                          finding.value(),
                          "allowed: " + finding.allowed()))
                  .toList());
        });
    List<List<String>> rows =
        new ArrayList<>(
            List.of(List.of("feature", "keys", "nulls", "10%", "median", "90%", "drift")));
    run.features()
        .forEach((name, distribution) ->
            rows.add(
                Stream.concat(
                        Stream.of(
                            name,
                            String.valueOf(distribution.values().getCount()),
                            String.valueOf(distribution.values().nullCount())),
                        Stream.<@Nullable Double>of(
                                distribution.values().getQuantile(0.1),
                                distribution.values().getQuantile(0.5),
                                distribution.values().getQuantile(0.9),
                                distribution.drift())
                            .map(Console::formatNumber))
                    .toList()));
    if (!run.features().isEmpty()) {
      console.printTable("", rows);
    }
    console.printJson(run.toJsonObject());
  }
}

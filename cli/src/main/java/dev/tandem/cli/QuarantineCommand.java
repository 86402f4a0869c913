package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.report.QuarantineSummary;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem quarantine}: calls {@link Operations#summarizeQuarantine}. */
@Command(
    name = "quarantine",
    description = "List the rejected records by reason, with their origin and text.")
final class QuarantineCommand implements Subcommand {
  private static final int MAX_LIMIT = 10_000;

  @Parameters(arity = "0..1", paramLabel = "SOURCE", description = "The source (default: all).")
  private @Nullable String sourceName;

  @Option(
      names = "--limit",
      paramLabel = "N",
      defaultValue = "5",
      description =
          "How many of the latest records to show for each reason (default: ${DEFAULT-VALUE}).")
  private int limit;

  @Override
  public int run(Workspace workspace, Console console) {
    if (limit < 0 || limit > MAX_LIMIT) {
      throw new UsageException(
          "--limit is from 0 to "
              + MAX_LIMIT
              + ". The event table has them all, as its rows with a 'reason'.");
    }
    Operations operations = Operations.open(workspace, console);
    Plan plan = operations.getProject().plan();
    List<Source> selected =
        sourceName == null ? plan.sources() : List.of(plan.getSource(sourceName));
    Map<String, Object> sources = new LinkedHashMap<>();
    operations
        .summarizeQuarantine(selected, limit)
        .forEach((source, quarantine) -> {
          printSummary(source, quarantine, console);
          sources.put(source, quarantine.toJsonObjects());
        });
    console.printJson(Json.createObject("sources", sources));
    return ExitStatus.SUCCESS;
  }

  private static void printSummary(String source, QuarantineSummary quarantine, Console console) {
    long recordCount =
        quarantine.reasons().stream().mapToLong(QuarantineSummary.Reason::recordCount).sum();
    console.printLine(source + ": " + Console.formatCount(recordCount, "record") + " quarantined.");
    for (QuarantineSummary.Reason reason : quarantine.reasons()) {
      console.printLine(
          "  " + Console.formatCount(reason.recordCount(), "record") + ": " + reason.reason());
      reason
          .latest()
          .forEach(record ->
              console.printLine(
                  "    " + record.origin() + "\n      " + record.text().replace('\n', ' ')));
    }
  }
}

package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.runtime.BatchRequest;
import dev.tandem.runtime.BatchResult;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.report.RunReport;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem batch}: calls {@link Operations#runBatch}. */
@Command(name = "batch", description = "Archive the topics, build a batch view and publish it.")
final class BatchCommand implements Subcommand {
  @Option(
      names = "--as-of",
      paramLabel = "TIME",
      description = "Lookups can then ask from an hour before this time on (default: now).")
  private @Nullable String asOf;

  @Option(names = "--full", description = "Recompute everything from the raw records.")
  private boolean fullRebuild;

  @Option(
      names = "--in-service",
      description = "Use the active definition and ignore the file; for a scheduled job.")
  private boolean useActiveDefinition;

  @CommandLine.Mixin private PublishOptions publishOptions = new PublishOptions();

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = publishOptions.openProject(workspace, console);
    OptionalLong asOfMicros = TimeOptions.parse(operations.getProject().plan(), "--as-of", asOf);
    BatchResult result =
        operations.runBatch(
            new BatchRequest(
                asOfMicros, fullRebuild, useActiveDefinition, publishOptions.toOverrides()));
    Map<String, Object> sources = new LinkedHashMap<>();
    result
        .countsBySource()
        .forEach((source, counts) -> {
          console.printLine(
              String.format(
                  Locale.ROOT,
                  "%s: %s added; %,d quarantined, %,d warned of, %,d repeated, %,d conflicting.",
                  source,
                  Console.formatCount(counts.counted(), "event"),
                  counts.quarantined(),
                  counts.warned(),
                  counts.duplicates(),
                  counts.conflicting()));
          sources.put(
              source,
              Json.createObject(
                  "counted",
                  counts.counted(),
                  "quarantined",
                  counts.quarantined(),
                  "warned",
                  counts.warned(),
                  "repeated",
                  counts.duplicates(),
                  "conflicting",
                  counts.conflicting()));
        });
    result
        .report()
        .describeChecks(RunReport.CheckStatus.WARNED)
        .forEach(warning -> console.printLine("Warning: " + warning + "."));
    result
        .report()
        .describeChecks(RunReport.CheckStatus.ACCEPTED)
        .forEach(failure -> console.printLine("Accepted: " + failure + "."));
    Map<String, @Nullable Object> fields =
        PublishOptions.awaitAndPrint(operations, result.batchView(), console);
    fields.putAll(
        Json.createObject(
            "events_read",
            result.eventsRead(),
            "sources",
            sources,
            "report",
            result.report().toJsonObject()));
    console.printJson(fields);
    return ExitStatus.SUCCESS;
  }
}

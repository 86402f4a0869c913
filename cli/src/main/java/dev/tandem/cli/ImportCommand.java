package dev.tandem.cli;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.Plan;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem import}: calls {@link Operations#importFiles}. */
@Command(name = "import", description = "Put history into the lake: CSV, JSON, Parquet or Delta.")
final class ImportCommand implements Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "[SOURCE=]FILE",
      description = "Files, directories or globs.")
  private List<String> files = List.of();

  @Option(
      names = "--until",
      paramLabel = "TIME",
      description = "Leave out events from this time on, which the topic supplies.")
  private @Nullable String until;

  @Option(names = "--replace", description = "Replace the earlier import of each file's path.")
  private boolean replace;

  @Option(
      names = "--accept",
      description = "Import although the source has no id and its topic has equal events.")
  private boolean acceptOverlap;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    return SignalCleanup.run(operations.getProject(), () -> execute(operations, console));
  }

  private int execute(Operations operations, Console console) {
    Plan plan = operations.getProject().plan();
    FileImporter.Options options =
        new FileImporter.Options(
            TimeOptions.parse(plan, "--until", until).orElse(Long.MAX_VALUE),
            replace,
            acceptOverlap);
    List<FileImporter.Result> outcomes =
        operations.importFiles(SourceFiles.resolveFiles(plan, files), options);
    Map<String, Object> sources = new LinkedHashMap<>();
    for (FileImporter.Result outcome : outcomes) {
      outcome
          .unchanged()
          .forEach(file -> console.printLine(file + " was imported before, so nothing changed."));
      if (!outcome.imported().isEmpty()) {
        String skippedClause =
            outcome.pastUntilCount() == 0
                ? ""
                : ", and left out "
                    + Console.formatCount(outcome.pastUntilCount(), "record")
                    + " from --until on";
        console.printLine(
            "Imported "
                + Console.formatCount(outcome.validation().getRecordCount(), "record")
                + " from "
                + Console.formatCount(outcome.imported().size(), "file")
                + " into "
                + outcome.source().name()
                + skippedClause
                + ".");
        if (!outcome.removed().isEmpty()) {
          console.printLine(
              "  They replace "
                  + Console.formatCount(outcome.removed().size(), "earlier import")
                  + " under other paths, such as "
                  + outcome.removed().getFirst());
        }
        if (outcome.erasedCount() > 0) {
          console.printLine(
              "  "
                  + Console.formatCount(outcome.erasedCount(), "record")
                  + " of forgotten entities left out");
        }
        outcome.validation().describe().forEach(console::printLine);
      }
      Map<String, @Nullable Object> fields = SourceFiles.toJson(outcome.validation());
      fields.putAll(
          Json.createObject(
              "past_until",
              outcome.pastUntilCount(),
              "forgotten",
              outcome.erasedCount(),
              "imported",
              outcome.imported(),
              "unchanged",
              outcome.unchanged(),
              "removed",
              outcome.removed()));
      sources.put(outcome.source().name(), fields);
    }
    if (outcomes.stream().anyMatch(outcome -> !outcome.imported().isEmpty())) {
      console.printLine("Training sets see them now, and lookups after the next 'tandem batch'.");
    }
    console.printJson(Json.createObject("sources", sources));
    return ExitStatus.SUCCESS;
  }
}

package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.codec.Json;
import dev.tandem.parity.JUnitXml;
import dev.tandem.parity.ParityReport;
import dev.tandem.parity.Reproducer;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.report.SavedReport;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints a parity report, and writes it as files for a CI system. */
final class ParityOutput {
  private static final int MAX_RECORDS_SHOWN = 20;
  private static final String XML_FILE = "parity.xml";
  private static final String JSON_FILE = "parity.json";

  private final Workspace workspace;
  private final Operations operations;
  private final Path directory;
  private final @Nullable Path htmlFile;

  /**
   * Chooses where the files go.
   *
   * @param directory the directory of the report files; null for the one in the state directory
   * @param htmlFile a file for the report as one page; null for none
   */
  ParityOutput(
      Workspace workspace,
      Operations operations,
      @Nullable Path directory,
      @Nullable Path htmlFile) {
    this.workspace = workspace;
    this.operations = operations;
    this.directory =
        directory == null ? operations.getProject().stateDirectory().resolve("parity") : directory;
    this.htmlFile = htmlFile;
  }

  /** Deletes an earlier run's report, so that a run that fails midway does not appear to pass. */
  void deleteReportFiles() {
    LocalFiles.delete(directory.resolve(XML_FILE));
    LocalFiles.delete(directory.resolve(JSON_FILE));
  }

  void writeAndPrint(ParityReport report, Console console) {
    ParityReport.MinimizedCase smallest = report.minimizedCase();
    if (smallest != null) {
      JsonDocuments.write(Location.of(getReproducerFile()), smallest.reproducer());
    }
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    printReport(report, new Console(new PrintStream(text, true, UTF_8), console.err(), false));
    LocalFiles.replace(
        directory.resolve(XML_FILE),
        file -> Files.writeString(file, JUnitXml.of(report, text.toString(UTF_8))));
    LocalFiles.replace(
        directory.resolve(JSON_FILE),
        file -> Files.writeString(file, Json.toText(toJson(report)) + "\n"));
    saveReport(report);
    printReport(report, console);
    console.printJson(toJson(report));
  }

  /** Saves the report for the console, if its definition is the active one by now. */
  void saveReport(ParityReport report) {
    operations.saveReport(SavedReport.Kind.PARITY, toJson(report), htmlFile);
  }

  private void printReport(ParityReport report, Console console) {
    report.divergences().forEach(divergence -> printDivergence(divergence, console));
    ParityReport.MinimizedCase smallest = report.minimizedCase();
    if (smallest != null) {
      List<Reproducer.SentRecord> records = smallest.reproducer().records();
      console.printLine(
          "\n"
              + (smallest.minimal()
                  ? "The smallest case has "
                  : "Time ran out before the case was made smaller than ")
              + Console.formatCount(records.size(), "record")
              + ":");
      console.printTable(
          "  ",
          records.stream()
              .limit(MAX_RECORDS_SHOWN)
              .map(sent ->
                  List.of(
                      sent.source(),
                      "after " + Console.formatCount(sent.batchesBefore(), "cut"),
                      sent.record()))
              .toList());
      printDivergence(smallest.divergence(), console);
      console.printLine("To repeat it: " + formatRepeatCommand() + "\n");
    }
    String compared =
        report.countValuesByPath().entrySet().stream()
            .map(path -> String.format(Locale.ROOT, "%s %,d", path.getKey(), path.getValue()))
            .collect(Collectors.joining(", "));
    console.printLine(
        (report.isPassing()
                ? "Parity holds: every value agrees to the bit"
                : "Parity fails on " + Console.formatCount(report.countDifferingValues(), "value"))
            + ", over "
            + Console.formatCount(report.recordCount(), "record")
            + " and "
            + Console.formatCount(report.rowCount(), "row")
            + ".");
    console.printLine("Values compared: " + compared + ".");
    if (report.excludedCount() > 0) {
      console.printLine(
          "Left out, since the layers may differ on them until a batch run: "
              + report.excludedCount()
              + ".");
    }
  }

  private static void printDivergence(ParityReport.Divergence divergence, Console console) {
    console.printLine(
        divergence.feature()
            + " of "
            + Json.toText(divergence.key())
            + " at "
            + divergence.at()
            + ":");
    console.printTable(
        "  ",
        divergence.values().entrySet().stream()
            .map(path -> List.of(path.getKey(), path.getValue()))
            .toList());
  }

  private Map<String, @Nullable Object> toJson(ParityReport report) {
    ParityReport.MinimizedCase smallest = report.minimizedCase();
    return Json.createObject(
        "agrees",
        report.isPassing(),
        "records",
        report.recordCount(),
        "left_out",
        report.excludedCount(),
        "rows",
        report.rowCount(),
        "compared",
        report.countValuesByPath(),
        "differing",
        report.countDifferingValues(),
        "divergences",
        report.divergences().stream().map(ParityOutput::toJson).toList(),
        "smallest",
        smallest == null
            ? null
            : Json.createObject(
                "divergence",
                toJson(smallest.divergence()),
                "minimal",
                smallest.minimal(),
                "repeat",
                formatRepeatCommand(),
                "records",
                smallest.reproducer().records().stream()
                    .map(sent ->
                        Json.createObject(
                            "source",
                            sent.source(),
                            "cuts_before",
                            sent.batchesBefore(),
                            "record",
                            sent.record()))
                    .toList()));
  }

  private static Map<String, @Nullable Object> toJson(ParityReport.Divergence divergence) {
    return Json.createObject(
        "feature",
        divergence.feature(),
        "key",
        divergence.key(),
        "at",
        divergence.at(),
        "values",
        divergence.values());
  }

  private Path getReproducerFile() {
    return directory.toAbsolutePath().resolve("example.json");
  }

  private String formatRepeatCommand() {
    return "tandem parity -C "
        + quoteForShell(workspace.getDirectory())
        + " --repeat "
        + quoteForShell(getReproducerFile());
  }

  private static String quoteForShell(Path path) {
    return "'" + path.toString().replace("'", "'\\''") + "'";
  }
}

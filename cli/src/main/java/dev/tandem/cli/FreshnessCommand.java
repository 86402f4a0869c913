package dev.tandem.cli;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.freshness.FreshnessAdvisor;
import dev.tandem.freshness.FreshnessReport;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.report.SavedReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem freshness}: calls {@link Operations#measureFreshness}. */
@Command(
    name = "freshness",
    description = "Measure which features are worth streaming, and which a batch can refresh.")
final class FreshnessCommand implements Subcommand {
  @Parameters(
      paramLabel = "ROWS",
      description = "Rows as for a training set, or the events themselves.")
  private String rows = "";

  @Option(
      names = "--features",
      split = ",",
      paramLabel = "NAME",
      description = "The features to measure (default: all that are live).")
  private List<String> features = new ArrayList<>();

  @Option(
      names = "--label",
      paramLabel = "COLUMN",
      description = "Also fit a model of this column, and compare its error under each design.")
  private @Nullable String label;

  @Option(
      names = "--columns",
      split = ",",
      paramLabel = "NAME",
      description = "The rows' own columns that the model may use (default: all).")
  private List<String> columns = new ArrayList<>();

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description =
          "Measure on the rows from this time on; the earlier ones train the model (default:"
              + " measure on all, and train on four fifths).")
  private @Nullable String from;

  @Option(
      names = "--tolerance",
      paramLabel = "PERCENT",
      defaultValue = "10",
      description =
          "How much of its spread a refreshed feature may be off by (default: ${DEFAULT-VALUE}).")
  private String tolerance = "";

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Also save the report as one page with charts.")
  private @Nullable Path html;

  @CommandLine.Mixin private RowOptions rowOptions = new RowOptions();

  @Override
  public int run(Workspace workspace, Console console) {
    if (!tolerance.matches("\\d{1,3}(\\.\\d+)?%?")) {
      throw new UsageException("--tolerance is a percentage, such as 10 or 2.5.");
    }
    if (label == null && !columns.isEmpty()) {
      throw new UsageException("--columns goes with --label.");
    }
    Operations operations = Operations.open(workspace, console);
    return SignalCleanup.run(
        operations.getProject(), () -> execute(workspace, operations, console));
  }

  private int execute(Workspace workspace, Operations operations, Console console) {
    Plan plan = operations.getProject().plan();

    FreshnessAdvisor.Request request =
        new FreshnessAdvisor.Request(
            rowOptions.toTrainingRows(plan, workspace.expandFiles(rows)),
            features.stream().map(String::strip).toList(),
            TimeOptions.parse(plan, "--from", from),
            Double.parseDouble(tolerance.replace("%", "")) / 100,
            label,
            columns);
    FreshnessReport report = operations.measureFreshness(request);
    printReport(report, console);
    TrainingSetCommand.printHiddenEvents(report.hiddenEvents(), console);
    if (report.model() != null) {
      printReport(report.model(), console);
    }
    operations.saveReport(SavedReport.Kind.FRESHNESS, report.toJson(), html);
    console.printJson(report.toJson());
    return ExitStatus.SUCCESS;
  }

  private static void printReport(FreshnessReport report, Console console) {
    console.printLine(
        "How far a batch value is from the live one, on average over "
            + Console.formatCount(report.rowCount(), "row")
            + ", and as a ratio of the feature's spread:\n");
    List<List<String>> table =
        new ArrayList<>(
            List.of(
                buildRow(
                    "a batch every",
                    FreshnessReport.INTERVAL_HOURS.stream().map(hours -> hours + "h"),
                    "refresh"),
                buildRow(
                    "runs a day",
                    FreshnessReport.INTERVAL_HOURS.stream()
                        .map(hours -> String.valueOf(24 / hours)),
                    "")));
    report
        .features()
        .forEach(feature ->
            table.add(
                buildRow(
                    feature.name(),
                    IntStream.range(0, FreshnessReport.INTERVAL_HOURS.size())
                        .mapToObj(i ->
                            Console.formatNumber(feature.meanErrors().get(i))
                                + " ("
                                + Math.round(100 * feature.normalizedErrors().get(i))
                                + "%)"),
                    feature.recommendedRefresh())));
    console.printTable("", table);
    console.printLine(
        "\nA refresh is recommended while it stays within "
            + Console.formatNumber(100 * report.tolerance())
            + "% of the spread, even if each run takes ten minutes.");
    for (FreshnessReport.FeatureResult feature : report.features()) {
      IntStream.range(0, FreshnessReport.INTERVAL_HOURS.size())
          .filter(i -> feature.normalizedErrorsIfLate().get(i) > report.tolerance())
          .limit(1)
          .filter(i -> feature.normalizedErrors().get(i) <= report.tolerance())
          .forEach(i ->
              console.printLine(
                  "With that delay, "
                      + feature.name()
                      + " is off by "
                      + Math.round(100 * feature.normalizedErrorsIfLate().get(i))
                      + "% at "
                      + FreshnessReport.INTERVAL_HOURS.get(i)
                      + "h."));
    }
  }

  private static void printReport(FreshnessReport.ModelResult model, Console console) {
    console.printLine(
        "\nThe mean absolute error in predicting "
            + model.label()
            + " on the later "
            + Console.formatCount(model.testRowCount(), "row")
            + ", by a model of the earlier "
            + String.format(Locale.ROOT, "%,d:", model.trainingRowCount()));
    console.printTable(
        "  ",
        model.errors().entrySet().stream()
            .map(error ->
                List.of(
                    error.getKey().toString().replace('_', ' '),
                    Console.formatNumber(error.getValue())))
            .toList());
    console.printLine("\nThe error that shuffling a feature adds to the live model's:");
    console.printTable(
        "  ",
        model.featureImportances().entrySet().stream()
            .map(added -> List.of(added.getKey(), Console.formatNumber(added.getValue())))
            .toList());
    console.printLine(
        model.columns().isEmpty()
            ? "\nThe rows have no other column for the models."
            : "\nEvery model also had "
                + String.join(", ", model.columns())
                + ". If one leaks the label, choose with --columns.");
  }

  private static List<String> buildRow(String first, Stream<String> cells, String last) {
    return Stream.of(Stream.of(first), cells, Stream.of(last)).flatMap(part -> part).toList();
  }
}

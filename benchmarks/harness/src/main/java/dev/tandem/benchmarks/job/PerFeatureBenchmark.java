package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.workload.AggregateSpec;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.WindowSpec;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Measures each aggregate and each window in a separate feature view, and compares it with the
 * median aggregate or window.
 */
final class PerFeatureBenchmark {
  private static final int ROWS = 100;
  private static final double MAX_RATIO = 10;

  private static final List<FeatureViewSpec> AGGREGATES =
      AggregateSpec.ALL_KINDS.stream()
          .map(aggregate ->
              createView(aggregate.name(), aggregate, WindowSpec.sliding(Duration.ofDays(7))))
          .toList();
  private static final List<FeatureViewSpec> WINDOWS =
      WindowSpec.ALL_KINDS.stream()
          .map(window -> createView(window.text().replace(' ', '_'), AggregateSpec.SUM, window))
          .toList();
  private static final List<FeatureViewSpec> ALL_VIEWS =
      Stream.concat(AGGREGATES.stream(), WINDOWS.stream()).toList();

  private PerFeatureBenchmark() {}

  private interface ViewMeasurement {
    Measurement of(FeatureViewSpec view) throws Exception;
  }

  static void measureLookups(BenchmarkContext context) throws Exception {
    BenchmarkProject project =
        context
            .createProject(Workload.Distribution.ZIPF, BenchmarkContext.EVENTS / 50)
            .withViews(ALL_VIEWS);
    context.runReportingFailure(
        "every aggregate and window: training set",
        () ->
            context.report.addMeasurement(
                "every aggregate and window: training set",
                Measurement.ofTime(BenchmarkContext.measureTrainingSet(project))));
    try (TandemServer server = TandemServer.start(project.getPublishedDirectory())) {
      Measurement ingest = Measurement.ofRate(server.sendDays(1), "events");
      context.report.addMeasurement(
          "every aggregate and window: first batch",
          Measurement.ofTime(project.getFirstBatchCost()));
      context.report.addMeasurement("every aggregate and window: `send --wait`", ingest);
      server.measureLoad(server.createBulkLookupLoad(ALL_VIEWS, 1), TandemServer.SECONDS / 2);
      compareWithMedian(
          context,
          "lookup of ",
          view ->
              Measurement.ofRate(
                  server
                      .measureLoad(server.createBulkLookupLoad(List.of(view), ROWS), 0.4)
                      .costPerRequest()
                      .divideBy(ROWS),
                  "rows"));
    }
  }

  /** Start-up is not subtracted, because it dominates the time of the fastest features. */
  static void measureTrainingSets(BenchmarkContext context) throws Exception {
    ProjectDirectory projectDirectory = context.tenthProject.copyImport(ALL_VIEWS);
    compareWithMedian(
        context,
        "training set of ",
        view -> Measurement.ofTime(projectDirectory.buildTrainingSet(List.of(view)).cost()));
  }

  private static void compareWithMedian(
      BenchmarkContext context, String job, ViewMeasurement measure) throws IOException {
    for (var kind : List.of(Map.entry("aggregate", AGGREGATES), Map.entry("window", WINDOWS))) {
      Map<String, Measurement> figures = new LinkedHashMap<>();
      for (FeatureViewSpec view : kind.getValue()) {
        String name = job + "`" + view.name().substring("f_".length()) + "`";
        context.runReportingFailure(name, () -> figures.put(name, measure.of(view)));
      }
      List<Measurement> ranked =
          figures.values().stream()
              .sorted(Comparator.comparingDouble(figure -> figure.cost().wall()))
              .toList();
      for (var figure : figures.entrySet()) {
        context.report.addComparison(
            figure.getKey(),
            figure.getValue(),
            "the median " + kind.getKey(),
            ranked.get(ranked.size() / 2),
            MAX_RATIO);
      }
    }
  }

  private static FeatureViewSpec createView(
      String name, AggregateSpec aggregate, WindowSpec window) {
    return FeatureViewSpec.createByCard(
        "f_" + name, List.of(new FeatureSpec("f_" + name, aggregate, window)));
  }
}

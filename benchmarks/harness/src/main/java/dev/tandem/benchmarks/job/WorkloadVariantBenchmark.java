package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.Directories;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.report.Report;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Compares other definitions and event distributions with the baseline: 12 features on a tenth of
 * the standard workload.
 */
final class WorkloadVariantBenchmark {
  private static final int DAYS_SENT = 9;

  private static final String BASELINE = "12 features, Zipf";

  private WorkloadVariantBenchmark() {}

  /** A server's lookup and ingest rates with both layers in use, and its storage per event. */
  record ServingResult(Measurement lookups, Measurement ingest, String bytes) {}

  static void runManyFeatures(BenchmarkContext context) throws Exception {
    List<Duration> lengths =
        IntStream.rangeClosed(1, 50).mapToObj(i -> Duration.ofHours(3L * i)).toList();
    compareWithBaseline(
        context,
        "200 features",
        context.tenthProject.withViews(
            List.of(FeatureViewSpec.createByCard("card", FeatureSpec.createStandard("", lengths)))),
        Report.NO_TARGET);
  }

  /** Each feature view has a different filter, so that no two can share stored events. */
  static void runManyViews(BenchmarkContext context) throws Exception {
    List<FeatureViewSpec> views =
        IntStream.range(0, 20)
            .mapToObj(i ->
                new FeatureViewSpec(
                    "v" + i,
                    FeatureViewSpec.SOURCE,
                    false,
                    i,
                    FeatureSpec.createStandard(
                        "v" + i + "_", List.of(FeatureSpec.WINDOW_LENGTHS.get(i % 3)))))
            .toList();
    compareWithBaseline(
        context, "20 views", context.tenthProject.withViews(views), Report.NO_TARGET);
  }

  static void runGlobalKey(BenchmarkContext context) throws Exception {
    compareWithBaseline(
        context,
        "one global key",
        context.tenthProject.withViews(
            List.of(
                new FeatureViewSpec(
                    "everyone", FeatureViewSpec.SOURCE, true, 0, FeatureSpec.STANDARD))),
        10);
  }

  static void runLateEvents(BenchmarkContext context) throws Exception {
    compareWithBaseline(
        context,
        "30% late events",
        context.createProject(Workload.Distribution.LATE, BenchmarkContext.EVENTS / 10),
        10);
  }

  /** This workload has 20 times the baseline's events, so only lookups are compared. */
  static void runManyKeys(BenchmarkContext context) throws Exception {
    BenchmarkProject project = context.createProject(Workload.Distribution.DISTINCT, 10_000_000);
    String job =
        String.format(Locale.ROOT, "%,d keys: ", project.getInputs().workload().getEventCount());
    context.report.addMeasurement(job + "import", Measurement.ofTime(project.getImportCost()));
    context.report.addMeasurement(
        job + "training set", Measurement.ofTime(BenchmarkContext.measureTrainingSet(project)));
    context.report.addMeasurement(
        job + "first batch", Measurement.ofTime(project.getFirstBatchCost()));
    context.report.addMeasurement(job + "bytes for each event, lake", project.getLakeBytes());
    context.report.addComparison(
        job + "lookup",
        project.measureLookups().toRateFigure(),
        BASELINE,
        context.baselineServing.get().lookups(),
        10);
  }

  static ServingResult measureServing(BenchmarkProject project) throws Exception {
    try (TandemServer server = TandemServer.start(project.getPublishedDirectory())) {
      Measurement lookups = project.measureLookups(server).toRateFigure();
      Measurement ingest = Measurement.ofRate(server.sendDays(DAYS_SENT), "events");
      return new ServingResult(
          lookups,
          ingest,
          Directories.formatBytesPerEvent(
              server.projectDirectory().getStateDirectory(),
              server.projectDirectory().getEventCount()));
    }
  }

  private static void compareWithBaseline(
      BenchmarkContext context, String job, BenchmarkProject project, double limit)
      throws Exception {
    Report report = context.report;
    report.addComparison(
        job + ": training set",
        context.measureWithStartUp(project, BenchmarkContext::measureTrainingSet),
        BASELINE,
        context.measureWithStartUp(context.tenthProject, BenchmarkContext::measureTrainingSet),
        limit);
    ServingResult variant = measureServing(project);
    ServingResult baseline = context.baselineServing.get();
    report.addComparison(
        job + ": first batch",
        context.measureWithStartUp(project, BenchmarkProject::getFirstBatchCost),
        BASELINE,
        context.measureWithStartUp(context.tenthProject, BenchmarkProject::getFirstBatchCost),
        limit);
    report.addComparison(job + ": `send --wait`", variant.ingest, BASELINE, baseline.ingest, limit);
    report.addComparison(job + ": lookup", variant.lookups, BASELINE, baseline.lookups, limit);
    report.addMeasurement(
        job + ": bytes for each event", variant.bytes + "; with 12 features " + baseline.bytes);
  }
}

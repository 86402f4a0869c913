package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.project.BenchmarkProject;

/** Compares the standard workload with a tenth of its events. */
final class ScalingBenchmark {
  private static final String JOB = "ten times the events: ";
  private static final String TENTH = "Tandem on a tenth";

  private ScalingBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    compareWithTenth(context, "import", BenchmarkProject::getImportCost);
    compareWithTenth(context, "training set", BenchmarkContext::measureTrainingSet);
    compareWithTenth(context, "first batch", BenchmarkProject::getFirstBatchCost);
    context.report.addComparison(
        JOB + "lookup",
        context.fullProject.measureLookups().toRateFigure(),
        TENTH,
        context.baselineServing.get().lookups(),
        1);
  }

  private static void compareWithTenth(
      BenchmarkContext context, String name, BenchmarkContext.Command command) throws Exception {
    context.report.addComparison(
        JOB + name,
        context.measureWithStartUp(context.fullProject, command),
        TENTH,
        context.measureWithStartUp(context.tenthProject, command),
        11);
  }
}

package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.peer.DuckDbQuery;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.report.CommandCost;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.InputFiles;
import dev.tandem.benchmarks.workload.ParquetQueries;
import dev.tandem.benchmarks.workload.PeerQueries;
import dev.tandem.benchmarks.workload.Workload;
import java.nio.file.Path;

/** Compares building a training set with computing the same rows with SQL range frames. */
final class TrainingSetBenchmark {
  static final String SPARK = "dev.tandem.benchmarks.spark.SparkQuery";

  private TrainingSetBenchmark() {}

  static void runZipf(BenchmarkContext context) throws Exception {
    run(context, "training set, Zipf", context.fullProject, 0.25, 0.25);
  }

  static void runUniform(BenchmarkContext context) throws Exception {
    run(
        context,
        "training set, uniform",
        context.createProject(Workload.Distribution.UNIFORM, BenchmarkContext.EVENTS),
        0.5,
        1);
  }

  private static void run(
      BenchmarkContext context,
      String job,
      BenchmarkProject project,
      double maxSparkRatio,
      double maxDuckDbRatio)
      throws Exception {
    CommandCost tandem = context.measureWithStartUp(project, BenchmarkContext::measureTrainingSet);
    if (context.tandemOnly) {
      context.report.addMeasurement(job, tandem);
      return;
    }
    context.runReportingFailure(
        job + ", Spark SQL",
        () ->
            context.report.addComparison(
                job,
                tandem,
                "Spark SQL",
                measurePeer(context, project, "spark-peer", SPARK),
                maxSparkRatio));
    context.report.addComparison(
        job,
        tandem,
        "DuckDB",
        measurePeer(context, project, "harness", DuckDbQuery.class.getName()),
        maxDuckDbRatio);
  }

  private static CommandCost measurePeer(
      BenchmarkContext context, BenchmarkProject large, String module, String main)
      throws Exception {
    return context.measureWithStartUp(
        large,
        project -> {
          Path out = context.programs.createDirectory("peer").resolve("features.parquet");
          InputFiles inputs = project.getInputs();
          Cost cost =
              context
                  .programs
                  .createPeerCommand(
                      module,
                      main,
                      PeerQueries.buildTrainingSetQuery(),
                      out,
                      inputs.getParquet(0, Workload.DAYS),
                      inputs.getQueryFile())
                  .run();
          ParquetQueries.requireSame(project.getTrainingSet().file(), out, FeatureSpec.STANDARD);
          return cost;
        });
  }
}

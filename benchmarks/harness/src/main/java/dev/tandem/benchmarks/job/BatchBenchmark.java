package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.CommandCost;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.InputFiles;
import dev.tandem.benchmarks.workload.ParquetQueries;
import dev.tandem.benchmarks.workload.PeerQueries;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compares the first batch run and the next day's run with one Spark SQL GROUP BY. */
final class BatchBenchmark {
  private static final int DAY = Workload.DAYS + 1;
  private static final double MAX_RATIO = 1.5;

  private BatchBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    context.report.addMeasurement(
        "import", context.measureWithStartUp(context.fullProject, BenchmarkProject::getImportCost));
    CommandCost first =
        context.measureWithStartUp(context.fullProject, BenchmarkProject::getFirstBatchCost);
    context.report.addMeasurement("bytes for each event, lake", context.fullProject.getLakeBytes());
    CommandCost next =
        context.measureWithStartUp(context.fullProject, BatchBenchmark::runNextDayBatch);
    Path out = context.programs.createDirectory("peer");
    CommandCost spark =
        context.tandemOnly
            ? null
            : context.measureWithStartUp(
                context.fullProject, project -> runSparkGroupBy(context, project, out));
    try (TandemServer server = TandemServer.start(context.fullProject.getPublishedDirectory())) {
      server.verifyLookups();
      if (spark != null) {
        verifySnapshot(server, getOutputPath(out, context.fullProject));
      }
    }
    for (var row : List.of(Map.entry("first batch", first), Map.entry("nightly batch", next))) {
      if (spark == null) {
        context.report.addMeasurement(row.getKey(), row.getValue());
      } else {
        context.report.addComparison(
            row.getKey(), row.getValue(), "Spark SQL `GROUP BY`", spark, MAX_RATIO);
      }
    }
  }

  private static Cost runNextDayBatch(BenchmarkProject project) throws Exception {
    ProjectDirectory live = project.getPublishedDirectory();
    live.createCommand("send", live.advanceDays(1)).run();
    return live.runBatch();
  }

  private static Cost runSparkGroupBy(BenchmarkContext context, BenchmarkProject project, Path out)
      throws Exception {
    InputFiles inputs = project.getInputs();
    String events =
        inputs.getParquet(0, Workload.DAYS) + "," + inputs.getParquet(Workload.DAYS, DAY);
    return context
        .programs
        .createPeerCommand(
            "spark-peer",
            TrainingSetBenchmark.SPARK,
            PeerQueries.buildSnapshotQuery(Workload.getMidnight(DAY)),
            getOutputPath(out, project),
            events)
        .run();
  }

  private static Path getOutputPath(Path directory, BenchmarkProject project) {
    return directory.resolve(project.getInputs().workload().getName());
  }

  private static void verifySnapshot(TandemServer server, Path snapshot) throws Exception {
    List<Map<String, @Nullable Object>> rows =
        ParquetQueries.queryRows("FROM " + ParquetQueries.toTableExpression(snapshot));
    List<Query> queries = new ArrayList<>();
    rows.forEach(row ->
        queries.add(new Query(String.valueOf(row.remove("card")), Workload.getMidnight(DAY))));
    Values.requireEqual("whether Spark gave any card", true, !rows.isEmpty());
    Values.requireEqual(
        "Spark's cards", rows, server.client().fetchValues(List.of(FeatureViewSpec.CARD), queries));
  }
}

package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import java.io.IOException;
import java.util.concurrent.Callable;

/** Measures commands on a 100-row project, where start-up dominates. */
final class SmallProjectBenchmark {
  private SmallProjectBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    BenchmarkProject project = context.smallProject;
    reportCost(context, "`import`", project.getImportCost());
    reportCost(context, "`training-set`", BenchmarkContext.measureTrainingSet(project));
    reportCost(context, "`batch`", project.getFirstBatchCost());
    Cost start = new Cost(System.nanoTime() / 1e9, 0, 0);
    try (TandemServer server = TandemServer.start(project.getPublishedDirectory())) {
      reportCost(context, "`up`, until ready", server.service().sampleUsage().subtract(start));
      ProjectDirectory live = server.projectDirectory();
      measureWithServer(
          context,
          server,
          "`send --wait`",
          () -> live.createCommand("send", "--wait", live.advanceDays(1)).run());
      measureWithServer(context, server, "`training-set`", () -> live.buildTrainingSet().cost());
      measureWithServer(context, server, "`batch`", live::runBatch);
      server.verifyLookups();
    }
  }

  /** Includes the server's CPU time, because the command may delegate work to it. */
  private static void measureWithServer(
      BenchmarkContext context, TandemServer server, String name, Callable<Cost> command)
      throws Exception {
    Cost before = server.service().sampleUsage();
    Cost cost = command.call();
    reportCost(
        context,
        name + " beside `up`",
        cost.addCpuOf(server.service().sampleUsage().subtract(before)));
  }

  private static void reportCost(BenchmarkContext context, String command, Cost cost)
      throws IOException {
    context.report.addMeasurement("100 rows: " + command, Measurement.ofTime(cost));
  }
}

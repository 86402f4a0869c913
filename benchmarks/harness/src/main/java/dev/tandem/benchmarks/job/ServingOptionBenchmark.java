package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.lookup.ApiClient;
import dev.tandem.benchmarks.lookup.HttpLoad;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.report.Report;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Query;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Compares the Feast endpoint, the Redis store and live alerts with the default setup. */
final class ServingOptionBenchmark {
  private static final int DAYS = 5;

  private ServingOptionBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    Measurement baselineIngest;
    Measurement baselineLookups;
    try (TandemServer server =
        TandemServer.start(MaintenanceBenchmark.createPublishedCopy(context.fullProject))) {
      baselineIngest = Measurement.ofRate(server.sendDays(DAYS), "events");
      baselineLookups =
          server.measureLoad(server.createSingleLookupLoad(), TandemServer.SECONDS).toRateFigure();
      context.report.addComparison(
          "Feast's call, one row",
          measureRequests(
              context,
              server,
              query -> ApiClient.Request.createFeastPost(FeatureViewSpec.CARD, query)),
          "`POST /v1/features`",
          measureRequests(
              context,
              server,
              query -> ApiClient.Request.createPost(List.of(FeatureViewSpec.CARD), List.of(query))),
          Report.NO_TARGET);
    }
    int port = TandemServer.findFreePort();
    try (ServiceProcess redis =
        context
            .programs
            .createCommand(
                "redis",
                Map.of(),
                "redis-server",
                "--bind",
                "127.0.0.1",
                "--port",
                port,
                "--save",
                "")
            .start()) {
      redis.awaitLine(Pattern.compile("Ready to accept"));
      try (TandemServer server =
          TandemServer.start(
              MaintenanceBenchmark.createPublishedCopy(context.fullProject)
                  .writeSettings("store = redis://127.0.0.1:" + port))) {
        server.sendDays(DAYS);
        context.report.addComparison(
            "lookup with Redis, less its CPU",
            server
                .measureLoad(server.createSingleLookupLoad(), TandemServer.SECONDS)
                .toRateFigure(),
            "RocksDB",
            baselineLookups,
            Report.NO_TARGET);
      }
    }
    ProjectDirectory alerting =
        context
            .fullProject
            .copyImport(List.of(FeatureViewSpec.CARD))
            .copyWithDefinition(
                List.of(FeatureViewSpec.CARD), text -> text + MaintenanceBenchmark.ALERT);
    alerting.runBatch();
    try (TandemServer server = TandemServer.start(alerting)) {
      context.report.addComparison(
          "`send --wait` with an hourly alert",
          Measurement.ofRate(server.sendDays(DAYS), "events"),
          "with none",
          baselineIngest,
          Report.NO_TARGET);
      server
          .service()
          .waitUntil(() ->
              !server
                  .client()
                  .send(new ApiClient.Request("/v1/alerts", ""))
                  .path("alerts")
                  .isEmpty());
    }
  }

  private static Measurement measureRequests(
      BenchmarkContext context, TandemServer server, Function<Query, ApiClient.Request> call)
      throws Exception {
    return server
        .measureLoad(
            new HttpLoad(
                context.programs,
                TandemServer.CONNECTIONS,
                server.createQueries(TandemServer.DISTINCT_REQUESTS).stream().map(call).toList()),
            TandemServer.SECONDS / 2)
        .toRateFigure();
  }
}

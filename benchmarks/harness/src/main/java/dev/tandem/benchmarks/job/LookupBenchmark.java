package dev.tandem.benchmarks.job;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.benchmarks.lookup.ApiClient;
import dev.tandem.benchmarks.lookup.HttpLoad;
import dev.tandem.benchmarks.peer.ConstantServer;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.project.Directories;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.report.Report;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.ReferenceModel;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures lookups on the standard workload: with no writes, during ingest, and during a batch run
 * and its cutover.
 */
final class LookupBenchmark {
  private static final String CONSTANT = "constant Vert.x reply";
  private static final int POST_COUNT = 200;

  private final BenchmarkContext context;
  private final TandemServer server;
  private final HttpLoad.@Nullable Result constant;

  private LookupBenchmark(
      BenchmarkContext context, TandemServer server, HttpLoad.@Nullable Result constant) {
    this.context = context;
    this.server = server;
    this.constant = constant;
  }

  static void run(BenchmarkContext context) throws Exception {
    HttpLoad.Result constant = context.tandemOnly ? null : measureConstantServer(context);
    try (TandemServer server = TandemServer.start(context.fullProject.getPublishedDirectory())) {
      new LookupBenchmark(context, server, constant).run();
    }
  }

  private void run() throws Exception {
    HttpLoad.Result idleResult = context.fullProject.measureLookups(server);
    if (constant == null) {
      context.report.addMeasurement("lookup", idleResult.toRateFigure());
    } else {
      context.report.addComparison(
          "lookup", idleResult.toRateFigure(), CONSTANT, constant.toRateFigure(), 2);
    }
    reportP99("lookup p99", idleResult);
    ProjectDirectory projectDirectory = server.projectDirectory();
    context.report.addMeasurement(
        "bytes for each event, both layers served",
        Directories.formatBytesPerEvent(
            projectDirectory.getStateDirectory(), projectDirectory.getEventCount()));

    int cards = context.fullProject.getInputs().workload().getCardCount();
    context.report.addComparison(
        "lookup of the hottest card", measureCard(0), "the median card", measureCard(cards / 2), 5);
    HttpLoad.Result bulk =
        server.measureLoad(
            server.createBulkLookupLoad(List.of(FeatureViewSpec.CARD), ApiClient.ROWS_PER_REQUEST),
            TandemServer.SECONDS / 2);
    context.report.addComparison(
        "lookup of 1,000 rows",
        Measurement.ofRate(bulk.costPerRequest().divideBy(ApiClient.ROWS_PER_REQUEST), "rows"),
        "single lookups",
        idleResult.toRateFigure(),
        Report.NO_TARGET);

    List<String> day = Files.readAllLines(projectDirectory.advanceDays(1));
    Duration length = context.programs.scaleDuration(10);
    HttpLoad load = server.createSingleLookupLoad();
    long start = System.nanoTime();
    HttpLoad.Result ingesting =
        load.measureDuring(server.service(), server.client(), () -> postEvents(day, length));
    double rate = day.size() * 1e9 / (System.nanoTime() - start);
    HttpLoad.Result cutoverResult =
        load.measureDuring(server.service(), server.client(), projectDirectory::runBatch);
    server.verifyLookups();
    reportP99(
        String.format(Locale.ROOT, "lookup p99, during ingest of %,.0f events/s", rate), ingesting);
    reportP99("lookup p99, during a batch run and its switch", cutoverResult);
  }

  private void reportP99(String job, HttpLoad.Result result) throws IOException {
    if (constant == null) {
      context.report.addMeasurement(job, Measurement.ofLatency(result.p99()));
    } else {
      context.report.addComparison(
          job,
          Measurement.ofLatency(result.p99()),
          CONSTANT,
          Measurement.ofLatency(constant.p99()),
          3);
    }
  }

  private Measurement measureCard(int rank) throws Exception {
    Stream<Query> queries =
        server.createQueries(10_000).stream()
            .map(query -> new Query(Workload.formatCardId(rank), query.ts()));
    return server
        .measureLoad(createLoad(context, queries), TandemServer.SECONDS / 3)
        .toRateFigure();
  }

  private void postEvents(List<String> events, Duration length)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    for (int post = 1; post <= POST_COUNT; post++) {
      List<String> chunk =
          events.subList(
              events.size() * (post - 1) / POST_COUNT, events.size() * post / POST_COUNT);
      if (!chunk.isEmpty()) {
        server
            .client()
            .send(
                new ApiClient.Request(
                    "/v1/sources/" + FeatureViewSpec.SOURCE + "/events?wait=false",
                    String.join("\n", chunk)));
      }
      Thread.sleep(
          length.multipliedBy(post).dividedBy(POST_COUNT).minusNanos(System.nanoTime() - start));
    }
  }

  /**
   * Measures the same requests against a server that returns a constant response in Tandem's
   * format.
   */
  private static HttpLoad.Result measureConstantServer(BenchmarkContext context) throws Exception {
    Workload workload = context.fullProject.getInputs().workload();
    List<Query> queries = workload.generateLookups(Workload.DAYS, TandemServer.DISTINCT_REQUESTS);
    Query first = new Query(Workload.formatCardId(0), Workload.getMidnight(1) + 1);
    var values =
        ReferenceModel.computeValues(
                workload, first.ts(), List.of(FeatureViewSpec.CARD), List.of(first))
            .getFirst();
    String time = Instant.ofEpochMilli(first.ts()).toString();
    Map<String, String> asOf = new HashMap<>();
    values.keySet().forEach(name -> asOf.put(name, time));
    String reply =
        new ObjectMapper()
            .writeValueAsString(
                Map.of("at", time, "values", values, "as_of", asOf, "stale", List.of()));
    try (ServiceProcess server =
        context.programs.createPeerCommand(ConstantServer.class, reply).start()) {
      return createLoad(context, queries.stream())
          .measure(
              server,
              new ApiClient(server.awaitLine(TandemServer.URL).group()),
              TandemServer.SECONDS);
    }
  }

  private static HttpLoad createLoad(BenchmarkContext context, Stream<Query> queries)
      throws IOException {
    return new HttpLoad(
        context.programs,
        TandemServer.CONNECTIONS,
        queries.map(query -> ApiClient.Request.createGet(FeatureViewSpec.CARD, query)).toList());
  }
}

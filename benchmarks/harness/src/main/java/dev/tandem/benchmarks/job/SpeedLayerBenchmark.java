package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.peer.HoppingTopology;
import dev.tandem.benchmarks.peer.ParsingTopology;
import dev.tandem.benchmarks.process.CheckedRunnable;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.project.Directories;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.report.Report;
import dev.tandem.benchmarks.stream.BacklogThroughput;
import dev.tandem.benchmarks.stream.BrokerProcess;
import dev.tandem.benchmarks.stream.WindowOutputVerifier;
import dev.tandem.benchmarks.stream.WorkloadProducer;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Compares the speed layer's throughput with other stream processors on the same broker. */
final class SpeedLayerBenchmark {
  private static final String JOB = "speed layer";
  private static final String FLINK = "dev.tandem.benchmarks.flink.";

  private final BenchmarkContext context;
  private final BrokerProcess broker;
  private final Workload workload;

  private SpeedLayerBenchmark(BenchmarkContext context, BrokerProcess broker) {
    this.context = context;
    this.broker = broker;
    workload = context.fullProject.getInputs().workload();
  }

  static void run(BenchmarkContext context) throws Exception {
    try (BrokerProcess broker = BrokerProcess.start(context.programs)) {
      new SpeedLayerBenchmark(context, broker).run();
    }
  }

  private void run() throws Exception {
    VisibilityLatencyBenchmark freshness =
        new VisibilityLatencyBenchmark(context, broker, workload);
    ProjectDirectory projectDirectory =
        new ProjectDirectory(
            context.programs,
            context.fullProject.getInputs(),
            List.of(FeatureViewSpec.CARD),
            Map.of("TANDEM_KAFKA", broker.address()));
    Measurement tandem;
    try (WorkloadProducer producer =
            new WorkloadProducer(broker, FeatureViewSpec.SOURCE, workload);
        TandemServer server = TandemServer.start(projectDirectory)) {
      BacklogThroughput.ExpectedOutput visible =
          _ ->
              () ->
                  Values.requireEqual(
                      "whether all show",
                      true,
                      server.client().isVisible(FeatureViewSpec.SOURCE, producer.getEndOffsets()));
      Cost costPerEvent =
          BacklogThroughput.measure(
              broker, producer, server.service(), Workload.getMidnight(Workload.DAYS), visible);
      server.verifyLookups();
      tandem = Measurement.ofRate(costPerEvent, "events");
      context.report.addMeasurement(JOB, tandem);
      reportStorage(projectDirectory);
      context.runReportingFailure(
          VisibilityLatencyBenchmark.JOB,
          () -> freshness.measureTandem(producer, server, 0.5 / costPerEvent.wall()));
    }
    if (context.tandemOnly) {
      return;
    }
    compareWithPeer(
        tandem,
        "Flink SQL `HOP`, first 8 days",
        0.5,
        () ->
            measureWindowingPeer(
                "flink-peer", FLINK + "HoppingSql", 8, FeatureSpec.WINDOW_LENGTHS));
    compareWithPeer(
        tandem,
        "Streams DSL hopping windows, first 2 days",
        0.5,
        () ->
            measureWindowingPeer(
                "harness", HoppingTopology.class.getName(), 2, FeatureSpec.WINDOW_LENGTHS));
    compareWithPeer(tandem, "a topology that parses and repartitions", 2, this::measureParsingPeer);
    compareWithPeer(
        tandem,
        "Flink, five-minute tiles alone",
        Report.NO_TARGET,
        () ->
            measureWindowingPeer(
                "flink-peer", FLINK + "Tiles", Workload.DAYS, List.of(Duration.ofMinutes(5))));
    context.runReportingFailure(
        VisibilityLatencyBenchmark.JOB + ", peer", freshness::compareWithPeer);
  }

  private void reportStorage(ProjectDirectory projectDirectory) throws IOException {
    Predicate<String> source = name -> name.startsWith(FeatureViewSpec.SOURCE + "-");
    double events = (double) projectDirectory.getEventCount();
    context.report.addMeasurement(
        "bytes for each event, speed layer alone",
        String.format(
            Locale.ROOT,
            "source topic %.1f, Tandem's topics %.1f, %s",
            Directories.computeSize(broker.directory(), source) / events,
            Directories.computeSize(
                    broker.directory(), source.negate().and(name -> !name.startsWith("__")))
                / events,
            Directories.formatBytesPerEvent(
                projectDirectory.getStateDirectory(), projectDirectory.getEventCount())));
  }

  private void compareWithPeer(
      Measurement tandem, String peer, double limit, Callable<Cost> costPerEvent)
      throws IOException {
    context.runReportingFailure(
        JOB + ", " + peer,
        () ->
            context.report.addComparison(
                JOB, tandem, peer, Measurement.ofRate(costPerEvent.call(), "events"), limit));
  }

  private Cost measureWindowingPeer(String module, String main, int days, List<Duration> lengths)
      throws Exception {
    long end = Workload.getMidnight(days);
    List<String> cards = WindowOutputVerifier.selectCards(workload, end);
    try (WorkloadProducer producer = new WorkloadProducer(broker, main, workload);
        ServiceProcess peer =
            context
                .programs
                .createPeerCommand(
                    module,
                    main,
                    broker.address(),
                    main,
                    context.programs.createDirectory("state"),
                    String.join(",", cards))
                .start()) {
      return BacklogThroughput.measure(
          broker, producer, peer, end, new WindowOutputVerifier(peer, workload, cards, lengths));
    }
  }

  private Cost measureParsingPeer() throws Exception {
    Pattern line = Pattern.compile("^total (\\d+) (\\S+)");
    try (WorkloadProducer producer = new WorkloadProducer(broker, "parsing", workload);
        ServiceProcess peer =
            context
                .programs
                .createPeerCommand(
                    ParsingTopology.class,
                    broker.address(),
                    "parsing",
                    context.programs.createDirectory("state"))
                .start()) {
      CheckedRunnable totalsCheck =
          () -> {
            List<MatchResult> printed = peer.drainMatches(line);
            MatchResult last = printed.isEmpty() ? peer.awaitLine(line) : printed.getLast();
            Values.requireEqual(
                "the count", producer.getRecordCount(), Long.valueOf(last.group(1)));
            Values.requireEqual(
                "the sum", producer.getTotalAmount(), Double.valueOf(last.group(2)));
          };
      return BacklogThroughput.measure(
          broker, producer, peer, Workload.getMidnight(Workload.DAYS), _ -> totalsCheck);
    }
  }
}

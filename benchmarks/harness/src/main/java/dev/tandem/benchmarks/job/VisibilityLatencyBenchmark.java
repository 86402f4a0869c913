package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.peer.RepartitioningTopology;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.stream.BrokerProcess;
import dev.tandem.benchmarks.stream.LatencyProber;
import dev.tandem.benchmarks.stream.WorkloadProducer;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Measures the latency from sending an event to its visibility in lookups, and compares it with a
 * topology that only repartitions.
 */
final class VisibilityLatencyBenchmark {
  static final String JOB = "event sent to value visible";

  private static final double SECONDS = 12;
  private static final double LOW_RATE = 5_000;
  private static final String TOPIC = "repartitioning";
  private static final FeatureSpec COUNT = FeatureSpec.STANDARD.getFirst();

  private final BenchmarkContext context;
  private final BrokerProcess broker;
  private final Workload workload;
  private final List<LatencyProber.Result> tandemResults = new ArrayList<>();

  VisibilityLatencyBenchmark(BenchmarkContext context, BrokerProcess broker, Workload workload) {
    this.context = context;
    this.broker = broker;
    this.workload = workload;
  }

  void measureTandem(WorkloadProducer producer, TandemServer server, double rate) throws Exception {
    LatencyProber probes =
        new LatencyProber(producer, server.service(), cards -> findVisibleCards(server, cards));
    for (double targetRate : new double[] {rate, LOW_RATE}) {
      LatencyProber.Result result =
          probes.measure(targetRate, context.programs.scaleDuration(SECONDS));
      tandemResults.add(result);
      context.report.addMeasurement(
          formatLabel("median", result), Measurement.ofLatency(result.p50()));
      context.report.addComparison(
          formatLabel("p99", result),
          Measurement.ofLatency(result.p99()),
          "the aim",
          Measurement.ofLatency(0.1),
          1);
    }
  }

  /** Measures the peer at the event rates that were achieved with Tandem. */
  void compareWithPeer() throws Exception {

    String output = TOPIC + RepartitioningTopology.OUTPUT_SUFFIX;
    broker.createTopic(output);
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker.address(),
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest");
    try (WorkloadProducer producer = new WorkloadProducer(broker, TOPIC, workload);
        var consumer =
            new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        ServiceProcess peer =
            context
                .programs
                .createPeerCommand(
                    RepartitioningTopology.class,
                    broker.address(),
                    TOPIC,
                    context.programs.createDirectory("state"))
                .start()) {
      consumer.assign(
          IntStream.range(0, BrokerProcess.PARTITIONS)
              .mapToObj(p -> new TopicPartition(output, p))
              .toList());
      LatencyProber.VisibilityCheck visibilityCheck =
          _ -> {
            List<String> cards = new ArrayList<>();
            // A probe's first JSON field is its ID, which equals its card.
            consumer
                .poll(Duration.ofMillis(3))
                .forEach(record -> cards.add(record.value().split("\"", -1)[3]));
            return cards;
          };
      // Tandem was warmed up by its backlog, so the peer gets one too.
      producer.writeUncommitted(Workload.getMidnight(Workload.DAYS / 5));
      producer.commitTransaction();
      LatencyProber probes = new LatencyProber(producer, peer, visibilityCheck);
      for (LatencyProber.Result tandemResult : tandemResults) {
        LatencyProber.Result peerResult =
            probes.measure(tandemResult.rate(), context.programs.scaleDuration(SECONDS));
        context.report.addComparison(
            formatLabel("p99", tandemResult),
            Measurement.ofLatency(tandemResult.p99()),
            "an exactly-once topology that repartitions",
            Measurement.ofLatency(peerResult.p99()),
            1.5);
      }
    }
  }

  private static List<String> findVisibleCards(TandemServer server, List<String> cards)
      throws IOException {
    var rows =
        server
            .client()
            .fetchValues(
                List.of(FeatureViewSpec.createByCard("card", List.of(COUNT))),
                cards.stream().map(card -> new Query(card, LatencyProber.TIME + 1)).toList());
    return IntStream.range(0, cards.size())
        .filter(i -> Objects.equals(1, rows.get(i).get(COUNT.name())))
        .mapToObj(cards::get)
        .toList();
  }

  private static String formatLabel(String percentile, LatencyProber.Result result) {
    return String.format(Locale.ROOT, "%s, %s, at %,.0f events/s", JOB, percentile, result.rate());
  }
}

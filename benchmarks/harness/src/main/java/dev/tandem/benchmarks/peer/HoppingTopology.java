package dev.tandem.benchmarks.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.Payment;
import dev.tandem.benchmarks.workload.Workload;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.TimeWindows;

/** Computes the 12 features as Streams DSL hopping windows, and prints those of selected cards. */
public final class HoppingTopology {
  private static final List<Duration> SLIDES =
      List.of(Duration.ofMinutes(5), Duration.ofHours(1), Duration.ofDays(1));

  /** On a backlog, partitions drift days apart, so a shorter grace period would drop events. */
  private static final Duration GRACE = Duration.ofDays(Workload.DAYS);

  private HoppingTopology() {}

  private record Totals(long count, double sum, double max) {
    static final Totals NONE = new Totals(0, 0, Double.NEGATIVE_INFINITY);
    static final Serde<Totals> SERDE =
        Serdes.serdeFrom(
            (_, totals) -> totals.toBytes(), (_, bytes) -> read(ByteBuffer.wrap(bytes)));

    static Totals read(ByteBuffer bytes) {
      return new Totals(bytes.getLong(), bytes.getDouble(), bytes.getDouble());
    }

    byte[] toBytes() {
      return ByteBuffer.allocate(24).putLong(count).putDouble(sum).putDouble(max).array();
    }

    Totals add(double amount) {
      return new Totals(count + 1, sum + amount, Math.max(max, amount));
    }
  }

  public static void main(String[] arguments) {
    Set<String> cards = Set.of(arguments[3].split(",", -1));
    Serde<Payment> payments =
        Serdes.serdeFrom(
            (_, payment) -> payment.toJson().getBytes(UTF_8),
            (_, bytes) -> Topologies.parse(bytes));
    StreamsBuilder builder = new StreamsBuilder();
    KGroupedStream<String, Double> amounts =
        builder.stream(
                arguments[1],
                Consumed.with(Serdes.ByteArray(), payments)
                    .withTimestampExtractor((record, _) -> ((Payment) record.value()).ts()))
            .map((_, payment) -> KeyValue.pair(payment.card(), payment.amount()))
            .repartition(Repartitioned.with(Serdes.String(), Serdes.Double()))
            .groupByKey(Grouped.with(Serdes.String(), Serdes.Double()));
    for (int i = 0; i < SLIDES.size(); i++) {
      Duration length = FeatureSpec.WINDOW_LENGTHS.get(i);
      amounts
          .windowedBy(TimeWindows.ofSizeAndGrace(length, GRACE).advanceBy(SLIDES.get(i)))
          .aggregate(
              () -> Totals.NONE,
              (_, amount, totals) -> totals.add(amount),
              Materialized.with(Serdes.String(), Totals.SERDE))
          .toStream()
          .filter((window, _) -> cards.contains(window.key()))
          .foreach((window, totals) ->
              System.out.printf(
                  "window %s %s %s %s %s %s %s %n",
                  window.key(),
                  window.window().endTime().getEpochSecond(),
                  length.toSeconds(),
                  totals.count,
                  totals.sum,
                  totals.sum / totals.count,
                  totals.max));
    }
    Topologies.run(
        builder,
        arguments,
        Map.of("commit.interval.ms", 5_000, "statestore.cache.max.bytes", 256 << 20));
  }
}

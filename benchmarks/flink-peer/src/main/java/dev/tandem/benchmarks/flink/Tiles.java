package dev.tandem.benchmarks.flink;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.formats.json.JsonDeserializationSchema;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** A Flink job that maintains only each card's count, sum and maximum per five-minute tile. */
public final class Tiles {
  private static final Duration WIDTH = Duration.ofMinutes(5);

  private Tiles() {}

  public record Payment(String id, String card, String merchant, double amount, long ts) {}

  /** Mutable, so that an event allocates nothing. */
  public static final class Tile {
    public long count;
    public double sum;
    public double max = Double.NEGATIVE_INFINITY;

    Tile add(long otherCount, double otherSum, double otherMax) {
      count += otherCount;
      sum += otherSum;
      max = Math.max(max, otherMax);
      return this;
    }
  }

  public static void main(String[] arguments) throws Exception {
    JobArguments jobArguments = JobArguments.parse(arguments);
    KafkaSource<Payment> source =
        KafkaSource.<Payment>builder()
            .setBootstrapServers(jobArguments.brokers())
            .setTopics(jobArguments.topic())
            .setProperty("isolation.level", "read_committed")
            .setValueOnlyDeserializer(new JsonDeserializationSchema<>(Payment.class))
            .build();
    var environment = jobArguments.createEnvironment();
    environment
        .fromSource(
            source,
            WatermarkStrategy.<Payment>forMonotonousTimestamps()
                .withTimestampAssigner((payment, recordTimestamp) -> payment.ts()),
            "payments")
        .keyBy(Payment::card)
        .window(TumblingEventTimeWindows.of(WIDTH))
        .aggregate(new TileAggregator(), new TileFormatter(new HashSet<>(jobArguments.cards())))
        .print();
    environment.execute();
  }

  private static final class TileAggregator implements AggregateFunction<Payment, Tile, Tile> {
    @Override
    public Tile createAccumulator() {
      return new Tile();
    }

    @Override
    public Tile add(Payment payment, Tile tile) {
      return tile.add(1, payment.amount(), payment.amount());
    }

    @Override
    public Tile getResult(Tile tile) {
      return tile;
    }

    @Override
    public Tile merge(Tile tile, Tile other) {
      return tile.add(other.count, other.sum, other.max);
    }
  }

  private record TileFormatter(Set<String> cards)
      implements WindowFunction<Tile, String, String, TimeWindow> {
    @Override
    public void apply(String card, TimeWindow window, Iterable<Tile> tiles, Collector<String> out) {
      if (cards.contains(card)) {
        Tile tile = tiles.iterator().next();
        out.collect(
            "window %s %s %s %s %s %s %s "
                .formatted(
                    card,
                    window.getEnd() / 1000,
                    WIDTH.toSeconds(),
                    tile.count,
                    tile.sum,
                    tile.sum / tile.count,
                    tile.max));
      }
    }
  }
}

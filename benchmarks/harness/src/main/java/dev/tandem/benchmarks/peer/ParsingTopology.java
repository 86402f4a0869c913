package dev.tandem.benchmarks.peer;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Repartitioned;

/** Parses and repartitions by card, at least once, and prints the running count and sum. */
public final class ParsingTopology {
  private ParsingTopology() {}

  public static void main(String[] arguments) throws InterruptedException {
    LongAdder count = new LongAdder();
    DoubleAdder sum = new DoubleAdder();
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(arguments[1], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .mapValues(Topologies::parse)
        .map((_, payment) -> KeyValue.pair(payment.card(), payment.amount()))
        .repartition(Repartitioned.with(Serdes.String(), Serdes.Double()))
        .foreach((_, amount) -> {
          sum.add(amount);
          count.increment();
        });
    Topologies.run(builder, arguments, Map.of());
    while (true) {
      System.out.println("total " + count.sum() + " " + sum.sum());
      Thread.sleep(Duration.ofMillis(20));
    }
  }
}

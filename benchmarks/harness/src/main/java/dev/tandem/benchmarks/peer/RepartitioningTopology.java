package dev.tandem.benchmarks.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;

/**
 * Repartitions every record exactly once without parsing it, and writes the probes to an output
 * topic.
 */
public final class RepartitioningTopology {
  public static final String PROBE = "probe-";
  public static final String OUTPUT_SUFFIX = "-probes";

  private static final byte[] START = ("{\"id\":\"" + PROBE).getBytes(UTF_8);

  private RepartitioningTopology() {}

  public static void main(String[] arguments) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(arguments[1], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .selectKey((_, record) -> Arrays.hashCode(record))
        .repartition(Repartitioned.with(Serdes.Integer(), Serdes.ByteArray()))
        .filter((_, record) -> Arrays.equals(record, 0, START.length, START, 0, START.length))
        .to(arguments[1] + OUTPUT_SUFFIX, Produced.with(Serdes.Integer(), Serdes.ByteArray()));
    Topologies.run(
        builder,
        arguments,
        Map.of(
            "processing.guarantee", "exactly_once_v2",
            "num.stream.threads", 1,
            "commit.interval.ms", 25,
            "poll.ms", 5,
            "producer.linger.ms", 5,
            "producer.retry.backoff.ms", 5));
  }
}

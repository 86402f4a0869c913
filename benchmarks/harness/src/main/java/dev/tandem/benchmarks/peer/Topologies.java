package dev.tandem.benchmarks.peer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.tandem.benchmarks.workload.Payment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;

/**
 * Shared code of the Kafka Streams peers. Their arguments: bootstrap servers, topic, state
 * directory and cards.
 */
final class Topologies {
  private static final JsonFactory JSON = new JsonFactory();

  private Topologies() {}

  static Payment parse(byte[] record) {
    String id = "";
    String card = "";
    String merchant = "";
    double amount = 0;
    long ts = 0;
    try (JsonParser parser = JSON.createParser(record)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        switch (name) {
          case "id" -> id = parser.getText();
          case "card" -> card = parser.getText();
          case "merchant" -> merchant = parser.getText();
          case "amount" -> amount = parser.getDoubleValue();
          case "ts" -> ts = parser.getLongValue();
          default -> parser.skipChildren();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Payment(id, card, merchant, amount, ts);
  }

  static void run(StreamsBuilder builder, String[] arguments, Map<String, Object> overrides) {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "bootstrap.servers",
                arguments[0],
                "application.id",
                arguments[1] + "-application",
                "state.dir",
                arguments[2],
                "num.stream.threads",
                Runtime.getRuntime().availableProcessors(),
                "max.task.idle.ms",
                -1,
                "consumer.isolation.level",
                "read_committed",
                "consumer.fetch.max.wait.ms",
                100,
                "producer.compression.type",
                "lz4",
                "producer.batch.size",
                256 << 10));
    settings.putAll(overrides);
    KafkaStreams streams = new KafkaStreams(builder.build(), new StreamsConfig(settings));
    streams.setStateListener((state, _) -> {
      if (state == KafkaStreams.State.ERROR) {
        Runtime.getRuntime().halt(1);
      }
    });
    streams.start();
  }
}

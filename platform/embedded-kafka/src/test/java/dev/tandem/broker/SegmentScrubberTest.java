package dev.tandem.broker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs against a real broker, so it fails if Kafka changes its log directory or record format. */
class SegmentScrubberTest {
  private static final TopicPartition PARTITION = new TopicPartition("events", 0);

  @TempDir Path directory;

  @Test
  void overwritesDeletedRecordsAndKeepsTheLogReadable() throws Exception {
    try (EmbeddedKafka broker = EmbeddedKafka.start(directory);
        Admin admin = Admin.create(createConfig(broker));
        var producer =
            new KafkaProducer<>(
                createConfig(broker), new StringSerializer(), new StringSerializer())) {
      admin
          .createTopics(
              List.of(new NewTopic("events", 1, (short) 1), new NewTopic("dropped", 1, (short) 1)))
          .all()
          .get();
      producer.send(new ProducerRecord<>("events", "erased-value")).get();
      producer.send(new ProducerRecord<>("events", "retained-value")).get();
      producer.send(new ProducerRecord<>("dropped", "erased-value")).get();
      admin.deleteRecords(Map.of(PARTITION, RecordsToDelete.beforeOffset(1))).all().get();
      admin.deleteTopics(List.of("dropped")).all().get();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> !Files.exists(directory.resolve("dropped-0")));
      assertThat(listSegmentsContaining("erased-value")).hasSize(2);
      SegmentScrubber.requestScrub(directory, "events");
    }
    assertThat(listSegmentsContaining("erased-value")).isEmpty();

    try (EmbeddedKafka broker = EmbeddedKafka.start(directory);
        var consumer =
            new KafkaConsumer<>(
                createConfig(broker), new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(PARTITION));
      consumer.seekToBeginning(List.of(PARTITION));
      assertThat(consumer.poll(Duration.ofMinutes(1)))
          .extracting(ConsumerRecord::value)
          .containsExactly("retained-value");
    }
  }

  private static Map<String, Object> createConfig(EmbeddedKafka broker) {
    return Map.of("bootstrap.servers", broker.getAddress());
  }

  private List<Path> listSegmentsContaining(String text) throws IOException {
    List<Path> segments = new ArrayList<>();
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path file : paths.filter(path -> path.toString().contains(".log")).toList()) {
        if (Files.readString(file, ISO_8859_1).contains(text)) {
          segments.add(file);
        }
      }
    }
    return segments;
  }
}

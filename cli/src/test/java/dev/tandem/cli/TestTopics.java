package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.catalog.LogPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Creates, writes and reads topics with plain Kafka clients, as a user's own programs do. */
public record TestTopics(KafkaClientFactory kafka) {

  /** Creates a topic with one partition, as a user would. */
  public void createTopic(String topic, Map<String, String> config) {
    try (Admin admin = createAdmin();
        TopicAdmin topics = kafka.createTopicAdmin()) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(config)));
      await()
          .atMost(Duration.ofMinutes(5))
          .until(() -> !topics.getLastStableOffsets(topic).topicId().isEmpty());
    }
  }

  public Admin createAdmin() {
    return Admin.create(kafka.mergeClientConfig(Map.of()));
  }

  /** Writes records with a plain producer. */
  public void produce(List<ProducerRecord<byte[], byte[]>> records) throws Exception {
    try (KafkaProducer<byte[], byte[]> producer = kafka.createProducer()) {
      for (ProducerRecord<byte[], byte[]> record : records) {
        assertThat(producer.send(record).get().hasOffset()).isTrue();
      }
    }
  }

  /** Returns the values that a new consumer can read from {@code topic}, as text. */
  public List<String> readTopic(String topic) {
    List<String> values = new ArrayList<>();
    try (TopicAdmin topics = kafka.createTopicAdmin();
        KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      LogPosition start = topics.getLogStartOffsets(topic);
      LogPosition end = topics.getLastStableOffsets(topic);
      for (int partition = 0; partition < end.offsets().size(); partition++) {
        new RangeReader(
                consumer,
                new TopicPartition(topic, partition),
                start.getOffset(partition),
                end.getOffset(partition))
            .forEachRemaining(record ->
                values.add(record.value() == null ? "" : new String(record.value(), UTF_8)));
      }
    }
    return values;
  }
}

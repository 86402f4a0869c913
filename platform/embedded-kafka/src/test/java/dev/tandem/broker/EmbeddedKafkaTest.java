package dev.tandem.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedKafkaTest {
  private static final TopicPartition PARTITION = new TopicPartition("t", 0);

  @Test
  void commitInterruptedByCrashGetsItsTransactionMarker(@TempDir Path live, @TempDir Path crashed)
      throws Exception {
    try (EmbeddedKafka broker = EmbeddedKafka.start(live);
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker.getAddress()));
        var producer =
            new KafkaProducer<>(
                Map.of("bootstrap.servers", broker.getAddress(), "transactional.id", "p"),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
      admin.createTopics(List.of(new NewTopic("t", 1, (short) 1))).all().get();
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("t", "event".getBytes(UTF_8))).get();
      producer.commitTransaction();
      await()
          .until(() ->
              admin.describeTransactions(List.of("p")).description("p").get().state()
                  == TransactionState.COMPLETE_COMMIT);
      try (Stream<Path> paths = Files.walk(live)) {
        for (Path path : paths.skip(1).toList()) {
          Files.copy(path, crashed.resolve(live.relativize(path)));
        }
      }
    }
    dropLastBatch(crashed.resolve("t-0"));
    dropLastBatch(crashed.resolve("__transaction_state-0"));

    try (EmbeddedKafka broker = EmbeddedKafka.start(crashed);
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker.getAddress()))) {
      ListOffsetsOptions committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(() ->
              assertThat(
                      admin
                          .listOffsets(Map.of(PARTITION, OffsetSpec.latest()), committed)
                          .partitionResult(PARTITION)
                          .get()
                          .offset())
                  .isEqualTo(2));
    }
  }

  /** A record batch starts with its base offset and the length of its remaining bytes. */
  private static void dropLastBatch(Path partition) throws IOException {
    Path segment = partition.resolve("0".repeat(20) + ".log");
    ByteBuffer log = ByteBuffer.wrap(Files.readAllBytes(segment));
    int last = 0;
    for (int next = 0;
        next < log.limit();
        next += Long.BYTES + Integer.BYTES + log.getInt(next + Long.BYTES)) {
      last = next;
    }
    Files.write(segment, Arrays.copyOf(log.array(), last));
  }
}

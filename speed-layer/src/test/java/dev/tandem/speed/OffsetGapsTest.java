package dev.tandem.speed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gaps in a source partition's offsets, from transactions and from retention. */
class OffsetGapsTest {
  private static final int ROUND_COUNT = 40;

  @TempDir static Path directory;
  private static EmbeddedKafka broker;
  private static KafkaClientFactory kafka;

  @BeforeAll
  static void startBroker() {
    broker = EmbeddedKafka.start(directory.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void gapsFromTransactionsCauseNoAdminRequests() throws Exception {
    Project project = createProject("interleaved");
    try (SpeedLayer _ = new SpeedLayer(project, kafka, _ -> {});
        KafkaProducer<byte[], byte[]> first = createTransactionalProducer("first");
        KafkaProducer<byte[], byte[]> second = createTransactionalProducer("second")) {
      first.beginTransaction();
      send(first, project, "{\"ts\": \"2025-01-01\"}");
      first.commitTransaction();
      waitForBatches(project, 1);
      long requestsBefore = countListOffsetsRequests();

      for (int round = 0; round < ROUND_COUNT; round++) {
        first.beginTransaction();
        second.beginTransaction();
        send(first, project, "{\"ts\": \"2025-01-01\"}");
        send(second, project, "{\"ts\": \"2025-01-01\"}");
        first.commitTransaction();
        if (round % 2 == 0) {
          second.commitTransaction();
        } else {
          second.abortTransaction();
        }
      }

      assertThat(waitForBatches(project, 1 + ROUND_COUNT + ROUND_COUNT / 2))
          .allMatch(batch -> batch.resumeOffset() == 0);
      // Kafka Streams makes a few requests of its own while its tasks start.
      assertThat(countListOffsetsRequests() - requestsBefore).isLessThan(ROUND_COUNT / 4);
    }
  }

  @Test
  void oneRecordThatRetentionDeletesWhileTheLayerRunsIsReported() throws Exception {
    Project project = createProject("trimmed");
    CompletableFuture<Void> paused = new CompletableFuture<>();
    CompletableFuture<Void> resumed = new CompletableFuture<>();
    // The alarm callback runs on the stream thread, so it keeps the consumer from fetching.
    try (SpeedLayer _ =
            new SpeedLayer(
                project,
                kafka,
                _ -> {
                  paused.complete(null);
                  resumed.join();
                });
        KafkaProducer<byte[], byte[]> producer = kafka.createProducer();
        TopicAdmin topics = kafka.createTopicAdmin()) {
      try {
        send(producer, project, "{\"ts\": \"2025-01-01\", \"x\": -1}");
        await().atMost(Duration.ofMinutes(1)).until(paused::isDone);
        // The consumer's prefetch ends empty after fetch.max.wait.ms.
        try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
          TopicPartition partition = new TopicPartition(getTopic(project), 0);
          consumer.assign(List.of(partition));
          consumer.seek(partition, 1);
          assertThat(consumer.poll(Duration.ofSeconds(1))).isEmpty();
        }
        send(producer, project, "{\"ts\": \"2025-01-01\"}");
        send(producer, project, "{\"ts\": \"2025-01-01\"}");
        topics.deleteRecordsBefore(getTopic(project), new LogPosition("", List.of(2L)));
      } finally {
        resumed.complete(null);
      }

      assertThat(waitForBatches(project, 1))
          .filteredOn(batch -> !batch.events().isEmpty())
          .singleElement()
          .satisfies(batch -> assertThat(batch.resumeOffset()).isEqualTo(2));
    }
  }

  private static Project createProject(String name) {
    return Project.createLocal(
        DefinitionCompiler.compile(
            """
            name: %s
            sources:
              s:
                time: ts
                columns: {x: long, ts: timestamp}
                checks: {positive: {expect: x > 0, else: block}}
            views:
              v: {source: s, key: [], features: {n: {agg: count(*), window: lifetime}}}
            """
                .formatted(name)),
        directory.resolve(name));
  }

  private static String getTopic(Project project) {
    return project.plan().getSource("s").topic();
  }

  private static KafkaProducer<byte[], byte[]> createTransactionalProducer(String id) {
    KafkaProducer<byte[], byte[]> producer =
        kafka.createProducer(Map.of("transactional.id", id, "retry.backoff.ms", 5, "linger.ms", 0));
    producer.initTransactions();
    return producer;
  }

  private static void send(KafkaProducer<byte[], byte[]> producer, Project project, String json)
      throws Exception {
    producer.send(new ProducerRecord<>(getTopic(project), 0, null, json.getBytes(UTF_8))).get();
  }

  /** Reads the speed partition of source partition 0 without a ListOffsets request. */
  private static List<EventBatch> waitForBatches(Project project, int eventCount) {
    List<EventBatch> batches = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      TopicPartition partition = new TopicPartition(project.getSpeedName(), 0);
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInSameThread()
          .until(() -> {
            consumer
                .poll(Duration.ofMillis(200))
                .forEach(record -> batches.add(EventBatch.read(new ByteReader(record.value()))));
            return batches.stream().mapToInt(batch -> batch.events().size()).sum() >= eventCount;
          });
    }
    return batches;
  }

  private static long countListOffsetsRequests() throws JMException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    long count = 0;
    for (ObjectName name :
        server.queryNames(
            new ObjectName(
                "kafka.network:type=RequestMetrics,name=RequestsPerSec,request=ListOffsets,*"),
            null)) {
      count += (Long) server.getAttribute(name, "Count");
    }
    assertThat(count).as("the broker's request metric").isPositive();
    return count;
  }
}

package dev.tandem.speed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The speed layer on a real broker: several partitions, restarts and retention. */
class SpeedLayerTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            s:
              topic: theirs
              time: ts
              id: id
              columns: {id: string, k: string, x: long, ts: timestamp}
              checks: {sane: {expect: x < 1000, else: block}}
          views:
            v: {source: s, key: [k], features: {n: {agg: count(*), window: lifetime}}}
          """);

  private final List<String> alarms = new CopyOnWriteArrayList<>();
  private EmbeddedKafka broker;
  private KafkaClientFactory kafka;
  private TopicAdmin topics;
  private Project project;

  @BeforeEach
  void startBroker(@TempDir Path directory) throws Exception {
    broker = EmbeddedKafka.start(directory.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
    topics = kafka.createTopicAdmin();
    project = Project.createLocal(PLAN, directory);
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.servers()))) {
      admin.createTopics(List.of(new NewTopic("theirs", 3, (short) 1))).all().get();
    }
  }

  @AfterEach
  void stopBroker() {
    topics.close();
    broker.close();
  }

  @Test
  void forwardsEachIdOnceAcrossPartitionsAndLossOfLocalState() throws Exception {
    sendRecords(0, createEvent("a", "one", 1), "not json", createEvent("b", "one", 5_000));
    sendRecords(
        1, createEvent("a", "one", 1), createEvent("", "one", 1), createEvent("", "one", 1));
    try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
      assertThat(waitForEventCount()).isEqualTo(3);
    }
    LocalFiles.delete(project.stateDirectory().resolve("speed"));
    sendRecords(2, createEvent("a", "other key", 2), createEvent("b", "one", 1));
    try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
      assertThat(waitForEventCount()).isEqualTo(4);
    }
    assertThat(readBatches().stream().mapToLong(batch -> batch.counts().duplicates()).sum())
        .isEqualTo(1);
    assertThat(readBatches().stream().mapToLong(batch -> batch.counts().conflicting()).sum())
        .isEqualTo(1);
    assertThat(
            readTopic(project.getQuarantineTopic()).stream()
                .map(record -> new String(record.value(), UTF_8)))
        .satisfiesExactly(
            first ->
                assertThat(first)
                    .contains("\"offset\":1", "not valid JSON", "\"record\":\"not json\""),
            second -> assertThat(second).contains("\"offset\":2", "fails check sane"));
    assertThat(alarms).singleElement().asString().contains("sane");
  }

  @Test
  void deduplicatesManyIdsLikeAHashSet() {
    Random random = new Random(5);
    Set<Integer> seen = new HashSet<>();
    for (int run = 0; run < 2; run++) {
      try (EventProducer eventProducer = new EventProducer(kafka)) {
        EventProducer.Delivery delivery = eventProducer.startDelivery(PLAN.getSource("s"), false);
        int id = 0;
        for (int i = 0; i < 30_000; i++) {
          id = random.nextInt(10) == 0 ? id : random.nextInt(60_000);
          seen.add(id);
          delivery.send(createEvent("id" + id, "one", 1).getBytes(UTF_8));
        }
        delivery.finish();
      }
      try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
        assertThat(waitForEventCount()).isEqualTo(seen.size());
      }
    }
    assertThat(readBatches().stream().mapToLong(batch -> batch.counts().duplicates()).sum())
        .isEqualTo(60_000 - seen.size());
  }

  @Test
  void deletesStateThatTheLastTwoBatchViewsCover() throws Exception {
    try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
      sendRecords(0, createEvent("a", "one", 1));
      assertThat(waitForEventCount()).isEqualTo(1);
      LogPosition covered = publishBatchView(1);
      sendRecords(0, createEvent("a", "one", 1), createEvent("b", "one", 1));
      assertThat(waitForEventCount()).isEqualTo(2);
      assertThat(topics.getLogStartOffsets(project.getSpeedName()).offsets()).containsOnly(0L);

      publishBatchView(2);
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> topics.getLogStartOffsets(project.getSpeedName()).equals(covered));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() ->
              readTopic(project.getSpeedName() + "-ids-changelog").stream()
                  .anyMatch(change -> change.value() == null));
      assertThat(waitForEventCount()).isEqualTo(1);

      // Id a is pruned, so it passes and the batch view's ids must reject it. Id b is still stored.
      sendRecords(0, createEvent("a", "one", 1), createEvent("b", "one", 1));
      assertThat(waitForEventCount()).isEqualTo(2);
      assertThat(readBatches().getLast().retentionBoundary()).isEqualTo(1);
    }
  }

  @Test
  void reportsTheResumeOffsetAfterRetentionDeletesUnreadRecords() throws Exception {
    sendRecords(0, createEvent("a", "one", 1));
    try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
      assertThat(waitForEventCount()).isEqualTo(1);
    }
    sendRecords(0, createEvent("b", "one", 1), createEvent("c", "one", 1));
    topics.deleteRecordsBefore("theirs", new LogPosition("", List.of(2L)));
    try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
      assertThat(waitForEventCount()).isEqualTo(2);
    }
    assertThat(
            readBatches().stream()
                .filter(batch -> batch.endOffset() > 0)
                .map(batch -> batch.resumeOffset() + "-" + batch.endOffset()))
        .containsOnly("0-1", "2-3");
  }

  @Test
  void restartsFromTheBeginningAfterItsDeploymentIsRemoved() throws Exception {
    sendRecords(0, createEvent("a", "one", 1));
    for (int round = 0; round < 2; round++) {
      try (SpeedLayer _ = new SpeedLayer(project, kafka, alarms::add)) {
        assertThat(waitForEventCount()).isEqualTo(1);
      }
      Project edited =
          Project.createLocal(
              DefinitionCompiler.compile(PLAN.text().replace("lifetime", "sliding 1h")),
              project.stateDirectory());
      await()
          .until(() ->
              topics
                  .getDeploymentAdmin()
                  .deleteUnused(topics.getDeploymentAdmin().listEarlier(edited)));
      LocalFiles.delete(project.getSpeedStateDirectory());
      await()
          .until(() ->
              topics.getLastStableOffsets(project.getSpeedName()).equals(LogPosition.START)
                  && topics
                      .getLastStableOffsets(project.getSpeedName() + "-ids-changelog")
                      .equals(LogPosition.START));
    }
  }

  private LogPosition publishBatchView(long version) {
    LogPosition speed = topics.getHighWatermarks(project.getSpeedName());
    Manifest.SourceCutoff cutoff =
        new Manifest.SourceCutoff(topics.getLastStableOffsets("theirs"), 0, 0, 0, 0, "", 0);
    project
        .lake()
        .getCatalog()
        .publish(
            new Manifest(
                version,
                version - 1,
                new Manifest.Deployment(PLAN.text(), PLAN.computeFingerprint(), 0, 0),
                0,
                0,
                0,
                Map.of("s", cutoff),
                speed,
                List.of(),
                List.of(),
                new Manifest.FileGroup("", "view" + version, List.of(), List.of()),
                null));
    return speed;
  }

  /**
   * Waits until every speed partition has all sent records, and returns the event count of the
   * topic.
   */
  private int waitForEventCount() {
    LogPosition end = topics.getLastStableOffsets("theirs");
    long expectedBatchCount = end.offsets().stream().filter(offset -> offset > 0).count() * 2;
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() ->
            readBatches().stream()
                    .filter(batch ->
                        batch.endOffset() > 0
                            && batch.endOffset() == end.getOffset(batch.partition()))
                    .count()
                == expectedBatchCount);
    return readBatches().stream().mapToInt(batch -> batch.events().size()).sum();
  }

  private List<EventBatch> readBatches() {
    return readTopic(project.getSpeedName()).stream()
        .map(record -> EventBatch.read(new ByteReader(record.value())))
        .toList();
  }

  private List<ConsumerRecord<byte[], byte[]>> readTopic(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    LogPosition start = topics.getLogStartOffsets(topic);
    LogPosition end = topics.getLastStableOffsets(topic);
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      for (int partition = 0; partition < end.offsets().size(); partition++) {
        new RangeReader(
                consumer,
                new TopicPartition(topic, partition),
                start.getOffset(partition),
                end.getOffset(partition))
            .forEachRemaining(records::add);
      }
    }
    return records;
  }

  private void sendRecords(int partition, String... records) throws Exception {
    try (KafkaProducer<byte[], byte[]> producer = kafka.createProducer()) {
      for (String record : records) {
        producer
            .send(new ProducerRecord<>("theirs", partition, null, record.getBytes(UTF_8)))
            .get();
      }
    }
  }

  private static String createEvent(String id, String key, long x) {
    return Json.toText(Map.of("id", id, "k", key, "x", x, "ts", "2025-01-01"));
  }
}

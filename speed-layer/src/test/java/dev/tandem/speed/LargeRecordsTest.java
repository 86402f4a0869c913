package dev.tandem.speed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.kafka.wire.EventBatchReader;
import dev.tandem.kafka.wire.Fragment;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.IntegerSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records of up to 1 MiB through the topology, on topics with Kafka's default size limit. */
class LargeRecordsTest {
  private static final int VIEW_COUNT = 40;

  @TempDir static Path directory;
  private static EmbeddedKafka broker;
  private static KafkaClientFactory kafka;
  private static TopicAdmin topics;

  @BeforeAll
  static void startBroker() {
    broker = EmbeddedKafka.start(directory.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
    topics = kafka.createTopicAdmin();
  }

  @AfterAll
  static void stopBroker() {
    topics.close();
    broker.close();
  }

  @Test
  void largeValuesIdsAndKeysCountOnceAndEveryRecordFitsTheDefaultLimit() throws Exception {
    Project project = createProject("large");
    List<byte[]> events =
        List.of(createLargestEvent("note"), createLargestEvent("id"), createLargestEvent("k"));
    byte[] malformed = new byte[900_000];
    Arrays.fill(malformed, (byte) 1);
    send(project, events);
    send(project, List.of(malformed));
    try (SpeedLayer layer = new SpeedLayer(project, kafka, _ -> {})) {
      waitForBatches(project, layer, 4);
    }
    LocalFiles.delete(project.getSpeedStateDirectory());
    send(project, events);
    List<EventBatch> batches;
    try (SpeedLayer layer = new SpeedLayer(project, kafka, _ -> {})) {
      batches = waitForBatches(project, layer, 7);
    }

    assertThat(batches.stream().mapToLong(batch -> batch.counts().duplicates()).sum()).isEqualTo(3);
    assertThat(hashKeysAndInputs(project.plan(), batches))
        .hasSize(3 * VIEW_COUNT)
        .containsExactlyInAnyOrderElementsOf(computeExpectedHashes(project.plan(), events));
    for (String suffix : List.of("", "-by-id-repartition", "-ids-changelog", "-quarantine")) {
      assertThat(
              readTopic(project.getSpeedName() + suffix).stream()
                  .map(ConsumerRecord::serializedValueSize))
          .as(suffix)
          .allMatch(size -> size < 1_000_000);
    }
    assertThat(Json.parseFields(readTopic(project.getQuarantineTopic()).getFirst().value()))
        .containsEntry("offset", "3")
        .containsEntry("truncated", "true");
  }

  @Test
  void fragmentsAreJoinedAcrossACommitARestartAndAnotherWritersRecords() throws Exception {
    Project project = createProject("joined");
    byte[] views = Base64.getEncoder().encode(createRandomBytes(2_000_000));
    EventBatch batch =
        new EventBatch(
            0,
            0,
            1,
            0,
            1,
            EventBatch.Counts.NONE,
            List.of(new EventBatch.Event(0, new byte[0], 5, views)));
    List<byte[]> fragments =
        Fragment.split(
            FragmentStore.getWriterId(0, 1), new RepartitionBatch(batch, new long[1]).toBytes());
    byte[] small = Json.toBytes(Map.of("k", "a", "ts", "2025-01-01"));
    send(project, List.of(small));
    try (SpeedLayer layer = new SpeedLayer(project, kafka, _ -> {})) {
      waitForBatches(project, layer, 1);
      sendToRepartitionTopic(project, fragments.subList(0, 2));
      send(project, List.of(small));
      waitForBatches(project, layer, 2);
    }
    LocalFiles.delete(project.getSpeedStateDirectory());
    sendToRepartitionTopic(project, fragments.subList(2, 3));
    send(project, List.of(small));

    try (SpeedLayer layer = new SpeedLayer(project, kafka, _ -> {})) {
      assertThat(
              waitForBatches(project, layer, 3).stream()
                  .filter(joined -> joined.partition() == 1)
                  .map(joined -> Arrays.equals(joined.events().getFirst().payload(), views)))
          .containsExactly(true);
    }
  }

  @Test
  void aPollIsLimitedByDecompressedBytesAndSkipsNoRecord() throws Exception {
    Project project = createProject("compressed");
    send(project, Collections.nCopies(60, new byte[900_000]));
    List<Long> offsets = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      TopicPartition partition = new TopicPartition(project.plan().getSource("s").topic(), 0);
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInSameThread()
          .until(() -> {
            var records = consumer.poll(Duration.ofSeconds(1));
            assertThat(records.count()).isLessThanOrEqualTo(10);
            records.forEach(record -> offsets.add(record.offset()));
            return offsets.size() >= 60;
          });
    }
    assertThat(offsets).isEqualTo(LongStream.range(0, 60).boxed().toList());
  }

  @Test
  void aReaderResumesBeforeAnIncompleteBatchAndSkipsOneThatBeganEarlier() {
    EventBatch.Event event = new EventBatch.Event(0, new byte[2_000_000], 0, new byte[0]);
    List<byte[]> fragments =
        Fragment.split(
            0, new EventBatch(0, 0, 0, 0, 1, EventBatch.Counts.NONE, List.of(event)).toBytes());
    EventBatchReader reader = new EventBatchReader();
    List<String> outcomes = new ArrayList<>();
    long offset = 10;

    for (int index : List.of(1, 2, 0, 1, 2)) {
      boolean isComplete =
          reader
              .read(new ConsumerRecord<>("speed", 0, offset++, null, fragments.get(index)))
              .isPresent();
      outcomes.add(isComplete + " " + reader.getResumeOffset(offset));
    }

    assertThat(outcomes).containsExactly("false 11", "false 12", "false 12", "false 12", "true 15");
  }

  /** The source topic has one partition and the broker's default limit. */
  private static Project createProject(String name) throws Exception {
    Plan plan =
        DefinitionCompiler.compile(
            """
            name: %s
            sources:
              s: {time: ts, id: id, columns: {id: string, k: string, note: string, ts: timestamp}}
            views:
            """
                    .formatted(name)
                + IntStream.range(0, VIEW_COUNT)
                    .mapToObj(view ->
                        "  v%s: {source: s, key: [k], features: {f%s: {agg: last(note), window: lifetime}}}\n"
                            .formatted(view, view))
                    .collect(Collectors.joining()));
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.servers()))) {
      admin
          .createTopics(List.of(new NewTopic(plan.getSource("s").topic(), 1, (short) 1)))
          .all()
          .get();
    }
    return Project.createLocal(plan, directory.resolve(name));
  }

  /** Returns an event of exactly 1 MiB, with random text in {@code column}. */
  private static byte[] createLargestEvent(String column) {
    Map<String, Object> fields =
        Json.createObject("id", column, "k", "a", "note", "n", "ts", "2025-01-01");
    fields.put(column, "");
    int length = RecordDecoder.MAX_BYTES - Json.toBytes(fields).length;
    fields.put(
        column, Base64.getEncoder().encodeToString(createRandomBytes(length)).substring(0, length));
    return Json.toBytes(fields);
  }

  private static byte[] createRandomBytes(int count) {
    byte[] bytes = new byte[count];
    new Random(1).nextBytes(bytes);
    return bytes;
  }

  private static List<String> hashKeysAndInputs(Plan plan, List<EventBatch> batches) {
    List<String> hashes = new ArrayList<>();
    batches.stream()
        .flatMap(batch -> batch.events().stream())
        .forEach(event ->
            event.forEachKey(plan, (key, inputs) -> hashes.add(formatHashes(key, inputs))));
    return hashes;
  }

  private static List<String> computeExpectedHashes(Plan plan, List<byte[]> events) {
    return events.stream()
        .map(event ->
            ((DecodeResult.Parsed) new RecordDecoder(plan.getSource("s")).decode(event)).row())
        .flatMap(row ->
            plan.aggregations().stream()
                .map(view -> formatHashes(view.encodeKey(row), view.encodeInputs(row))))
        .toList();
  }

  private static String formatHashes(byte[] key, byte[] inputs) {
    return Arrays.hashCode(key) + " " + Arrays.hashCode(inputs);
  }

  private static void send(Project project, List<byte[]> records) {
    try (EventProducer eventProducer = new EventProducer(kafka)) {
      EventProducer.Delivery delivery =
          eventProducer.startDelivery(project.plan().getSource("s"), false);
      records.forEach(delivery::send);
      delivery.finish();
    }
  }

  private static void sendToRepartitionTopic(Project project, List<byte[]> values)
      throws Exception {
    String topic = project.getSpeedName() + "-by-id-repartition";
    try (KafkaProducer<byte[], byte[]> producer = kafka.createProducer();
        IntegerSerializer keys = new IntegerSerializer()) {
      for (byte[] value : values) {
        producer.send(new ProducerRecord<>(topic, 0, keys.serialize(topic, 0), value)).get();
      }
    }
  }

  /**
   * Returns all event batches, once both speed partitions have reached {@code endOffset} of the
   * source.
   */
  private static List<EventBatch> waitForBatches(
      Project project, SpeedLayer layer, long endOffset) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> {
              layer.getFailure().getNow(null);
              EventBatchReader reader = new EventBatchReader();
              return readTopic(project.getSpeedName()).stream()
                  .flatMap(record -> reader.read(record).stream())
                  .toList();
            },
            batches ->
                batches.stream()
                        .filter(batch -> batch.partition() == 0 && batch.endOffset() == endOffset)
                        .count()
                    == 2);
  }

  private static List<ConsumerRecord<byte[], byte[]>> readTopic(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    LogPosition start = topics.getLogStartOffsets(topic);
    LogPosition end = topics.getLastStableOffsets(topic);
    assertThat(end.offsets()).as("the partitions of " + topic).isNotEmpty();
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      for (int index = 0; index < end.offsets().size(); index++) {
        new RangeReader(
                consumer,
                new TopicPartition(topic, index),
                start.getOffset(index),
                end.getOffset(index))
            .forEachRemaining(records::add);
      }
    }
    return records;
  }
}

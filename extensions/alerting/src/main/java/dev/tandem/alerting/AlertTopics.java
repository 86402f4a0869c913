package dev.tandem.alerting;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.alert.AlertEvent;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.RecordSizes;
import dev.tandem.serving.AlertSnapshotReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.document.JsonDocuments;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the alert topic and the compacted topic that stores the evaluator's state. One
 * transaction writes to both. An instance is not thread-safe; the static methods create their own
 * clients, and any thread may call them.
 */
public final class AlertTopics implements AutoCloseable {
  static final String CHECKPOINT_KEY = "checkpoint";

  /** The committed checkpoint, and the key states by record key. */
  record CommittedState(AlertCheckpoint checkpoint, Map<String, AlertKeyState> keyStates) {}

  private final Project project;
  private final KafkaClientFactory kafka;
  private final AlertStateCodec codec = new AlertStateCodec();
  private final KafkaProducer<byte[], byte[]> producer;

  /** Creates the transactional producer, which fences the previous writer. */
  AlertTopics(Project project, KafkaClientFactory kafka) {
    this.project = project;
    this.kafka = kafka;
    this.producer = kafka.createProducer(Map.of("transactional.id", project.getAlertsTopic()));
    try {
      producer.initTransactions();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /**
   * Reads the state topic of {@code project} up to its last stable offset. The snapshot is empty if
   * the topic does not exist.
   *
   * @throws org.apache.kafka.common.KafkaException if the topic cannot be read
   */
  public static AlertSnapshotReader.Snapshot readSnapshot(
      Project project, KafkaClientFactory kafka) {
    Collection<AlertKeyState> keyStates =
        readState(project, kafka, false, new AlertStateCodec()).keyStates().values();
    return new AlertSnapshotReader.Snapshot(
        keyStates.stream()
            .filter(keyState -> keyState.isFiringBefore(Long.MAX_VALUE))
            .map(keyState -> keyState.transitions().getLast())
            .sorted(AlertEvent.ORDER)
            .toList(),
        keyStates.stream()
            .flatMap(keyState -> Stream.ofNullable(keyState.error()))
            .sorted(AlertEvent.ORDER)
            .toList());
  }

  /**
   * Returns the JSON of every committed message in the alert topic of {@code project}, oldest
   * first. It waits for open transactions to end.
   *
   * @throws org.apache.kafka.common.KafkaException if the topic cannot be read
   */
  public static List<String> readMessages(Project project, KafkaClientFactory kafka) {
    List<String> messages = new ArrayList<>();
    forEachRecord(
        kafka,
        project.getAlertsTopic(),
        true,
        record -> messages.add(new String(record.value(), UTF_8)));
    return messages;
  }

  /** Reads all that earlier writers committed. Call it before the first {@link #commit}. */
  CommittedState restoreState() {
    return readState(project, kafka, true, codec);
  }

  /**
   * With {@code awaitOpenTransactions} it reads to the high watermark, and otherwise to the last
   * stable offset.
   */
  private static CommittedState readState(
      Project project,
      KafkaClientFactory kafka,
      boolean awaitOpenTransactions,
      AlertStateCodec codec) {
    Map<String, byte[]> latestValues = new LinkedHashMap<>();
    forEachRecord(
        kafka,
        project.getAlertStateTopic(),
        awaitOpenTransactions,
        record -> {
          // The map keeps the topic's order, in which a key state's fragments precede its last
          // record.
          String key = new String(record.key(), UTF_8);
          latestValues.remove(key);
          latestValues.compute(key, (_, _) -> record.value());
        });
    byte[] checkpoint = latestValues.remove(CHECKPOINT_KEY);
    Map<String, AlertKeyState> keyStates = new HashMap<>();
    latestValues.forEach((key, value) ->
        codec.decode(
            project.getAlertStateTopic(),
            key,
            value,
            (recordKey, keyState) -> keyStates.compute(recordKey, (_, _) -> keyState)));
    return new CommittedState(
        checkpoint == null
            ? AlertCheckpoint.NONE
            : JsonDocuments.parse(checkpoint, AlertCheckpoint.class, project.getAlertStateTopic()),
        keyStates);
  }

  /**
   * Writes one transaction. {@code keyStates} has the changed states by record key, with null for a
   * deleted one.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The commit fails if a record did.
  void commit(
      List<String> messages,
      Map<String, @Nullable AlertKeyState> keyStates,
      AlertCheckpoint checkpoint) {
    producer.beginTransaction();
    messages.forEach(message ->
        producer.send(
            new ProducerRecord<>(
                project.getAlertsTopic(),
                0,
                null,
                RecordSizes.truncateJson(message.getBytes(UTF_8)))));
    keyStates.forEach((recordKey, keyState) ->
        codec.encode(
            recordKey,
            keyState,
            (key, value) ->
                producer.send(
                    new ProducerRecord<>(
                        project.getAlertStateTopic(), 0, key.getBytes(UTF_8), value))));
    producer.send(
        new ProducerRecord<>(
            project.getAlertStateTopic(),
            0,
            CHECKPOINT_KEY.getBytes(UTF_8),
            JsonDocuments.toBytes(checkpoint)));
    producer.commitTransaction();
  }

  @Override
  public void close() {
    producer.close(Duration.ofSeconds(1));
  }

  private static void forEachRecord(
      KafkaClientFactory kafka,
      String topic,
      boolean awaitOpenTransactions,
      Consumer<ConsumerRecord<byte[], byte[]>> action) {
    try (TopicAdmin topics = kafka.createTopicAdmin();
        KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      long end =
          (awaitOpenTransactions
                  ? topics.getHighWatermarks(topic)
                  : topics.getLastStableOffsets(topic))
              .getOffset(0);
      if (end > 0) {
        new RangeReader(
                consumer,
                new TopicPartition(topic, 0),
                topics.getLogStartOffsets(topic).getOffset(0),
                end)
            .forEachRemaining(action);
      }
    }
  }
}

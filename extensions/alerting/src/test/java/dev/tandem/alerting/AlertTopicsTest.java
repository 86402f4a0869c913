package dev.tandem.alerting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AlertTopicsTest {
  private static final String DEFINITION =
      """
      name: t
      sources:
        s: {time: ts, columns: {k: string, ts: timestamp}}
      views:
        v:
          source: s
          key: [k]
          features: {n: {agg: count(*), window: sliding 1h}}
          alerts: {busy: {when: n > 0, every: 1m}}
      """;

  @Test
  void aKeyOfOneMegabyteIsReportedRestoredAndDeleted(@TempDir Path directory) {
    Project project = Project.createLocal(DefinitionCompiler.compile(DEFINITION), directory);
    byte[] randomBytes = new byte[780_000];
    new Random(1).nextBytes(randomBytes);
    String key = Base64.getEncoder().encodeToString(randomBytes);
    AlertKeyState empty = AlertKeyState.createEmpty("busy", Map.of("k", key));
    List<AlertTransition> transitions =
        LongStream.range(0, 21)
            .mapToObj(at -> new AlertTransition("busy", empty.key(), at % 2 == 0, at))
            .toList();

    try (EmbeddedKafka broker = EmbeddedKafka.start(directory.resolve("kafka"));
        TopicAdmin topics = new KafkaClientFactory(broker.getAddress()).createTopicAdmin()) {
      KafkaClientFactory kafka = new KafkaClientFactory(broker.getAddress());
      topics.createTopics(project);
      AlertStateTable keyStates = new AlertStateTable(project, Map.of());
      keyStates.applyResult(empty, 0, new KeyEvaluation.Result(transitions, null), -1, 0);
      try (AlertTopics alertTopics = new AlertTopics(project, kafka)) {
        keyStates.commit(alertTopics, AlertCheckpoint.NONE);
      }

      try (AlertTopics alertTopics = new AlertTopics(project, kafka)) {
        AlertKeyState restored =
            alertTopics.restoreState().keyStates().get(empty.computeRecordKey());
        assertThat(restored.equals(keyStates.getOrDefault(empty)))
            .as("the restored state is equal")
            .isTrue();
        assertThat(sumLiveStateBytes(project, kafka, topics)).isLessThan(3L * key.length());
        keyStates.deleteState(restored);
        keyStates.commit(alertTopics, AlertCheckpoint.NONE);
        assertThat(alertTopics.restoreState().keyStates()).isEmpty();
      }

      assertThat(sumLiveStateBytes(project, kafka, topics)).isLessThan(1_000);
      List<String> messages = AlertTopics.readMessages(project, kafka);
      assertThat(messages).hasSize(21);
      assertThat(Json.parseFields(messages.getFirst().getBytes(UTF_8)))
          .containsEntry("key", Json.toText(Map.of("k", key.substring(0, 4_096))))
          .containsEntry("state", "\"firing\"")
          .containsEntry("truncated", "true");
    }
  }

  /** Returns the size of the values that compaction would leave in the state topic. */
  private static long sumLiveStateBytes(
      Project project, KafkaClientFactory kafka, TopicAdmin topics) {
    Map<String, Integer> sizes = new HashMap<>();
    String topic = project.getAlertStateTopic();
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      new RangeReader(
              consumer,
              new TopicPartition(topic, 0),
              0,
              topics.getHighWatermarks(topic).getOffset(0))
          .forEachRemaining(record ->
              sizes.put(
                  new String(record.key(), UTF_8), Math.max(0, record.serializedValueSize())));
    }
    return sizes.values().stream().mapToLong(Integer::longValue).sum();
  }
}

package dev.tandem.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The bridge between a real Mosquitto and an embedded Kafka broker. */
class MqttBridgeTest {
  private static final String DEFINITION =
      """
      name: t
      sources: {s: {time: ts, columns: {n: long, ts: timestamp}}}
      views: {v: {source: s, key: [], features: {total: {agg: sum(n), window: lifetime}}}}
      """;
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  @TempDir static Path directory;
  private static EmbeddedKafka broker;
  private static MosquittoProcess mosquitto;
  private static KafkaClientFactory kafka;

  private final List<String> alarms = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void startBrokers() throws IOException {
    mosquitto = MosquittoProcess.start(directory);
    broker = EmbeddedKafka.start(directory.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
  }

  @AfterAll
  static void stopBrokers() {
    mosquitto.close();
    broker.close();
  }

  @Test
  void keepsMessagesWhileTopicRejectsEveryRecord() throws Exception {
    // A compacted topic rejects records that have no key.
    createTopic("compacted.s", Map.of("cleanup.policy", "compact"));
    try (MqttBridge _ = startBridge("compacted")) {
      publish("compacted", "{\"n\":1}");
      await().atMost(TIMEOUT).until(() -> !alarms.isEmpty());
    }
    assertThat(alarms).allMatch(alarm -> alarm.contains("acknowledges nothing"));

    try (Admin admin = Admin.create(kafka.mergeClientConfig(Map.of()))) {
      admin.deleteTopics(List.of("compacted.s")).all().get();
      await()
          .atMost(TIMEOUT)
          .until(() -> !admin.listTopics().names().get().contains("compacted.s"));
    }
    createTopic("compacted.s", Map.of());
    try (MqttBridge _ = startBridge("compacted")) {
      await().atMost(TIMEOUT).until(() -> !readTopic("compacted.s").isEmpty());
    }
    assertThat(readTopic("compacted.s")).containsExactly("{\"n\":1}");
  }

  @Test
  void refusedMessageIsReportedAndOtherMessagesAreDeliveredOnce() {
    createTopic("t.s", Map.of("max.message.bytes", "20000"));
    String incompressible =
        new Random(1)
            .ints(50_000, 'a', 'z')
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    // The session keeps the messages, so the next bridge receives them together.
    startBridge("t").close();
    publish("t", "{\"n\":1}", "{\"n\":2}", incompressible, "{\"n\":3}");

    try (MqttBridge _ = startBridge("t")) {
      await().atMost(TIMEOUT).until(() -> !alarms.isEmpty());
      publish("t", "{\"n\":4}");
      await().atMost(TIMEOUT).until(() -> readTopic("t.s").contains("{\"n\":4}"));
    }

    List<String> values = readTopic("t.s");
    assertThat(values)
        .filteredOn(value -> value.startsWith("{"))
        .containsExactly("{\"n\":1}", "{\"n\":2}", "{\"n\":3}", "{\"n\":4}");
    assertThat(values)
        .filteredOn(value -> !value.startsWith("{"))
        .singleElement()
        .asString()
        .contains("50000 bytes", "t/sensor", incompressible.substring(0, 100));
    assertThat(alarms).singleElement().asString().contains("50000 bytes", "max.message.bytes");
  }

  @Test
  void addsTheMqttTopicToJsonObjectsAndForwardsOtherMessagesUnchanged() {
    createTopic("column.s", Map.of());
    try (MqttBridge _ = startBridge("column", "origin")) {
      publish("column", "{\"n\":1}", "{}", "not json");
      await().atMost(TIMEOUT).until(() -> readTopic("column.s").size() >= 3);
    }

    assertThat(readTopic("column.s"))
        .containsExactly(
            "{\"n\":1,\"origin\":\"column/sensor\"}", "{\"origin\":\"column/sensor\"}", "not json");
    assertThat(alarms).isEmpty();
  }

  @Test
  void sendsToTheNewTopicAfterTheSourceChanges() {
    createTopic("before.s", Map.of());
    createTopic("after.s", Map.of());
    try (MqttBridge bridge = startBridge("before")) {
      publish("before", "{\"n\":1}");
      await().atMost(TIMEOUT).until(() -> !readTopic("before.s").isEmpty());
      bridge.updateSource(compileSource("after"));
      publish("before", "{\"n\":2}");
      await().atMost(TIMEOUT).until(() -> !readTopic("after.s").isEmpty());
    }

    assertThat(readTopic("before.s")).containsExactly("{\"n\":1}");
    assertThat(readTopic("after.s")).containsExactly("{\"n\":2}");
  }

  private static Source compileSource(String projectName) {
    return DefinitionCompiler.compile(DEFINITION.replace("name: t", "name: " + projectName))
        .getSource("s");
  }

  private static void createTopic(String topic, Map<String, String> config) {
    try (Admin admin = Admin.create(kafka.mergeClientConfig(Map.of()));
        TopicAdmin topics = kafka.createTopicAdmin()) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(config)));
      await().atMost(TIMEOUT).until(() -> !topics.getLastStableOffsets(topic).topicId().isEmpty());
    }
  }

  private static List<String> readTopic(String topic) {
    List<String> values = new ArrayList<>();
    try (TopicAdmin topics = kafka.createTopicAdmin();
        KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      new RangeReader(
              consumer,
              new TopicPartition(topic, 0),
              0,
              topics.getLastStableOffsets(topic).getOffset(0))
          .forEachRemaining(record -> values.add(new String(record.value(), UTF_8)));
    }
    return values;
  }

  private MqttBridge startBridge(String projectName) {
    return startBridge(projectName, null);
  }

  private MqttBridge startBridge(String projectName, String topicColumn) {
    return new MqttBridge(
        compileSource(projectName),
        kafka,
        new MqttBridge.Subscription(
            URI.create("mqtt://127.0.0.1:" + mosquitto.port()),
            projectName + "/#",
            projectName,
            topicColumn),
        Settings.load(directory, Map.of()),
        alarms::add);
  }

  private static void publish(String projectName, String... payloads) {
    Mqtt5BlockingClient sensor =
        Mqtt5Client.builder().serverHost("127.0.0.1").serverPort(mosquitto.port()).buildBlocking();
    sensor.connect();
    for (String payload : payloads) {
      sensor
          .publishWith()
          .topic(projectName + "/sensor")
          .qos(MqttQos.AT_LEAST_ONCE)
          .payload(payload.getBytes(UTF_8))
          .send();
    }
    sensor.disconnect();
  }
}

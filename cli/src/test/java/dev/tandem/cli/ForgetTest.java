package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.codec.Json;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code tandem forget} removes from Kafka, and what it reports as remaining. */
class ForgetTest {
  private static final String DEFINITION =
      """
      name: NAME
      sources:
        orders: {time: ts, arrival: ts, columns: {who: string, x: long, ts: timestamp}}
        amounts: {topic: NAME.orders, time: ts, arrival: ts, columns: {x: long, ts: timestamp}}
      views:
        person: {source: orders, key: [who], features: {total: {agg: sum(x), window: lifetime}}}
        all: {source: amounts, key: [], features: {turnover: {agg: sum(x), window: lifetime}}}
      """;
  private static final String SECRET = "ann-secret";
  private static final String PAST = "2025-01-01";

  private static EmbeddedKafka broker;
  private static TestTopics topics;

  @TempDir Path directory;

  @BeforeAll
  static void startBroker(@TempDir Path brokerDirectory) {
    broker = EmbeddedKafka.start(brokerDirectory);
    topics = new TestTopics(new KafkaClientFactory(broker.getAddress()));
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void deletesRecordsFromCreatedTopicAndLosesNoOtherEvent() throws Exception {
    TestProject project = createProject("created");
    project.send("orders", formatOrder(SECRET, 1, PAST), formatOrder("bo", 2, PAST));
    project.run("batch");
    // Neither the batch view nor a speed layer has read these.
    produceOrders("created", formatOrder("bo", 4, PAST), formatOrder(SECRET, 8, PAST));
    produceOrders("created", formatOrder("bo", 16, PAST));

    project.run("forget", "person", "misspelt");
    assertThat(topics.readTopic("created.orders")).hasSize(5);

    JsonNode result = project.runAsJson("forget", "person", SECRET);
    assertThat(topics.readTopic("created.orders")).noneMatch(value -> value.contains(SECRET));
    assertThat(result.path("erased_from_topics").toString()).isEqualTo("{\"created.orders\":2}");
    assertThat(findRemaining(result, "topic")).isEmpty();

    produceOrders("created", formatOrder("bo", 32, PAST));
    project.run("batch");
    assertThat(project.getTrainingValues("total", "2025-02-01", "who", SECRET, "bo"))
        .containsExactly(0L, 54L);
    assertThat(project.getTrainingValues("turnover", "2025-02-01", "who", "bo"))
        .as("the other source of the topic, which has no column 'who'")
        .containsExactly(63L);
  }

  @Test
  void keepsTopicUntilAnotherConsumerGroupHasReadTheRecords() throws Exception {
    TestProject project = createProject("grouped");
    project.send("orders", formatOrder("bo", 1, PAST));
    long end;
    try (TopicAdmin admin = topics.kafka().createTopicAdmin()) {
      end = admin.getLastStableOffsets("grouped.orders").getOffset(0);
    }
    produceOrders("grouped", formatOrder(SECRET, 2, PAST), formatOrder("cy", 4, PAST));
    commitOffset("billing", "grouped.orders", end);

    assertThat(project.run("forget", "person", SECRET))
        .containsPattern("grouped.orders.* 1 record.*billing");
    assertThat(topics.readTopic("grouped.orders")).hasSize(3);

    commitOffset("billing", "grouped.orders", end + 1);
    project.run("forget", "person", SECRET);
    assertThat(topics.readTopic("grouped.orders"))
        .contains(formatOrder("cy", 4, PAST))
        .noneMatch(value -> value.contains(SECRET));
  }

  @Test
  void keepsTopicThatAnotherEnvironmentReads() throws Exception {
    TestProject project = createProject("shared");
    project.send("orders", formatOrder(SECRET, 1, PAST), formatOrder("bo", 2, PAST));
    TestProject staging =
        TestProject.create(
            directory.resolve("staging"),
            DEFINITION.replace("NAME", "shared"),
            "environment = staging",
            "kafka = " + broker.getAddress());

    assertThat(staging.run("forget", "person", SECRET)).containsPattern("shared.orders.*staging");
    assertThat(project.run("forget", "person", SECRET)).containsPattern("shared.orders.*staging");
    assertThat(topics.readTopic("shared.orders")).hasSize(2);
  }

  @Test
  void keepsTopicWhileGateBlocksItsNewRecordsOrImportIsUnpublished() throws Exception {
    TestProject project =
        TestProject.create(
            directory,
            DEFINITION
                .replace("NAME", "gated")
                .replace("orders: {", "orders: {checks: {sane: {expect: x < 100, else: block}}, "),
            "kafka = " + broker.getAddress());
    project.run("batch");
    project.send("orders", formatOrder(SECRET, 1, PAST), formatOrder("bo", 500, PAST));

    JsonNode blocked = project.runAsJson("forget", "person", SECRET);
    assertThat(blocked.at("/erased/orders").asLong()).isEqualTo(1);
    assertThat(findRemaining(blocked, "topic")).containsExactly("gated.orders");

    Path file = Files.writeString(directory.resolve("new.jsonl"), formatOrder("bo", 2, PAST));
    project.run("import", "orders=" + file);
    assertThat(project.run("forget", "person", SECRET, "--accept"))
        .contains("no batch view covers them yet");
    assertThat(topics.readTopic("gated.orders")).hasSize(2);

    project.run("batch", "--accept");
    project.run("forget", "person", SECRET);
    assertThat(topics.readTopic("gated.orders")).noneMatch(value -> value.contains(SECRET));
  }

  @Test
  void namesUserTopicAndEveryOtherLocationOfTheValue() throws Exception {
    TestProject project = createProject("foreign");
    topics.createTopic(
        "foreign.orders", Map.of("retention.ms", "-1", "max.message.bytes", "33554432"));
    produceOrders(
        "foreign",
        formatOrder(SECRET, 1, PAST),
        Json.toText(
            Json.createObject("who", "bo", "ts", PAST, "gift", Map.of("note", "for " + SECRET))),
        Json.toText(Json.createObject("who", "bo", "ts", PAST, "payee", SECRET + "ary")));
    Path imported = Files.writeString(directory.resolve("old.jsonl"), formatOrder(SECRET, 2, PAST));
    project.run("import", "orders=" + imported);
    ProducerRecord<byte[], byte[]> keyed =
        new ProducerRecord<>(
            "foreign.orders", SECRET.getBytes(UTF_8), formatOrder("cy", 1, PAST).getBytes(UTF_8));
    keyed.headers().add("sender", SECRET.getBytes(UTF_8));
    topics.createTopic("foreign.tandem-alerts", Map.of());
    byte[] alert = Json.toBytes(Map.of("key", Map.of("who", SECRET)));
    topics.produce(List.of(keyed, new ProducerRecord<>("foreign.tandem-alerts", alert)));
    project.run("batch");
    Path log = Files.createDirectories(directory.resolve(".tandem/logs")).resolve("serve.log");
    Files.writeString(log, "Cannot look up " + SECRET + ".\n");

    JsonNode result = project.runAsJson("forget", "person", SECRET);

    assertThat(topics.readTopic("foreign.orders")).hasSize(4);
    assertThat(findRemaining(result, "topic")).containsExactly("foreign.orders");
    assertThat(findRemaining(result, "column"))
        .containsExactly("amounts.gift.note", "amounts.who", "orders.gift.note");
    assertThat(findRemaining(result, "record_key")).containsExactly("amounts", "orders");
    assertThat(findRemaining(result, "record_header"))
        .containsExactly("amounts.sender", "orders.sender");
    assertThat(findRemaining(result, "alerts")).containsExactly("foreign.tandem-alerts");
    assertThat(findRemaining(result, "run_report")).isNotEmpty();
    assertThat(findRemaining(result, "imported_file")).containsExactly(imported.toString());
    assertThat(findRemaining(result, "log")).containsExactly(log.toString());
    assertThat(project.run("forget", "person", SECRET))
        .contains("foreign.orders", "did not create", "orders.gift.note", log.toString())
        .doesNotContain("retention drops");
  }

  @Test
  void futureEventStaysErasedAndLaterEventsOfItsKeyCount() throws Exception {
    TestProject project = createProject("future");
    String future = formatOrder(SECRET, 1, Instant.now().plus(45 * 365, ChronoUnit.DAYS));
    project.send("orders", future, formatOrder(SECRET, 2, PAST));
    project.run("forget", "person", SECRET);

    project.send(
        "orders", future, formatOrder(SECRET, 2, PAST), formatOrder(SECRET, 4, Instant.now()));
    project.run("import", "orders=" + Files.writeString(directory.resolve("again.jsonl"), future));

    assertThat(project.getTrainingValues("total", "2100-01-01", "who", SECRET)).containsExactly(4L);
  }

  private TestProject createProject(String name) throws IOException {
    return TestProject.create(
        directory, DEFINITION.replace("NAME", name), "kafka = " + broker.getAddress());
  }

  private static List<String> findRemaining(JsonNode result, String kind) {
    assertThat(result.has("remaining")).as(result.toString()).isTrue();
    return result
        .path("remaining")
        .valueStream()
        .filter(entry -> entry.path("kind").asText().equals(kind))
        .map(entry -> entry.path("name").asText())
        .toList();
  }

  private static void produceOrders(String name, String... orders) throws Exception {
    for (String order : orders) {
      topics.produce(
          List.of(new ProducerRecord<>(name + ".orders", 0, null, order.getBytes(UTF_8))));
    }
  }

  private static void commitOffset(String group, String topic, long offset) throws Exception {
    try (Admin admin = topics.createAdmin()) {
      admin
          .alterConsumerGroupOffsets(
              group, Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(offset)))
          .all()
          .get();
    }
  }

  private static String formatOrder(String who, long x, Object time) {
    return Json.toText(Json.createObject("who", who, "x", x, "ts", time));
  }
}

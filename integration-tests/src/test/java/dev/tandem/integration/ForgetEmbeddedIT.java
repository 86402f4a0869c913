package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.TestProject;
import dev.tandem.cli.TestTopics;
import dev.tandem.features.codec.Json;
import dev.tandem.kafka.KafkaClientFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code tandem forget} on the embedded broker, with both layers running. */
class ForgetEmbeddedIT {
  private static final String DEFINITION =
      """
      name: shop
      sources: {orders: {time: ts, columns: {who: string, x: long, ts: timestamp}}}
      views:
        person: {source: orders, key: [who], features: {total: {agg: sum(x), window: lifetime}}}
      """;
  private static final String SECRET = "Zq7xKw9v";

  @TempDir Path directory;
  private TestProject project;

  @Test
  void erasesTopicThatPredatesTheLakesRecordAndKeepsOtherKeysComplete() throws Exception {
    project = TestProject.create(directory, DEFINITION);
    Path brokerDirectory = directory.resolve(".tandem/kafka");
    try (EmbeddedKafka broker = EmbeddedKafka.start(brokerDirectory)) {
      new TestTopics(new KafkaClientFactory(broker.getAddress()))
          .createTopic(
              "shop.orders", Map.of("retention.ms", "-1", "max.message.bytes", "33554432"));
    }

    try (ChildProcess up = ChildProcess.startUp(directory)) {
      project.sendAndWait(formatOrder(SECRET, 1), formatOrder("bo", 2));
      project.run("batch");
      project.sendAndWait(formatOrder("bo", 4), formatOrder(SECRET, 8), formatOrder("bo", 16));
      assertThat(findFilesWithSecret()).anyMatch(file -> file.startsWith(brokerDirectory));

      assertThat(project.run("forget", "person", SECRET))
          .contains("shop.orders: 2 records deleted");
      project.sendAndWait(formatOrder("bo", 32));
      assertServed(54);
      assertThat(up.stop()).isZero();
      assertThat(up.readOutput()).doesNotContain("ALARM");
    }
    assertThat(findFilesWithSecret()).isEmpty();

    // Without this marker the broker validates and replays its segments, as after a crash.
    Files.delete(brokerDirectory.resolve(".kafka_cleanshutdown"));
    Files.delete(brokerDirectory.resolve("recovery-point-offset-checkpoint"));
    try (ChildProcess up = ChildProcess.startUp(directory)) {
      project.sendAndWait(formatOrder("bo", 64));
      assertServed(118);
      project.run("batch");
      assertServed(118);
      assertThat(up.stop()).isZero();
    }
  }

  private void assertServed(long expectedTotal) {
    await()
        .atMost(ChildProcess.TIMEOUT)
        .untilAsserted(() ->
            assertThat(project.run("get", "person", "bo", "--json")).contains("\"stale\":[]"));
    assertThat(project.run("get", "person", "bo", "--json"))
        .contains("{\"total\":" + expectedTotal + "}");
    assertThat(project.run("get", "person", SECRET, "--json")).contains("{\"total\":0}");
  }

  private List<Path> findFilesWithSecret() throws IOException {
    List<Path> found = new ArrayList<>();
    try (Stream<Path> files = Files.walk(directory.resolve(".tandem/kafka"))) {
      for (Path file : files.filter(path -> path.toString().contains(".log")).toList()) {
        if (Files.isRegularFile(file) && Files.readString(file, ISO_8859_1).contains(SECRET)) {
          found.add(file);
        }
      }
    }
    return found;
  }

  private static String formatOrder(String who, long x) {
    return Json.toText(Json.createObject("who", who, "x", x, "ts", "2025-01-01"));
  }
}

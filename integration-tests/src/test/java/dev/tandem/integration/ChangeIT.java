package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.cli.TestProject;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.runtime.TandemClient;
import dev.tandem.storage.Project;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Definition changes, rollbacks and erasure under continuous lookups. */
class ChangeIT {
  private static final String DEFINITION =
      """
      name: shop
      sources:
        orders: {time: ts, id: id, columns: {id: string, who: string, x: long, ts: timestamp}}
      views:
        person: {source: orders, key: [who], features: {total: {agg: sum(x), window: lifetime}}}
        all: {source: orders, key: [], features: {orders: {agg: count(*), window: lifetime}}}
      """;

  @TempDir Path directory;
  private TestProject project;
  private TandemClient server;

  @Test
  void lookupsAreNeverWrongOrRefusedWhileDefinitionsChange() throws Exception {
    project = TestProject.create(directory, DEFINITION);
    try (ExternalService kafka = ExternalService.startKafka(directory);
        ExternalService redis = ExternalService.startRedis(directory, "secret")) {
      Files.writeString(
          directory.resolve(Settings.FILE_NAME),
          "kafka = " + kafka.address() + "\nstore.password = secret\nstore = " + redis.address());
      try (ChildProcess speed = ChildProcess.startTandem(directory, Map.of(), "speed");
          ChildProcess serve =
              ChildProcess.startTandem(directory, Map.of(), "serve", "--port", "0")
                  .awaitOutput(ChildProcess.READY_MESSAGE);
          TopicAdmin topics = new KafkaClientFactory(kafka.address()).createTopicAdmin();
          ExecutorService threads = Executors.newSingleThreadExecutor()) {
        server = TandemClient.require(project.openWorkspace());
        project.sendAndWait(
            formatOrder("1", "ann-secret", 5),
            formatOrder("2", "bo", 7),
            "{\"who\": \"ann-secret\", \"x");
        AtomicBoolean running = new AtomicBoolean(true);
        var monitorResult =
            threads.submit(
                () -> sendAndVerifyOrders(new KafkaClientFactory(kafka.address()), running));
        try {
          applyAndRollBackDefinitions();
          eraseKey(topics);
        } finally {
          running.set(false);
        }
        assertThat(monitorResult.get()).isGreaterThan(100);
        assertThat(speed.stop()).isZero();
        await()
            .atMost(ChildProcess.TIMEOUT)
            .until(() -> project.tryRun("status").out().contains("(stale)"));
        assertThat(project.tryRun("status").status()).isEqualTo(1);
        assertThat(serve.stop()).isZero();
        assertThat(speed.readOutput() + serve.readOutput()).doesNotContain("ALARM");

        project.run("forget", "who=bo");
        try (io.lettuce.core.RedisClient client =
            io.lettuce.core.RedisClient.create(redis.address().replace("//", "//:secret@"))) {
          assertThat(client.connect().sync().keys("*")).as("with no server to remove it").isEmpty();
        }
      }
    }
  }

  private void applyAndRollBackDefinitions() throws IOException {
    project.editDefinition(
        "{orders: {agg: count(*), window: lifetime}}",
        "{orders: {agg: count(*), window: lifetime, where: x > 5}}");
    assertThat(project.run("apply").replaceAll(" +", " "))
        .contains("keep person", "rebuild all orders", "Parity holds", "being served");
    assertThat(lookUpValue("all", "orders")).isEqualTo(1);
    assertThat(project.run("plan")).contains("Nothing would change");
    project.sendAndWait(formatOrder("3", "bo", 9));
    assertThat(lookUpValue("all", "orders")).isEqualTo(2);

    project.run("rollback");
    assertThat(lookUpValue("all", "orders")).isGreaterThan(3);
    assertThat(project.tryRun("batch").err()).contains("was rolled back");
    assertThat(project.run("plan", "--json"))
        .contains("\"person\":{\"action\":\"keep\"", "\"all\":{\"action\":\"rebuild\"");

    project.editDefinition("key: [who],", "key: [who], derived: {twice: total * 2},");
    project.run("apply", "--skip-parity");
    assertThat(lookUpValue("person/bo", "twice")).isEqualTo(32);

    project.run(
        "import", Files.writeString(directory.resolve("bad.jsonl"), formatOrder("4", "bo", 1_000)));
    project.run("batch");
    assertThat(lookUpValue("person/bo", "total")).isEqualTo(1_016);
    project.sendAndWait(formatOrder("5", "bo", 1));
    project.run("rollback");
    assertThat(lookUpValue("person/bo", "total")).isEqualTo(17);
    project.run(
        "import",
        "--replace",
        Files.writeString(directory.resolve("bad.jsonl"), formatOrder("4", "bo", 10)));
    project.run("batch");
    assertThat(lookUpValue("person/bo", "total")).isEqualTo(27);
  }

  private void eraseKey(TopicAdmin topics) throws IOException {
    project.sendAndWait(formatOrder("6", "ann-secret", 6));
    assertThat(lookUpValue("person/ann-secret", "total")).isEqualTo(11);
    assertThat(findFilesWithSecret()).isNotEmpty();

    assertThat(project.run("forget", "person", "ann-secret")).contains("orders: 3 records erased");
    project.sendAndWait(
        formatOrder("1", "ann-secret", 5),
        formatOrder("7", "ann-secret", 5),
        "{\"who\": \"ann-secret\", \"x");
    Project activeProject = project.openWorkspace().openProject().loadActiveDeployment();
    assertThat(topics.getDeploymentAdmin().listEarlier(activeProject)).isEmpty();
    assertThat(topics.getLastStableOffsets(activeProject.getQuarantineTopic()).offsets())
        .containsOnly(0L);
    await()
        .ignoreExceptions()
        .atMost(ChildProcess.TIMEOUT)
        .until(this::findFilesWithSecret, List::isEmpty);
    assertThat(lookUpValue("person/ann-secret", "total")).isZero();
    project.run("batch", "--full");
    assertThat(lookUpValue("person/ann-secret", "total")).isZero();
    assertThat(lookUpValue("person/bo", "total")).isEqualTo(27);
  }

  /**
   * Sends orders for one key until {@code running} is false, and returns their number. The key's
   * total must never decrease or exceed what was sent.
   */
  private long sendAndVerifyOrders(KafkaClientFactory kafka, AtomicBoolean running) {
    long sentCount = 0;
    long visibleCount = 0;
    Instant deadline = Instant.now().plus(Duration.ofMinutes(10));
    try (EventProducer sender = new EventProducer(kafka)) {
      while (running.get() && Instant.now().isBefore(deadline)) {
        EventProducer.Delivery delivery =
            sender.startDelivery(DefinitionCompiler.compile(DEFINITION).getSource("orders"), true);
        delivery.send(formatOrder("w" + ++sentCount, "watched", 1).getBytes(UTF_8));
        Map<Integer, Long> offsets = delivery.finish();
        long minTotal = visibleCount;
        long maxTotal = sentCount;
        await()
            .pollInterval(Duration.ofMillis(10))
            .atMost(ChildProcess.TIMEOUT)
            .until(() -> {
              boolean visible = server.getStatus().isVisible("orders", offsets);
              assertThat(lookUpValue("person/watched", "total"))
                  .isBetween(visible ? maxTotal : minTotal, maxTotal);
              return visible;
            });
        visibleCount = sentCount;
      }
    }
    return sentCount;
  }

  private List<Path> findFilesWithSecret() throws IOException {
    List<Path> found = new ArrayList<>();
    try (Stream<Path> files = Files.walk(directory.resolve(".tandem"))) {
      for (Path file :
          files
              .filter(file -> Files.isRegularFile(file) && !file.toString().endsWith("lock"))
              .toList()) {
        if (Files.readString(file, ISO_8859_1).contains("ann-secret")) {
          found.add(file);
        }
      }
    }
    return found;
  }

  private long lookUpValue(String key, String feature) {
    return server.getJson("/v1/features/" + key).path("values").get(feature).asLong();
  }

  private static String formatOrder(String id, String who, long x) {
    return Json.toText(Json.createObject("id", id, "who", who, "x", x, "ts", "2025-01-01"));
  }
}

package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.alerting.AlertService;
import dev.tandem.alerting.AlertTopics;
import dev.tandem.cli.CommandResult;
import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.GroupMembership;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.serving.ServingService;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.speed.SpeedLayer;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How a server and the commands report alerts that fail or fall behind. */
class AlertHealthTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Instant START = Instant.parse("2020-06-01T02:00:00Z");
  private static ExternalService broker;
  private static KafkaClientFactory kafka;

  @TempDir Path directory;
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private Project project;
  private ServingService service;
  private TandemClient server;

  @BeforeAll
  static void startBroker(@TempDir Path brokerDirectory) {
    broker = ExternalService.startKafka(brokerDirectory);
    kafka = new KafkaClientFactory(broker.address());
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @AfterEach
  void closeResources() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  @Test
  void anEvaluationErrorIsReportedAndResolvesNothing() throws Exception {
    startServer("errors", "every: 1h");
    AlertService firstLeader = new AlertService(service, kafka);
    try (firstLeader) {
      send(Stream.concat(createVisits("hot", 0, 20), createVisits("clock", 1, 3)));
      awaitMessages("hot firing 03:00");
      send(createVisits("hot", 1, 100_100));
      send(Stream.concat(createVisits("other", 2, 20), createVisits("clock", 3, 3)));
      awaitMessages("hot firing 03:00", "other firing 05:00");
    }
    resources.push(new AlertService(service, kafka));

    JsonNode alerts = server.getJson("/v1/alerts");
    assertThat(alerts.get("alerts").findValuesAsText("site")).containsExactly("hot", "other");
    assertThat(alerts.get("errors")).hasSize(1);
    JsonNode error = alerts.at("/errors/0");
    assertThat(error.at("/key/site").asText()).isEqualTo("hot");
    assertThat(error.get("at").asText()).isEqualTo("2020-06-01T04:00:00Z");
    assertThat(error.get("reason").asText()).contains("approx_count_distinct");
    await().atMost(TIMEOUT).until(() -> getMetric("tandem_alert_errors{alert=\"crowded\"}") == 1);
    assertThat(CommandResult.runSuccessfully(directory, "alerts"))
        .contains("2 alerts firing", "T04:00:00Z  error     crowded  {\"site\":\"hot\"}");
    CommandResult status = CommandResult.run(directory, "status");
    assertThat(status.out()).contains("crowded cannot be evaluated for 1 key");
    assertThat(status.status()).isEqualTo(1);

    // The window moves past the 100,100 values, so the key has a value again.
    send(createVisits("clock", 5, 3));
    awaitMessages("hot firing 03:00", "other firing 05:00", "hot resolved 07:00");
    await().atMost(TIMEOUT).until(() -> getMetric("tandem_alert_errors{alert=\"crowded\"}") == 0);
    assertThat(CommandResult.runSuccessfully(directory, "alerts")).doesNotContain("error");
    assertThat(
            CommandResult.runSuccessfully(
                    directory, "alerts", "--replay", "--to", "2020-06-01T07:00:00Z", "--json")
                .lines()
                .map(AlertHealthTest::summarizeMessage))
        .containsExactly(
            "hot firing 03:00", "hot error 04:00", "other firing 05:00", "hot resolved 07:00");
  }

  @Test
  void lagIsReportedWhileNoServerLeads() throws Exception {
    startServer("leaderless", "every: 1h");
    send(createVisits("a", 0, 1));
    String checkpoint =
        """
        {"format":1,"definition":"","view":0,"erasures":0,"position":{"topicId":"","offsets":[]},"alerts":{},
         "watermarks":{"visits":{"time":%d,"shownUpTo":%d,"latest":{"times":[]}}}}\
        """
            .formatted(Micros.of(START), Micros.now() - 10 * Micros.MINUTE);
    try (KafkaProducer<byte[], byte[]> producer = kafka.createProducer()) {
      producer
          .send(
              new ProducerRecord<>(
                  project.getAlertStateTopic(),
                  "checkpoint".getBytes(UTF_8),
                  checkpoint.getBytes(UTF_8)))
          .get();
    }
    // The member whose id sorts first is assigned the partition, and this one evaluates nothing.
    try (GroupMembership idleLeader =
        new GroupMembership(
            new KafkaClientFactory(broker.address(), Map.of("client.id", "a"), null),
            project.getAlertsTopic() + "-leader",
            project.getAlertStateTopic())) {
      await().atMost(TIMEOUT).until(idleLeader::isLeader);
      resources.push(new AlertService(service, kafka));
      await()
          .atMost(Duration.ofSeconds(45))
          .until(() -> getMetric("tandem_alert_lag_seconds{alert=\"crowded\"}") >= 600);
      assertThat(getMetric("tandem_alert_leader")).isZero();
      assertThat(server.getJson("/v1/status").at("/alerts/behind").asBoolean()).isTrue();
      CommandResult status = CommandResult.run(directory, "status");
      assertThat(status.out()).contains("is ready").containsPattern("Alerts are \\d{3} s behind");
      assertThat(status.status()).isEqualTo(1);
    }
    await().atMost(TIMEOUT).until(() -> CommandResult.run(directory, "status").status() == 0);
    assertThat(getMetric("tandem_alert_leader")).isOne();
    assertThat(getMetric("tandem_batch_age_seconds")).as("before the first view").isPositive();
  }

  @Test
  void closingCancelsALongEvaluation() throws Exception {
    startServer("backlog", "every: 1s, forget_after: 3650d");
    // Five years of one-second steps.
    send(Stream.concat(createVisits("a", 0, 1), createVisits("a", 5 * 365 * 24, 3)));
    AlertService alerts = new AlertService(service, kafka);
    await()
        .atMost(TIMEOUT)
        .until(() ->
            Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .anyMatch(frame -> frame.getClassName().endsWith(".alerting.KeyEvaluation")));
    assertThat(CompletableFuture.runAsync(alerts::close)).succeedsWithin(Duration.ofSeconds(20));
  }

  private void startServer(String name, String schedule) throws IOException {
    Files.writeString(
        directory.resolve("tandem.yaml"),
        """
        name: %s
        sources: {visits: {time: ts, columns: {site: string, visitor: long, ts: timestamp}}}
        views:
          site:
            source: visits
            key: [site]
            features: {visitors: {agg: count_distinct(visitor), window: sliding 3h}}
            alerts: {crowded: {when: visitors > 10, %s}}
        """
            .formatted(name, schedule));
    int port = ChildProcess.findFreePort();
    Files.writeString(
        directory.resolve("tandem.properties"),
        "kafka = %s\nserver = http://127.0.0.1:%d\n".formatted(broker.address(), port));
    Workspace workspace = new Workspace(directory, "test", Map.of());
    project = workspace.openProject();
    resources.push(new SpeedLayer(project, kafka, _ -> {}));
    service = new ServingService(project, kafka, new EmbeddedStore(), _ -> {});
    resources.push(service);
    service.setAlertSnapshotReader(active -> AlertTopics.readSnapshot(active, kafka));
    resources.push(new HttpApi(service, kafka, HttpSecurity.LOCAL, port));
    server = TandemClient.require(workspace);
  }

  /** Distinct visitors of one site, one minute into {@code hour} after {@code START}. */
  private static Stream<byte[]> createVisits(String site, int hour, int visitorCount) {
    Instant time = START.plus(Duration.ofHours(hour).plusMinutes(1));
    return IntStream.range(0, visitorCount)
        .mapToObj(visitor ->
            Json.toBytes(Json.createObject("site", site, "visitor", visitor, "ts", time)));
  }

  private void send(Stream<byte[]> records) {
    try (EventProducer sender = new EventProducer(kafka)) {
      EventProducer.Delivery delivery =
          sender.startDelivery(project.plan().getSource("visits"), true);
      records.forEach(delivery::send);
      Map<Integer, Long> offsets = delivery.finish();
      await()
          .atMost(TIMEOUT)
          .until(
              service::getStatus,
              status -> status.isReady() && status.isVisible("visits", offsets));
    }
  }

  private void awaitMessages(String... expected) {
    List<String> messages =
        await()
            .atMost(TIMEOUT)
            .pollInterval(Duration.ofMillis(500))
            .until(
                () -> AlertTopics.readMessages(project, kafka),
                all -> all.size() >= expected.length);
    assertThat(messages.stream().map(AlertHealthTest::summarizeMessage)).containsExactly(expected);
  }

  private static String summarizeMessage(String json) {
    return json.replaceFirst(
        ".*\"site\":\"(\\w+)\".*\"state\":\"(\\w+)\",\"at\":\"[^T]+T(\\d\\d:\\d\\d).*", "$1 $2 $3");
  }

  /** Returns NaN if the server exports no such series. */
  private double getMetric(String series) {
    return new String(server.get("/metrics"), UTF_8)
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .findAny()
        .orElse(Double.NaN);
  }
}

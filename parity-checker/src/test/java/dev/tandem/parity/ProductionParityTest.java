package dev.tandem.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.serving.CutoverReport;
import dev.tandem.storage.catalog.CorrectionReason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cutover verification, and the recomputation of logged lookups. */
class ProductionParityTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            s: {time: ts, id: id, id_horizon: 1ms, columns: {id: string, k: string, x: long, ts: timestamp}}
          views:
            v: {source: s, key: [k], features: {total: {agg: sum(x), window: lifetime}}}
          """);
  private static final FeatureQuery ALL = new FeatureQuery(PLAN, PLAN.defaultFeatures());
  private static final Instant NOON = Instant.parse("2025-03-10T12:00:00Z");
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  @TempDir Path directory;
  private EmbeddedCluster cluster;
  private SparkRuntime spark;

  @BeforeEach
  void startCluster() {
    cluster = new EmbeddedCluster(PLAN, directory.resolve("cluster"));
    spark = SparkRuntime.createLocal(cluster.getProject(), _ -> {});
  }

  @AfterEach
  void stopCluster() {
    spark.close();
    cluster.close();
  }

  @Test
  void everyCorrectionHasAReasonAndLoggedLookupsMatchTheModel() throws IOException {
    sendRecords(createEvent("old", "repeated", 1, 60), createEvent("calm", "calm", 1, 60));
    waitUntilLogged("calm");
    assertThat(runBatch().differenceCounts()).isEmpty();
    runBatch();
    // The speed layer prunes the id at the retention boundary, and no batch view has it after
    // id_horizon.
    await()
        .atMost(TIMEOUT)
        .until(() -> {
          sendRecords(createEvent("old", "repeated", 1, 60));
          return !lookUpTotal("repeated").equals(1L);
        });
    sendRecords(createEvent("c", "loser", 5, 60));
    sendRecords(createEvent("c", "winner", 7, 120), createEvent("more", "calm", 2, 60));
    Path file =
        Files.write(directory.resolve("history.jsonl"), createEvent("i", "imported", 1, 60));
    FileImporter.run(
        spark,
        cluster.getProject(),
        Map.of("s", List.of(file)),
        new FileImporter.Options(Long.MAX_VALUE, false));
    waitUntilLogged("calm");
    assertThat(lookUpTotal("loser")).isEqualTo(5L);

    CutoverReport report = runBatch();

    assertThat(lookUpTotal("loser")).isEqualTo(0L);
    assertThat(report.keyCount()).isEqualTo(5);
    assertThat(report.differenceCounts())
        .isEqualTo(
            Map.of(
                CorrectionReason.IMPORT,
                1L,
                CorrectionReason.CONFLICT,
                2L,
                CorrectionReason.REPEAT_PAST_HORIZON,
                1L));
    sendRecords(createEvent("unarchived", "calm", 4, 60));
    waitUntilLogged("calm");
    List<Path> lakeFiles = listLakeFiles();
    ParityReport served =
        LoggedLookupCheck.run(spark, cluster.getProject(), cluster.getKafka(), 100);
    assertThat(listLakeFiles()).isEqualTo(lakeFiles);
    assertThat(served.divergences()).isEmpty();
    assertThat(served.countValuesByPath().get("served")).isGreaterThanOrEqualTo(2);
  }

  @Test
  void aKeyOnlyInTheSpeedTopicIsUnexplainedAndItsLoggedLookupDiverges() throws Exception {
    sendRecords(createEvent("real", "calm", 1, 60));
    Object[] row = {"", "ghost", 9L, NOON};

    EventBatch injectedBatch =
        new EventBatch(
            0,
            0,
            0,
            0,
            0,
            EventBatch.Counts.NONE,
            List.of(EventBatch.Event.of(Long.MAX_VALUE, new byte[0], 0, PLAN.aggregations(), row)));
    try (KafkaProducer<byte[], byte[]> producer = cluster.getKafka().createProducer()) {
      producer
          .send(new ProducerRecord<>(cluster.getProject().getSpeedName(), injectedBatch.toBytes()))
          .get();
    }
    await().atMost(TIMEOUT).until(() -> lookUpTotal("ghost").equals(9L));
    waitUntilLogged("ghost");

    CutoverReport report = runBatch();

    assertThat(report.differenceCounts()).isEqualTo(Map.of(CorrectionReason.UNEXPLAINED, 1L));
    await().atMost(TIMEOUT).until(() -> !cluster.getAlarms().isEmpty());
    assertThat(cluster.getAlarms())
        .singleElement()
        .asString()
        .contains("total of {\"k\":\"ghost\"}", "was 9 and is 0");
    assertThat(
            LoggedLookupCheck.run(spark, cluster.getProject(), cluster.getKafka(), 100)
                .divergences())
        .isNotEmpty()
        .allSatisfy(found ->
            assertThat(found.values()).isEqualTo(Map.of("naive model", "0", "served", "9")));
  }

  private List<Path> listLakeFiles() throws IOException {
    try (Stream<Path> files =
        Files.walk(cluster.getProject().lake().root().findLocalPath().orElseThrow())) {
      return files.sorted().toList();
    }
  }

  /** Looks up {@code key} until the server has logged one of these lookups. */
  private void waitUntilLogged(String key) {
    try (TopicAdmin topics = cluster.getKafka().createTopicAdmin()) {
      long before =
          topics.getLastStableOffsets(cluster.getProject().getLoggedLookupTopic()).getOffset(0);
      await()
          .atMost(TIMEOUT)
          .until(() -> {
            lookUpTotal(key);
            return topics
                    .getLastStableOffsets(cluster.getProject().getLoggedLookupTopic())
                    .getOffset(0)
                > before + 1;
          });
    }
  }

  private CutoverReport runBatch() {
    long version = cluster.runBatch(spark, Micros.of(NOON), false).manifest().version();
    CutoverReport report =
        await()
            .atMost(TIMEOUT)
            .until(
                cluster.getMergedServer()::getLastCutover,
                last -> last != null && last.toVersion() == version);
    assertThat(report.incompleteReason()).isNull();
    return report;
  }

  private Object lookUpTotal(String key) {
    return cluster.getMergedServer().lookUp(ALL, new Object[] {NOON, key}, false).values()[0];
  }

  private void sendRecords(byte[]... records) {
    cluster.sendRecords(Map.of("s", List.of(records)));
  }

  private static byte[] createEvent(String id, String key, long x, long secondsAgo) {
    return Json.toBytes(json ->
        Json.write(json, Map.of("id", id, "k", key, "x", x, "ts", NOON.minusSeconds(secondsAgo))));
  }
}

package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.serving.LookupResult;
import dev.tandem.serving.ServingLayer;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Merged lookups across cutoff offsets, on the real layers. Tests share a cluster, each with its
 * own key.
 */
class MergedLookupTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            s: {time: ts, id: id, columns: {id: string, k: string, x: long, ts: timestamp}}
          views:
            v:
              source: s
              key: [k]
              features:
                n: {agg: count(*), window: sliding 2d}
                total: {agg: sum(x), window: lifetime}
                nightly: {agg: count(*), window: lifetime, refresh: 1d}
          """);
  private static final FeatureQuery ALL = new FeatureQuery(PLAN, PLAN.defaultFeatures());
  private static final Instant MIDNIGHT = Instant.parse("2025-03-10T00:00:00Z");
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  @TempDir static Path directory;
  private static EmbeddedCluster cluster;
  private static SparkRuntime spark;
  private static ServingLayer serverWithoutBatchView;

  @BeforeAll
  static void startCluster() {
    cluster = new EmbeddedCluster(PLAN, directory.resolve("cluster"));
    serverWithoutBatchView =
        new ServingLayer(
            Project.createLocal(PLAN, directory.resolve("empty")), cluster.getKafka(), _ -> {});
    spark = SparkRuntime.createLocal(cluster.getProject(), _ -> {});
    sendRecords(createEvent("first", "other", 1, 0));
    runBatch();
  }

  @AfterAll
  static void stopCluster() {
    spark.close();
    serverWithoutBatchView.close();
    cluster.close();
  }

  @Test
  void aLateEventCountsImmediatelyAndExactlyOnce() {
    sendRecords(createEvent("l1", "late", 1, -120));
    runBatch();
    sendRecords(createEvent("l2", "late", 1, -60));
    assertThat(getCountsByLayer("late")).containsExactly(2L, 1L, 1L);
    assertThat(lookUp("late").values()[2]).isEqualTo(1L);
    runBatch();
    assertThat(getCountsByLayer("late")).containsExactly(2L, 2L, 0L);
    assertThat(lookUp("late").values()[2]).isEqualTo(2L);
  }

  @Test
  void aDuplicateOfAnImportedOrPrunedIdCountsOnce() throws IOException {
    Path file = Files.write(directory.resolve("history.jsonl"), createEvent("i1", "ids", 1, -60));
    FileImporter.run(
        spark,
        cluster.getProject(),
        Map.of("s", List.of(file)),
        new FileImporter.Options(Long.MAX_VALUE, false));
    sendRecords(createEvent("i2", "ids", 1, -60));
    runBatch();
    runBatch();
    waitUntilTrimmed();
    sendRecords(
        createEvent("i1", "ids", 1, -60),
        createEvent("i2", "ids", 1, -60),
        createEvent("i3", "ids", 1, -60),
        createEvent("i3", "ids", 1, -60));
    assertThat(getCountsByLayer("ids")).containsExactly(3L, 2L, 1L);
  }

  @Test
  void theBatchLayerDecidesBetweenConflictingRecords() {
    sendRecords(createEvent("c", "conflict", 5, -60));
    runBatch();
    sendRecords(createEvent("c", "conflict", 7, -120));
    assertThat(lookUp("conflict").values()[1]).isEqualTo(5L);
    runBatch();
    assertThat(lookUp("conflict").values()).startsWith(1L, 7L);
  }

  @Test
  void abortedRecordsNeitherCountNorBlockProgress() throws Exception {
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            cluster.getKafka().mergeClientConfig(Map.of("transactional.id", "test")),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      producer
          .send(
              new ProducerRecord<>(
                  "t.s", 1, "any key".getBytes(UTF_8), createEvent("t1", "aborted", 1, -60)))
          .get();
      producer.send(new ProducerRecord<>("t.s", 1, null, null)).get();
      producer.commitTransaction();
      producer.beginTransaction();
      producer
          .send(new ProducerRecord<>("t.s", 1, null, createEvent("t2", "aborted", 1, -60)))
          .get();
      producer.abortTransaction();
    }
    long after = Micros.now() + Micros.SECOND;
    await()
        .atMost(TIMEOUT)
        .until(() ->
            Objects.requireNonNullElse(lookUp("aborted").aggregationResults().getFirst().asOf(), 0L)
                > after);
    assertThat(getCountsByLayer("aborted")).containsExactly(1L, 0L, 1L);
    runBatch();
    assertThat(getCountsByLayer("aborted")).containsExactly(1L, 1L, 0L);
  }

  @Test
  void noLookupIsWrongOrFailsDuringCutovers() throws Exception {
    AtomicLong sentCount = new AtomicLong();
    AtomicLong visibleCount = new AtomicLong();
    AtomicBoolean isCuttingOver = new AtomicBoolean(true);
    long deadline = System.nanoTime() + Duration.ofMinutes(5).toNanos();
    BooleanSupplier shouldContinue = () -> isCuttingOver.get() && System.nanoTime() - deadline < 0;
    try (ExecutorService threads = Executors.newFixedThreadPool(2)) {
      var sendTask =
          threads.submit(() -> {
            while (shouldContinue.getAsBoolean()) {
              long first = sentCount.getAndAdd(50);
              sendRecords(
                  LongStream.range(first, first + 50)
                      .mapToObj(i -> createEvent("w" + i, "switch", 1, -(i * 7919 % 86_400)))
                      .toArray(byte[][]::new));
              visibleCount.set(first + 50);
            }
          });
      var lookupTask =
          threads.submit(() -> {
            long last = 0;
            while (shouldContinue.getAsBoolean()) {
              long minCount = Math.max(last, visibleCount.get());
              Object[] values = lookUp("switch").values();
              last = (Long) values[0];
              assertThat(last).isBetween(minCount, sentCount.get()).isEqualTo(values[1]);
            }
            return last;
          });
      try {
        runBatch();
        runBatch();
      } finally {
        isCuttingOver.set(false);
      }
      sendTask.get();
      assertThat(lookupTask.get()).isGreaterThan(100);
    }
    assertThat(lookUp("switch").values()[0]).isEqualTo(sentCount.get());
  }

  @Test
  void aSecondServerStartsFromTheLatestBatchViewWithEqualValues() {
    sendRecords(createEvent("s1", "second", 1, -60));
    runBatch();
    sendRecords(createEvent("s2", "second", 2, -60));
    try (ServingLayer second =
        new ServingLayer(cluster.getProject(), cluster.getKafka(), _ -> {})) {
      await().atMost(TIMEOUT).until(() -> second.getStatus().isReady());
      assertThat(
              second.lookUp(ALL, new Object[] {MIDNIGHT.plusSeconds(60), "second"}, false).values())
          .containsExactly(2L, 3L, 1L);
    }
  }

  @Test
  void aServerWhoseViewIsOlderThanTheDeletedStateIsNotReady() {
    runBatch();
    waitUntilTrimmed();
    await()
        .atMost(TIMEOUT)
        .until(() ->
            String.valueOf(serverWithoutBatchView.getStatus().problem()).contains("dropped state"));
    assertThat(serverWithoutBatchView.getStatus().isReady()).isFalse();
    await().atMost(TIMEOUT).until(() -> cluster.getMergedServer().getStatus().isReady());
  }

  @Test
  void aMissedRefreshIsStaleAndAnEarlyTimeIsRefused() {
    LookupResult.AggregationResult tomorrow =
        cluster
            .getMergedServer()
            .lookUp(ALL, new Object[] {MIDNIGHT.plus(Duration.ofDays(1)), "other"}, false)
            .aggregationResults()
            .getLast();
    assertThat(tomorrow.stale()).isTrue();
    assertThat(tomorrow.asOf()).isEqualTo(Micros.of(MIDNIGHT));
    assertThat(lookUp("other").aggregationResults().getLast().stale()).isFalse();
    assertThatThrownBy(() ->
            cluster
                .getMergedServer()
                .lookUp(ALL, new Object[] {MIDNIGHT.minusSeconds(3_601), "other"}, false))
        .hasMessageContaining("training-set");
  }

  private static void waitUntilTrimmed() {
    Lake lake = cluster.getProject().lake();
    LogPosition boundaryOffsets =
        lake.getCatalog()
            .findManifest(lake.getCatalog().getLatestVersion() - 1)
            .orElseThrow()
            .speedPosition();
    try (TopicAdmin topics = cluster.getKafka().createTopicAdmin()) {
      await()
          .atMost(TIMEOUT)
          .until(() ->
              topics
                  .getLogStartOffsets(cluster.getProject().getSpeedName())
                  .equals(boundaryOffsets));
    }
  }

  private static byte[] createEvent(String id, String key, long x, long secondsFromMidnight) {
    return Json.toBytes(json ->
        Json.write(
            json,
            Map.of("id", id, "k", key, "x", x, "ts", MIDNIGHT.plusSeconds(secondsFromMidnight))));
  }

  private static void sendRecords(byte[]... records) {
    cluster.sendRecords(Map.of("s", List.of(records)));
  }

  private static void runBatch() {
    cluster.runBatch(spark, Micros.of(MIDNIGHT), false);
  }

  private static LookupResult lookUp(String key) {
    return cluster
        .getMergedServer()
        .lookUp(ALL, new Object[] {MIDNIGHT.plusSeconds(60), key}, true);
  }

  /** Returns the merged count, the batch view's count and the real-time view's count. */
  private static List<Object> getCountsByLayer(String key) {
    LookupResult.AggregationResult live = lookUp(key).aggregationResults().getFirst();
    return List.of(live.values()[0], live.batchValues()[0], live.realtimeValues()[0]);
  }
}

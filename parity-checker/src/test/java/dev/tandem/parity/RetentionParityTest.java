package dev.tandem.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.BatchRun;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A parity run trims the speed topic and prunes ids, and fails if either happens too early. */
class RetentionParityTest {
  private static final String DEFINITION =
      """
      name: t
      sources:
        s: {time: ts, id: id, columns: {id: string, k: string, ts: timestamp}}
      views:
        v: {source: s, key: [k], features: {total: {agg: count(*), window: lifetime}}}
      """;
  private static final Plan PLAN = DefinitionCompiler.compile(DEFINITION);

  private static SparkRuntime spark;
  @TempDir Path directory;

  @BeforeAll
  static void startSpark(@TempDir Path state) {
    spark = SparkRuntime.createLocal(Project.createLocal(PLAN, state), _ -> {});
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @Test
  void parityHoldsWhileTheTopicIsTrimmedAndDuplicatesOfPrunedIdsArrive() {
    ObservedCluster cluster = new ObservedCluster(PLAN);

    assertThat(checkParity(PLAN, 2, () -> cluster).divergences()).isEmpty();

    // One entry for each of the three parts, and one for the final duplicates.
    assertThat(cluster.observations).hasSize(4);
    assertThat(cluster.observations.subList(0, 2)).containsOnly(new Observation(0, 0, 0));
    Observation third = cluster.observations.get(2);
    Observation fourth = cluster.observations.get(3);
    assertThat(third.trimmedRecordCount()).isPositive().isLessThan(fourth.trimmedRecordCount());
    assertThat(third.prunedBlockCount()).isPositive().isLessThan(fourth.prunedBlockCount());
    assertThat(third.forwardedDuplicateCount()).isPositive();
    assertThat(fourth.forwardedDuplicateCount()).isPositive();
  }

  @Test
  void noDuplicateIsSentAfterAShortIdHorizon() {
    Plan plan =
        DefinitionCompiler.compile(DEFINITION.replace("id: id,", "id: id, id_horizon: 1ms,"));
    ObservedCluster cluster = new ObservedCluster(plan);

    assertThat(checkParity(plan, 2, () -> cluster).divergences()).isEmpty();

    assertThat(cluster.observations.getLast().prunedBlockCount()).isPositive();
    assertThat(cluster.observations)
        .extracting(Observation::forwardedDuplicateCount)
        .containsOnly(0L);
  }

  @Test
  void detectsIdsThatArePrunedOneBatchViewTooEarly() {
    ParityReport report =
        checkParity(
            PLAN,
            1,
            () ->
                createClusterWithEarlyBoundary(
                    view -> copyManifest(view, view.version(), LogPosition.START)));

    assertThat(report.results())
        .filteredOn(result -> result.differingCount() > 0)
        .extracting(ParityReport.PathResult::path)
        .containsExactly("merged");
    assertThat(report.divergences())
        .allSatisfy(divergence ->
            assertThat(Long.parseLong(divergence.values().get("merged")))
                .isGreaterThan(Long.parseLong(divergence.values().get("naive model"))));
  }

  @Test
  void detectsASpeedTopicThatIsTrimmedOneBatchViewTooEarly() {
    assertThatThrownBy(
            () -> checkParity(PLAN, 1, () -> createClusterWithEarlyBoundary(view -> view)))
        .isInstanceOfSatisfying(
            TandemException.class,
            error -> assertThat(error.getCode()).isEqualTo(ErrorCode.CHECK_FAILED))
        .hasMessageContaining("refused its batch view");
  }

  private static ParityReport checkParity(
      Plan plan, int cutoffCount, Supplier<EmbeddedCluster> clusterFactory) {
    return new ParityChecker(spark, plan, clusterFactory)
        .checkSample(
            RecordSample.generate(plan, 600, 1),
            new ParityChecker.Options(cutoffCount, 1, Duration.ZERO));
  }

  /**
   * Returns a cluster whose speed layer has the latest batch view as its retention boundary, and
   * not the previous one. The speed layer reads a separate lake, which is one version ahead.
   */
  private EmbeddedCluster createClusterWithEarlyBoundary(UnaryOperator<Manifest> toBoundary) {
    Lake speedLake = Project.createLocal(PLAN, directory.resolve("ahead")).lake();
    return new EmbeddedCluster(PLAN, directory.resolve("cluster"), speedLake) {
      @Override
      BatchRun.Result runBatch(SparkRuntime runtime, long asOf, boolean isFull) {
        BatchRun.Result outcome = super.runBatch(runtime, asOf, isFull);
        Manifest view = outcome.manifest();
        if (view.version() == 2) {
          speedLake.getCatalog().publish(toBoundary.apply(view));
          speedLake.getCatalog().publish(copyManifest(view, 3, view.speedPosition()));
        }
        return outcome;
      }
    };
  }

  private static Manifest copyManifest(Manifest view, long version, LogPosition speedOffsets) {
    return new Manifest(
        version,
        version - 1,
        view.deployment(),
        view.asOf(),
        view.earliestLookupTime(),
        view.startedAt(),
        view.sources(),
        speedOffsets,
        view.aggregations(),
        List.of(),
        view.correctionReasons(),
        null);
  }

  /**
   * What Kafka shows after one call of {@link EmbeddedCluster#sendRecords}.
   *
   * @param trimmedRecordCount the sum of the speed topic's log start offsets
   * @param prunedBlockCount the tombstones in the id store's changelog
   * @param forwardedDuplicateCount the events of this call that the speed layer forwarded although
   *     it had forwarded their id before
   */
  private record Observation(
      long trimmedRecordCount, long prunedBlockCount, long forwardedDuplicateCount) {}

  /** Reads the speed layer's topics after each call of {@link #sendRecords}. */
  private final class ObservedCluster extends EmbeddedCluster {
    final List<Observation> observations = new ArrayList<>();
    private final Set<String> eventOffsets = new HashSet<>();
    private final Set<String> eventIds = new HashSet<>();

    ObservedCluster(Plan plan) {
      super(plan, directory.resolve("cluster"));
    }

    @Override
    void sendRecords(Map<String, List<byte[]>> records) {
      super.sendRecords(records);
      String topic = getProject().getSpeedName();
      try (TopicAdmin topics = getKafka().createTopicAdmin()) {
        long duplicateCount = 0;
        for (ConsumerRecord<byte[], byte[]> record : readTopic(topics, topic)) {
          EventBatch batch = EventBatch.read(new ByteReader(record.value()));
          for (EventBatch.Event event : batch.events()) {
            if (event.id().length > 0
                && eventOffsets.add(batch.partition() + ":" + event.offset())
                && !eventIds.add(HexFormat.of().formatHex(event.id()))) {
              duplicateCount++;
            }
          }
        }
        observations.add(
            new Observation(
                topics.getLogStartOffsets(topic).offsets().stream()
                    .mapToLong(Long::longValue)
                    .sum(),
                readTopic(topics, topic + "-ids-changelog").stream()
                    .filter(record -> record.value() == null)
                    .count(),
                duplicateCount));
      }
    }

    private List<ConsumerRecord<byte[], byte[]>> readTopic(TopicAdmin topics, String topic) {
      List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
      LogPosition start = topics.getLogStartOffsets(topic);
      LogPosition end = topics.getLastStableOffsets(topic);
      try (KafkaConsumer<byte[], byte[]> consumer = getKafka().createConsumer()) {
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
}

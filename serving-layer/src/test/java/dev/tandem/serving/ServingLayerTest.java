package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServingLayerTest {
  private static final String DEFINITION = ServingFixture.PLAN.text();
  private ServingFixture fixture;

  @BeforeEach
  void startFixture(@TempDir Path directory) {
    fixture = new ServingFixture(directory);
  }

  @AfterEach
  void stopFixture() {
    fixture.close();
  }

  @Test
  void theRealtimeViewExcludesTheBatchViewsOffsetsAndIds() throws Exception {
    fixture.applyEvent(0, 0, "before the cutoff", "a", 1);
    fixture.applyEvent(0, 1, "after the cutoff", "a", 10);
    fixture.applyEvent(1, 0, "duplicate of a batch id", "a", 100);
    fixture.applyEvent(3, 0, "in a partition that the view never saw", "a", 1_000);
    assertThat(fixture.lookUp("a").values()).containsExactly(1_111L);

    fixture
        .project
        .lake()
        .getCatalog()
        .publish(
            fixture.writeEmptyBatchView(1, DEFINITION, List.of(1L, 0L), "duplicate of a batch id"));
    fixture.waitUntil(status -> status.batchViewVersion() == 1);
    assertThat(fixture.lookUp("a").values()).containsExactly(1_010L);

    fixture.restartLayer();
    fixture.applyEvent(0, 2, "after a restart", "a", 10_000);
    assertThat(fixture.lookUp("a").values()).containsExactly(11_010L);
    assertThat(LocalFiles.list(fixture.project.stateDirectory().resolve("serving/0"))).hasSize(1);
  }

  @Test
  void aRedeliveredOffsetCountsOnce() throws Exception {
    fixture.applyEvent(0, 0, "", "a", 1);
    fixture.applyEvent(0, 0, "", "a", 1);
    fixture.applyEvent(0, 1, "", "a", 10);
    assertThat(fixture.lookUp("a").values()).containsExactly(11L);
  }

  @Test
  void aDamagedOrMismatchedBatchViewIsNeverServed() throws Exception {
    fixture.applyEvent(0, 0, "one", "a", 1);
    Manifest damaged = fixture.writeEmptyBatchView(1, DEFINITION, List.of(1L), "one");
    Files.write(
        fixture
            .project
            .lake()
            .getLayout()
            .getFileGroupDirectory(damaged.correctionReasons())
            .resolve(damaged.eventIds().getFirst().files().getFirst().name())
            .findLocalPath()
            .orElseThrow(),
        new byte[] {StoredFormat.BATCH_VIEW_FILE.getVersion()});
    fixture.project.lake().getCatalog().publish(damaged);
    fixture.waitUntil(status -> status.refusedVersion() == 1);
    assertThat(fixture.layer.getStatus().refusalReason()).contains("damaged");
    assertThat(fixture.lookUp("a").values()).containsExactly(1L);

    fixture
        .project
        .lake()
        .getCatalog()
        .publish(fixture.writeEmptyBatchView(2, "another plan", List.of(1L)));
    fixture.waitUntil(status -> status.refusedVersion() == 2);
    assertThat(fixture.lookUp("a").values()).containsExactly(1L);
    fixture.restartLayer();
    fixture.waitUntil(status -> status.refusedVersion() == 2);
    assertThatThrownBy(() -> fixture.lookUp("a"))
        .isInstanceOfSatisfying(
            TandemException.class, e -> assertThat(e.getCode()).isEqualTo(ErrorCode.UNAVAILABLE))
        .hasMessageContaining("another definition");
  }

  @Test
  void lostRecordsAreReportedUntilABatchViewCoversThem() throws Exception {
    fixture.applyEvent(0, 0, "one", "a", 1);
    fixture.resumedAt = 3;
    fixture.applyEvent(0, 3, "four", "a", 1);
    fixture.restartLayer();
    fixture.waitUntil(status ->
        String.valueOf(status.problem()).contains("dropped offsets 1 to 2 of partition 0"));
    assertThat(fixture.lookUp("a").aggregationResults().getFirst().stale()).isTrue();
    fixture
        .project
        .lake()
        .getCatalog()
        .publish(fixture.writeEmptyBatchView(1, DEFINITION, List.of(4L)));
    fixture.waitUntil(ServerStatus::isReady);
  }

  @Test
  void anOpenTransactionStopsTheAsOfTime() throws Exception {
    fixture.applyEvent(0, 0, "one", "a", 1);
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", fixture.kafka.servers(), "transactional.id", "open"),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("t.s", 0, null, new byte[0])).get();
      long openedAt = Micros.now();
      fixture.applyEvent(1, 0, "two", "a", 1);
      await()
          .during(Duration.ofSeconds(2))
          .until(() -> fixture.lookUp("a").aggregationResults().getFirst().asOf() < openedAt);
      producer.abortTransaction();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> fixture.lookUp("a").aggregationResults().getFirst().asOf() > openedAt);
    }
  }

  @Test
  void deletedRecordsAreReportedWithoutALaterRecord() throws Exception {
    fixture.applyEvent(0, 0, "one", "a", 1);
    try (KafkaProducer<byte[], byte[]> producer = fixture.kafka.createProducer();
        TopicAdmin topics = fixture.kafka.createTopicAdmin()) {
      producer.send(new ProducerRecord<>("t.s", 0, null, new byte[0])).get();
      topics.deleteRecordsBefore("t.s", topics.getLastStableOffsets("t.s"));
    }
    fixture.waitUntil(status ->
        String.valueOf(status.problem()).contains("dropped offsets 1 to 1 of partition 0"));
    assertThat(fixture.lookUp("a").aggregationResults().getFirst().stale()).isTrue();
    fixture
        .project
        .lake()
        .getCatalog()
        .publish(fixture.writeEmptyBatchView(1, DEFINITION, List.of(2L)));
    fixture.waitUntil(ServerStatus::isReady);
  }

  @Test
  void anImportThatNoBatchViewCoversMakesValuesStale() throws Exception {
    fixture.project.lake().recordImport(ServingFixture.PLAN.getSource("s"), 1);
    fixture.applyEvent(0, 0, "one", "a", 1);
    // The limit is below the 10 s after which a value is stale without an import.
    await()
        .atMost(Duration.ofSeconds(8))
        .until(() -> fixture.lookUp("a").aggregationResults().getFirst().stale());
    assertThat(fixture.lookUp("a").aggregationResults().getFirst().asOf()).isNotNull();
  }

  @Test
  void aStoppedSpeedLayerMakesValuesStale() throws Exception {
    fixture.waitUntil(status -> String.valueOf(status.problem()).contains("not caught up"));
    assertThat(fixture.lookUp("a").aggregationResults().getFirst().stale()).isTrue();
    long before = Micros.now();
    fixture.applyEvent(0, 0, "one", "a", 1);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> fixture.lookUp("a").aggregationResults().getFirst().asOf() > before);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> fixture.lookUp("a").aggregationResults().getFirst().stale());
    assertThat(fixture.lookUp("a").values()).containsExactly(1L);
  }
}

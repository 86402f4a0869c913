package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.features.value.Micros;
import dev.tandem.kafka.wire.EventBatch;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Live values depend on Kafka alone, so they stay current while the lake is unavailable. */
class LakeOutageTest {
  @TempDir Path directory;
  private ServingFixture fixture;
  private Path importMarker;

  @BeforeEach
  void startFixture() throws Exception {
    fixture = new ServingFixture(directory);
    fixture.applyEvent(0, 0, "one", "a", 1);
    Path ingestBatchDirectory =
        fixture
            .project
            .lake()
            .getLayout()
            .getIngestBatchDirectory(ServingFixture.PLAN.getSource("s"))
            .findLocalPath()
            .orElseThrow();
    importMarker = Files.createDirectories(ingestBatchDirectory).resolve("last-import.json");
  }

  @AfterEach
  void stopFixture() {
    fixture.close();
  }

  @Test
  void valuesStayCurrentWhileLakeReadsFail() throws Exception {
    Files.createDirectory(importMarker);

    assertValuesStayCurrent(11);
  }

  /** Opening a FIFO for reading blocks until it has a writer. */
  @Test
  void valuesStayCurrentWhileLakeReadsHang() throws Exception {
    assertThat(new ProcessBuilder("mkfifo", importMarker.toString()).start().waitFor()).isZero();
    try {
      assertValuesStayCurrent(11);
    } finally {
      try (var _ = new RandomAccessFile(importMarker.toFile(), "rw")) {
        Files.delete(importMarker);
      }
    }
  }

  /** An unmounted volume looks like a lake with no batch view and no import. */
  @Test
  void theBatchViewStaysActiveWhileTheLakeDirectoryIsMissing() throws Exception {
    fixture
        .project
        .lake()
        .getCatalog()
        .publish(fixture.writeEmptyBatchView(1, ServingFixture.PLAN.text(), List.of(1L)));
    fixture.waitUntil(status -> status.batchViewVersion() == 1);
    Path lake = fixture.project.lake().root().findLocalPath().orElseThrow();
    Files.move(lake, directory.resolve("unmounted"), StandardCopyOption.ATOMIC_MOVE);

    assertValuesStayCurrent(10);
    assertThat(fixture.layer.getStatus().batchViewVersion()).isEqualTo(1);
  }

  private void assertValuesStayCurrent(long expectedTotal) throws Exception {
    fixture.applyEvent(0, 1, "two", "a", 10);
    long target = Micros.now() + 3 * Micros.SECOND;
    try (KafkaProducer<byte[], byte[]> producer = fixture.kafka.createProducer()) {
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(() -> {
            producer
                .send(
                    new ProducerRecord<>(
                        fixture.project.getSpeedName(),
                        0,
                        null,
                        EventBatch.createHeartbeat(0).toBytes()))
                .get();
            LookupResult result = fixture.lookUp("a");
            assertThat(result.aggregationResults().getFirst().asOf()).isGreaterThan(target);
            assertThat(result.aggregationResults().getFirst().stale()).isFalse();
            assertThat(result.values()).containsExactly(expectedTotal);
          });
    }
  }
}

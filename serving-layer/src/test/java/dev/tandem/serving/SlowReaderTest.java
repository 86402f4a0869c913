package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SlowReaderTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @Test
  void aStalledKeyScanBlocksNeitherACutoverNorLookups(@TempDir Path directory) throws Exception {
    try (ServingFixture fixture = new ServingFixture(directory)) {
      fixture.applyEvent(0, 0, "1", "a", 1);
      fixture.applyEvent(0, 1, "2", "a", 10);
      fixture.applyEvent(0, 2, "3", "b", 100);
      Set<ByteArrayKey> expectedKeys = new HashSet<>();
      fixture.layer.forEachKey(key -> expectedKeys.add(new ByteArrayKey(key)));
      Path stores = fixture.project.getServingStateDirectory().resolve("0");
      CompletableFuture<Void> started = new CompletableFuture<>();
      CompletableFuture<Void> resumed = new CompletableFuture<>();
      Set<ByteArrayKey> scannedKeys = new HashSet<>();
      CompletableFuture<Void> scan =
          CompletableFuture.runAsync(
              () ->
                  fixture.layer.forEachKey(key -> {
                    started.complete(null);
                    resumed.join();
                    scannedKeys.add(new ByteArrayKey(key));
                  }),
              Thread.ofPlatform()::start);
      try {
        assertThat(started).succeedsWithin(TIMEOUT);
        fixture
            .project
            .lake()
            .getCatalog()
            .publish(fixture.writeEmptyBatchView(1, ServingFixture.PLAN.text(), List.of(1L)));
        await().atMost(TIMEOUT).until(() -> fixture.layer.getStatus().batchViewVersion() == 1);
        assertThat(fixture.lookUp("a").values()).containsExactly(10L);
        assertThat(LocalFiles.list(stores)).as("the scanned store stays open").hasSize(2);
      } finally {
        resumed.complete(null);
      }
      assertThat(scan).succeedsWithin(TIMEOUT);
      assertThat(scannedKeys).hasSize(3).isEqualTo(expectedKeys);
      await().atMost(TIMEOUT).until(() -> LocalFiles.list(stores).size() == 1);
    }
  }
}

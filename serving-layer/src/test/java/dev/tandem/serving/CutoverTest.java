package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests {@link BatchViewManager} and {@link OffsetAligner} under concurrent events and lookups. */
class CutoverTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final int CUTOVER_COUNT = 4;
  private static final int MAX_EVENTS = 100_000;

  private final AtomicLong sentCount = new AtomicLong();
  private final AtomicBoolean isStopping = new AtomicBoolean();

  @Test
  void noEventDisappearsOrCountsTwiceDuringCutovers(@TempDir Path directory) throws Exception {
    try (ServingFixture fixture = new ServingFixture(directory);
        ExecutorService executor = Executors.newFixedThreadPool(2)) {
      fixture.applyEvent(0, sentCount.getAndIncrement(), "", "a", 1);
      Future<?> sender = executor.submit(() -> sendEvents(fixture));
      Future<?> reader = executor.submit(() -> assertTotalsAreMonotonic(fixture));
      try {
        for (int version = 1; version <= CUTOVER_COUNT; version++) {
          long cutoffOffset = sentCount.get();
          await().atMost(TIMEOUT).until(() -> sentCount.get() > cutoffOffset + 20);
          fixture
              .project
              .lake()
              .getCatalog()
              .publish(fixture.writeBatchViewWithEvents(version, "a", cutoffOffset));
          long expectedVersion = version;
          fixture.waitUntil(status -> status.batchViewVersion() == expectedVersion);
        }
      } finally {
        isStopping.set(true);
      }
      sender.get();
      reader.get();

      fixture.waitUntil(status -> status.isVisible("s", Map.of(0, sentCount.get())));
      assertThat(fixture.lookUp("a").values()).containsExactly(sentCount.get());
    }
  }

  private Void sendEvents(ServingFixture fixture) throws Exception {
    try (KafkaProducer<byte[], byte[]> producer = fixture.kafka.createProducer()) {
      while (!isStopping.get() && sentCount.get() < MAX_EVENTS) {
        fixture.sendEvent(producer, 0, sentCount.getAndIncrement(), "", "a", 1);
      }
    }
    return null;
  }

  /**
   * Each event adds 1, so a lost event lowers the total, and a duplicate exceeds the sent count.
   */
  private void assertTotalsAreMonotonic(ServingFixture fixture) {
    long previousTotal = 1;
    while (!isStopping.get()) {
      long total = (Long) fixture.lookUp("a").values()[0];
      assertThat(total).isBetween(previousTotal, sentCount.get());
      previousTotal = total;
      // Leaves the CPU to the broker and the server.
      LockSupport.parkNanos(50_000);
    }
  }
}

package dev.tandem.storage.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.ProcessLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaseTest {
  private static final Duration LEASE_DURATION = Duration.ofSeconds(4);

  @TempDir Path directory;

  private Location getLockDirectory() {
    return HadoopLocations.parse("file://" + directory + "/lock", Map.of());
  }

  @Test
  void heartbeatsExtendLeaseBeyondItsDuration() {
    AtomicBoolean waited = new AtomicBoolean();
    CompletableFuture<ProcessLock> second;
    try (ProcessLock _ = Lease.acquire(getLockDirectory(), LEASE_DURATION, () -> {})) {
      second =
          CompletableFuture.supplyAsync(
              () -> Lease.acquire(getLockDirectory(), LEASE_DURATION, () -> waited.set(true)));
      await()
          .during(LEASE_DURATION.plusSeconds(1))
          .atMost(Duration.ofMinutes(1))
          .until(() -> waited.get() && !second.isDone());
    }
    second.join().close();
    assertThat(getLockDirectory().list())
        .extracting(Location::getName)
        .allMatch(name -> name.startsWith("2"));
  }

  /** A local file system on which the heartbeat thread hits an error. */
  public static final class FailingFileSystem extends RawLocalFileSystem {
    @Override
    public boolean delete(org.apache.hadoop.fs.Path path, boolean recursive) throws IOException {
      if (Thread.currentThread().getName().equals("lake-lease")) {
        throw new OutOfMemoryError("injected");
      }
      return super.delete(path, recursive);
    }
  }

  @Test
  void anErrorInTheHeartbeatReachesTheUncaughtExceptionHandler() {
    Location location =
        HadoopLocations.parse(
            "file://" + directory + "/lock",
            Map.of(
                "fs.file.impl",
                FailingFileSystem.class.getName(),
                "fs.file.impl.disable.cache",
                "true"));
    CompletableFuture<Throwable> uncaught = new CompletableFuture<>();
    Thread.UncaughtExceptionHandler previousHandler = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((_, cause) -> uncaught.complete(cause));
    try (ProcessLock _ = Lease.acquire(location, LEASE_DURATION, () -> {})) {
      assertThat(uncaught)
          .succeedsWithin(Duration.ofSeconds(20))
          .isInstanceOf(OutOfMemoryError.class);
    } finally {
      Thread.setDefaultUncaughtExceptionHandler(previousHandler);
    }
  }

  @Test
  void leaseExpiresWithoutHeartbeats() {
    assertThat(Lease.createMarker(getLockDirectory(), "7")).isTrue();
    assertThat(Lease.createMarker(getLockDirectory(), "7")).isFalse();
    long start = System.nanoTime();
    try (ProcessLock _ = Lease.acquire(getLockDirectory(), LEASE_DURATION, () -> {})) {
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(LEASE_DURATION);
      assertThat(getLockDirectory().resolve("8").exists()).isTrue();
    }
  }

  @Test
  void holderStopsWritingWhenRenewalFails() throws IOException {
    ProcessLock lease = Lease.acquire(getLockDirectory(), LEASE_DURATION, () -> {});
    Path lockDirectory = directory.resolve("lock");
    await()
        .ignoreExceptions()
        .until(() -> {
          LocalFiles.delete(lockDirectory);
          return Files.isRegularFile(Files.createFile(lockDirectory));
        });
    Location file = HadoopLocations.parse("file://" + directory + "/manifest", Map.of());
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() ->
            assertThatThrownBy(() -> file.replace(out -> out.write(1)))
                .hasMessageContaining("could not renew"));
    Files.delete(lockDirectory);
    lease.close();
  }
}

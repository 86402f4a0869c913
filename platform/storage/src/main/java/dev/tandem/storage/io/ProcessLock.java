package dev.tandem.storage.io;

import dev.tandem.features.concurrent.Polling;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** A held lock, which excludes other holders until it is closed or its process exits. */
public interface ProcessLock extends AutoCloseable {
  /**
   * Locks the local file {@code path} without blocking, and creates it if it is missing.
   *
   * @return empty if this or another process holds the lock
   */
  static Optional<ProcessLock> tryAcquire(Path path) {
    return LocalFileLock.tryAcquire(path);
  }

  /**
   * Repeats {@code attempt} until it returns a lock.
   *
   * @param onWait called once if the first attempt fails
   */
  static ProcessLock acquire(Supplier<Optional<ProcessLock>> attempt, Runnable onWait) {
    Optional<ProcessLock> lock = attempt.get();
    if (lock.isEmpty()) {
      onWait.run();
    }
    while (lock.isEmpty()) {
      Polling.sleep(Duration.ofMillis(100));
      lock = attempt.get();
    }
    return lock.get();
  }

  /** Releases the lock. */
  @Override
  void close();
}

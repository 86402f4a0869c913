package dev.tandem.storage.io;

/** Provides mutual exclusion between processes. Implementations are thread-safe. */
public interface LockProvider {
  /**
   * Blocks until the caller holds the lock at {@code location}. Locks are not reentrant.
   *
   * @param onWait called once, on this thread, if the lock is not free at the first attempt
   * @return the lock, which the caller closes
   */
  ProcessLock acquire(Location location, Runnable onWait);
}

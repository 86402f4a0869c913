package dev.tandem.storage.hadoop;

import dev.tandem.features.annotation.Internal;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.LockProvider;
import dev.tandem.storage.io.ProcessLock;

/**
 * Provides {@link Lease}s, for locations on a Hadoop file system. While one is held, {@link
 * HadoopFileIO} fences this process's writes under the parent directory of the lock.
 */
@Internal
public enum LeaseLockProvider implements LockProvider {
  INSTANCE;

  @Override
  public ProcessLock acquire(Location location, Runnable onWait) {
    return Lease.acquire(location, Lease.DEFAULT_DURATION, onWait);
  }
}

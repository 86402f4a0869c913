package dev.tandem.storage.io;

import dev.tandem.features.annotation.Internal;
import java.nio.file.Path;

/** Provides operating system file locks, for locations on this machine. */
@Internal
public enum LocalLockProvider implements LockProvider {
  INSTANCE;

  @Override
  public ProcessLock acquire(Location location, Runnable onWait) {
    Path file = location.findLocalPath().orElseThrow();
    return ProcessLock.acquire(() -> ProcessLock.tryAcquire(file), onWait);
  }
}

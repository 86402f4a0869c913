package dev.tandem.storage.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** An exclusive operating system lock on a file. */
record LocalFileLock(Path file, FileChannel channel) implements ProcessLock {
  /**
   * Closing any channel on a file releases the process's lock on it, so a locked file is not opened
   * again.
   */
  private static final Set<Path> LOCKED_FILES = ConcurrentHashMap.newKeySet();

  static Optional<ProcessLock> tryAcquire(Path path) {
    Path file = path.toAbsolutePath().normalize();
    LocalFiles.createDirectories(requireNonNull(file.getParent()));
    if (!LOCKED_FILES.add(file)) {
      return Optional.empty();
    }
    try {
      LocalFileLock lock =
          new LocalFileLock(
              file, FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE));
      if (lock.channel.tryLock() != null) {
        return Optional.of(lock);
      }
      lock.close();
      return Optional.empty();
    } catch (IOException e) {
      LOCKED_FILES.remove(file);
      throw new UncheckedIOException("Cannot lock " + file, e);
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      LOCKED_FILES.remove(file);
    }
  }
}

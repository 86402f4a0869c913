package dev.tandem.storage.io;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * An exclusively locked state directory. The directories are numbered from 0, so that several
 * processes of one role can share a machine and each reuses earlier state.
 */
public record StateDirectoryLock(Path directory, ProcessLock lock) implements AutoCloseable {
  /**
   * Locks the lowest-numbered free directory in {@code parentDirectory}. The directory itself need
   * not exist. The caller closes the lock.
   */
  public static StateDirectoryLock acquire(Path parentDirectory) {
    for (int index = 0; ; index++) {
      Path directory = parentDirectory.resolve(String.valueOf(index));
      Optional<ProcessLock> lock = tryLock(directory);
      if (lock.isPresent()) {
        return new StateDirectoryLock(directory, lock.get());
      }
    }
  }

  /**
   * Deletes the entries whose name {@code isRetained} rejects, in this directory and in each
   * sibling that no process has locked.
   */
  public void retainOnly(Predicate<String> isRetained) {
    deleteOtherEntries(directory, isRetained);
    for (Path sibling : LocalFiles.list(requireNonNull(directory.getParent()))) {
      if (Files.isDirectory(sibling)
          && !LocalFiles.list(sibling).stream()
              .allMatch(entry -> isRetained.test(getFileName(entry)))) {
        tryLock(sibling)
            .ifPresent(siblingLock -> {
              try (siblingLock) {
                deleteOtherEntries(sibling, isRetained);
              }
            });
      }
    }
  }

  @Override
  public void close() {
    lock.close();
  }

  private static void deleteOtherEntries(Path directory, Predicate<String> isRetained) {
    LocalFiles.list(directory).stream()
        .filter(entry -> !isRetained.test(getFileName(entry)))
        .forEach(LocalFiles::delete);
  }

  private static Optional<ProcessLock> tryLock(Path directory) {
    return ProcessLock.tryAcquire(directory.resolveSibling(getFileName(directory) + ".lock"));
  }

  private static String getFileName(Path path) {
    return String.valueOf(path.getFileName());
  }
}

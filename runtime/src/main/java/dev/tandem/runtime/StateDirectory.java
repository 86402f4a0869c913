package dev.tandem.runtime;

import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.StateDirectoryLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Creates the state directory, and restricts the records in it to their owner. */
final class StateDirectory {
  static final String DEFAULT_NAME = ".tandem";

  /** The subdirectories that can hold records, other than the embedded broker's. */
  private static final List<String> DATA_DIRECTORIES =
      List.of("demo", "environments", "lake", "logs", "parity", "scratch", "serving", "speed");

  private static final Set<String> OTHER_ENTRIES =
      Set.of(".gitignore", "demo.lock", "kafka", "kafka.json", "kafka.lock", "server.json");

  private StateDirectory() {}

  /**
   * Creates {@code stateDirectory} if it is missing, and sets its mode to 0700. If it holds other
   * files, as /tmp does, or belongs to another user, as a mounted volume can, it keeps its mode and
   * the data directories in it get 0700.
   */
  static void prepare(Path stateDirectory) {
    LocalFiles.createDirectories(stateDirectory);
    if (!isDedicated(stateDirectory) || !LocalFiles.restrictToOwner(stateDirectory)) {
      DATA_DIRECTORIES.forEach(name ->
          LocalFiles.restrictToOwner(LocalFiles.createDirectories(stateDirectory.resolve(name))));
      LocalFiles.restrictToOwner(stateDirectory.resolve("kafka"));
    }
    Path ignore = stateDirectory.resolve(".gitignore");
    if (!Files.exists(ignore)) {
      LocalFiles.replace(ignore, file -> Files.writeString(file, "*\n"));
    }
  }

  /**
   * Deletes the speed and serving layers' local state whose name {@code isRetained} rejects. State
   * that a running process has locked is not touched.
   */
  static void retainLayerState(Project project, Predicate<String> isRetained) {
    for (Path directory :
        List.of(project.getSpeedStateDirectory(), project.getServingStateDirectory())) {
      try (StateDirectoryLock lock = StateDirectoryLock.acquire(directory)) {
        lock.retainOnly(isRetained);
      }
    }
  }

  private static boolean isDedicated(Path stateDirectory) {
    return stateDirectory.endsWith(DEFAULT_NAME)
        || (!LocalFiles.getRealPath(stateDirectory)
                .equals(LocalFiles.getRealPath(Path.of(System.getProperty("java.io.tmpdir"))))
            && LocalFiles.list(stateDirectory).stream()
                .map(entry -> String.valueOf(entry.getFileName()))
                .allMatch(name -> DATA_DIRECTORIES.contains(name) || OTHER_ENTRIES.contains(name)));
  }
}

package dev.tandem.integration.fault;

import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * The steps of a batch run, each identified by the file that it creates in the lake. The constants'
 * names are part of the fault kinds' names.
 */
enum PublishingStep {
  LOAD_NOTED("loads/entries/pending/\\d+\\.json"),
  RAW_WRITTEN("raw/entries/(?!.*_delta_log/).*\\.parquet"),
  RAW_COMMITTED("raw/entries/_delta_log/\\d+\\.json"),
  EVENTS_WRITTEN("events/entries/(?!.*_delta_log/).*\\.parquet"),
  EVENTS_COMMITTED("events/entries/[^/]+/_delta_log/\\d+\\.json"),
  VIEW_WRITTEN("views/[^/]+/.+"),
  MANIFEST_DRAFTED("manifests/.*\\.draft"),
  MANIFEST_MOVED("manifests/\\d+\\.json");

  private final Pattern file;

  PublishingStep(String file) {
    this.file = Pattern.compile(file);
  }

  String getLabel() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Starts a batch job, and returns it as soon as this step's file appears. */
  RestartableProcess runBatchToStep(DistributedSystem cluster) {
    Path lake = cluster.getProject().lake().root().findLocalPath().orElseThrow();
    try (WatchService watcher = lake.getFileSystem().newWatchService()) {
      watchRecursively(watcher, lake);
      RestartableProcess job = cluster.launchBatch("batch");
      Instant deadline = Instant.now().plus(SystemUnderTest.TIMEOUT);
      while (Instant.now().isBefore(deadline)) {
        WatchKey key = watcher.poll(1, TimeUnit.SECONDS);
        if (key == null && !job.isAlive()) {
          break;
        }
        if (key != null
            && listCreatedPaths(watcher, key).stream().anyMatch(path -> isStepFile(lake, path))) {
          return job;
        }
      }
      throw new AssertionError("The batch job never reached " + this + ":\n" + job.getOutput());
    } catch (IOException | InterruptedException e) {
      throw new AssertionError("Cannot watch " + lake, e);
    }
  }

  private boolean isStepFile(Path lake, Path path) {
    return file.matcher(lake.relativize(path).toString()).matches();
  }

  private static List<Path> listCreatedPaths(WatchService watcher, WatchKey key)
      throws IOException {
    List<Path> created = new ArrayList<>();
    for (WatchEvent<?> event : key.pollEvents()) {
      if (event.context() instanceof Path name) {
        created.addAll(watchRecursively(watcher, ((Path) key.watchable()).resolve(name)));
      }
    }
    key.reset();
    return created;
  }

  /**
   * Watches the directories under {@code path}, and returns their entries, which may predate the
   * watch.
   */
  private static List<Path> watchRecursively(WatchService watcher, Path path) throws IOException {
    List<Path> found = new ArrayList<>(List.of(path));
    if (Files.isDirectory(path)) {
      try {
        path.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
      } catch (NoSuchFileException _) {
        return found;
      }
      for (Path entry : LocalFiles.list(path)) {
        found.addAll(watchRecursively(watcher, entry));
      }
    }
    return found;
  }
}

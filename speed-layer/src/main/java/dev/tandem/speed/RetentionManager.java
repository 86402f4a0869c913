package dev.tandem.speed;

import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Advances the {@link RetentionBoundary} as batch views are published, and trims the speed topic to
 * it. Each {@link DeduplicationProcessor} reads the boundary from here, prunes its own ids, and
 * reports back. One thread calls {@link #advanceBoundary}; the other methods are thread-safe.
 */
final class RetentionManager {
  private final Project project;
  private final TopicAdmin topics;

  /** For each speed partition, the version of the boundary to which its ids are pruned. */
  private final Map<Integer, Long> prunedVersions = new ConcurrentHashMap<>();

  private volatile RetentionBoundary boundary;
  private volatile long lastSeenVersion;
  private volatile long trimmedVersion;

  RetentionManager(Project project, TopicAdmin topics) {
    this.project = project;
    this.topics = topics;
    this.boundary = RetentionBoundary.readFromLake(project).orElse(RetentionBoundary.NONE);
  }

  RetentionBoundary getBoundary() {
    return boundary;
  }

  /** Reads the boundary if a batch view was published, and trims the speed topic to it. */
  void advanceBoundary() {
    long latestVersion = project.lake().getCatalog().getLatestVersion();
    if (latestVersion != lastSeenVersion) {
      RetentionBoundary.readFromLake(project).ifPresent(next -> boundary = next);
      lastSeenVersion = latestVersion;
    }
    if (trimmedVersion < boundary.version()) {
      topics.deleteRecordsBefore(project.getSpeedName(), boundary.speedOffsets());
      trimmedVersion = boundary.version();
    }
  }

  /** Records that {@code partition} has no id left that the boundary {@code version} covers. */
  void onIdsPruned(int partition, long version) {
    prunedVersions.put(partition, version);
  }

  /** See {@link SpeedLayer#isRetentionApplied}. */
  boolean isApplied(int partitionCount) {
    if (lastSeenVersion != project.lake().getCatalog().getLatestVersion()) {
      return false;
    }
    long version = boundary.version();
    return version == 0
        || (trimmedVersion >= version
            && prunedVersions.values().stream().filter(pruned -> pruned >= version).count()
                == partitionCount);
  }
}

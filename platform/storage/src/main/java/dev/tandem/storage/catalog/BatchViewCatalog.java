package dev.tandem.storage.catalog;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.Location;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The published batch views of a lake: one write-once {@link Manifest} for each version, of which
 * the highest is active. Every call reads the storage. Readers need no lock and may call from any
 * thread; {@link #publish} and {@link #rollBack} require {@link Lake#acquireLock}.
 */
public final class BatchViewCatalog {
  private final LakeLayout layout;

  BatchViewCatalog(LakeLayout layout) {
    this.layout = layout;
  }

  /** Returns the version of the newest batch view, or 0 before the first is published. */
  public long getLatestVersion() {
    List<Long> versions = listVersions();
    return versions.isEmpty() ? 0 : versions.getLast();
  }

  /**
   * Returns the newest batch view, or empty before the first is published.
   *
   * @throws TandemException if its manifest cannot be read
   */
  public Optional<Manifest> findLatest() {
    while (true) {
      long version = getLatestVersion();
      Optional<Manifest> latest = findManifest(version);
      if (latest.isPresent() || version == 0) {
        return latest;
      }
      // Later runs can remove a manifest between the listing and the read.
      if (version == getLatestVersion()) {
        throw new TandemException(
            ErrorCode.DATA_CORRUPTED,
            getManifestFile(version)
                + " is listed, but cannot be opened. Restore it from a backup.");
      }
    }
  }

  /**
   * Returns the newest batch view whose manifest is intact, which running layers keep using while a
   * later one is damaged. Returns empty only before the first batch view is published.
   *
   * @throws TandemException if no manifest can be read
   */
  public Optional<Manifest> findLatestIntact() {
    return findIntactBefore(Long.MAX_VALUE).or(this::findLatest);
  }

  /** Returns the newest batch view before {@code version} whose manifest is intact, if any. */
  public Optional<Manifest> findIntactBefore(long version) {
    return listVersions().reversed().stream()
        .filter(earlier -> earlier < version)
        .flatMap(earlier -> findIntact(earlier).stream())
        .findFirst();
  }

  /** Returns the batch view that {@code manifest} follows, if it still exists and is intact. */
  public Optional<Manifest> findPrevious(Manifest manifest) {
    return findIntact(manifest.previousVersion());
  }

  /** Returns whether the newest manifest exists and is damaged. */
  public boolean isLatestDamaged() {
    long version = getLatestVersion();
    return version > 0 && findIntact(version).isEmpty();
  }

  /**
   * Returns the manifest of {@code version}, or empty if it was deleted or never published.
   *
   * @throws JsonDocuments.DamagedException if it is damaged
   */
  public Optional<Manifest> findManifest(long version) {
    try {
      return JsonDocuments.find(getManifestFile(version), Manifest.class);
    } catch (JsonDocuments.DamagedException e) {
      throw e.withAlternative(
          "run 'tandem batch --full' to publish a new batch view from tandem.yaml");
    }
  }

  /**
   * Atomically makes {@code manifest} the active batch view, and then deletes all batch views but
   * it and the one that it follows.
   *
   * @throws TandemException if its version is already published, or the lake's lock is lost
   */
  public void publish(Manifest manifest) {
    JsonDocuments.create(getManifestFile(manifest.version()), manifest);
    deleteExpired(manifest);
  }

  /**
   * Publishes the batch view before the latest again, with its definition, under a new version.
   *
   * @return the new manifest
   * @throws TandemException if no earlier batch view is retained, or one of its files is damaged
   */
  public Manifest rollBack() {
    Manifest latest =
        findLatest()
            .orElseThrow(() ->
                new TandemException(
                    ErrorCode.FAILED_PRECONDITION,
                    "No batch view is published, so there is nothing to roll back."));
    Manifest previous =
        findManifest(latest.previousVersion())
            .filter(_ -> !latest.isRollback())
            .orElseThrow(() ->
                new TandemException(
                    ErrorCode.FAILED_PRECONDITION,
                    "No batch view before version "
                        + latest.version()
                        + " is retained: the lake keeps one earlier batch view, and none across a"
                        + " rollback or 'tandem forget'. Fix the data and run 'tandem batch', or"
                        + " restore the earlier definition and run 'tandem apply'."));
    for (Manifest.FileGroup fileGroup : previous.listFileGroups()) {
      fileGroup.files().forEach(file -> file.verify(layout.getFileGroupDirectory(fileGroup)));
    }
    Manifest restored = previous.restoreOver(latest, getLatestVersion() + 1);
    publish(restored);
    return restored;
  }

  private void deleteExpired(Manifest active) {
    Set<String> retainedDirectories =
        Stream.concat(Stream.of(active), findPrevious(active).stream())
            .flatMap(manifest -> manifest.listFileGroups().stream())
            .map(Manifest.FileGroup::directory)
            .collect(Collectors.toSet());
    listVersions().stream()
        .filter(version -> version < active.version() && version != active.previousVersion())
        .forEach(version -> getManifestFile(version).delete());
    layout.getBatchViewRoot().list().stream()
        .filter(directory -> !retainedDirectories.contains(directory.getName()))
        .forEach(Location::delete);
  }

  private Optional<Manifest> findIntact(long version) {
    try {
      return findManifest(version);
    } catch (JsonDocuments.DamagedException _) {
      return Optional.empty();
    }
  }

  private List<Long> listVersions() {
    return JsonDocuments.listSequenceNumbers(layout.getManifestDirectory());
  }

  private Location getManifestFile(long version) {
    return JsonDocuments.getSequenceFile(layout.getManifestDirectory(), version);
  }
}

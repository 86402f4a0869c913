package dev.tandem.storage.document;

import dev.tandem.storage.io.Location;
import java.util.List;
import java.util.Optional;

/**
 * A document that changes without any file being overwritten. Each write creates the next numbered
 * file in the directory {@code name}, and the highest number is current. Revision 0 is {@code
 * name.json}, the single file that the first release wrote.
 *
 * <p>Writers hold the lake's lock. Readers need none.
 *
 * @param parent the directory that contains {@code name}
 */
public record VersionedDocument<T extends Record>(Location parent, String name, Class<T> type) {
  /** Returns the current revision, or empty if none has been written. */
  public Optional<T> find() {
    long revision = findLatestRevision();
    while (true) {
      Optional<T> document = JsonDocuments.find(locateRevision(revision), type);
      if (document.isPresent()) {
        return document;
      }
      // Later writes can delete a revision between the listing and the read.
      long latest = findLatestRevision();
      if (latest == revision) {
        return Optional.empty();
      }
      revision = latest;
    }
  }

  /**
   * Commits {@code document} as the next revision, and deletes all but the last two.
   *
   * @throws dev.tandem.features.error.TandemException if another writer has created that revision
   */
  public void write(T document) {
    List<Long> revisions = JsonDocuments.listSequenceNumbers(parent.resolve(name));
    long previous = revisions.isEmpty() ? 0 : revisions.getLast();
    JsonDocuments.create(locateRevision(previous + 1), document);
    // A listing that overlaps this write may miss the new file, so the previous one stays.
    if (previous > 0) {
      locateRevision(0).delete();
    }
    revisions.stream()
        .filter(revision -> revision < previous)
        .forEach(revision -> locateRevision(revision).delete());
  }

  /** Returns whether {@code entry}, a child of {@link #parent}, stores this document. */
  public boolean isStoredIn(Location entry) {
    return entry.equals(parent.resolve(name)) || entry.equals(locateRevision(0));
  }

  private long findLatestRevision() {
    List<Long> revisions = JsonDocuments.listSequenceNumbers(parent.resolve(name));
    return revisions.isEmpty() ? 0 : revisions.getLast();
  }

  private Location locateRevision(long revision) {
    return revision == 0
        ? parent.resolve(name + ".json")
        : JsonDocuments.getSequenceFile(parent.resolve(name), revision);
  }
}

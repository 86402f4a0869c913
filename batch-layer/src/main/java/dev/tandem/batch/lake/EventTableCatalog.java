package dev.tandem.batch.lake;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.document.VersionedDocument;
import dev.tandem.storage.io.Location;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records which directory holds the current event table of each source. */
@Internal
public final class EventTableCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(EventTableCatalog.class);

  /**
   * The pointer to a source's current event table.
   *
   * @param fingerprint the fingerprint of the source for which it was built
   * @param erasures the raw table's erasure revision from which it was built
   * @param unreported what the table has gained since a batch run last reported its counts
   */
  @StoredDocument(StoredFormat.EVENT_TABLE)
  record Pointer(
      @JsonProperty("fingerprint") String fingerprint,
      @JsonProperty("erasures") int erasures,
      @JsonProperty("folder") String directory,
      @JsonProperty("unreported") EventCounts unreported,
      @JsonProperty("decoderVersion") int decoderVersion) {}

  private EventTableCatalog() {}

  /**
   * Returns the pointer; empty if there is none, or the source, decoder or erasures have changed.
   */
  static Optional<Pointer> findCurrent(Lake lake, Source source) {
    return getPointerDocument(lake, source)
        .find()
        .filter(current ->
            current.fingerprint().equals(source.computeFingerprint())
                && current.decoderVersion() == RawRow.DECODER_VERSION
                && current.erasures() == RawTablePurgeJob.readProgress(lake, source).revision());
  }

  static DeltaTableLog openLog(Lake lake, Source source, String directory) {
    return new DeltaTableLog(
        lake.getLayout().getEventTableRoot(source).resolve(directory),
        EventTableWriter.SCHEMA,
        false);
  }

  /**
   * Returns the head of the shared table if it is valid for {@code source}, and otherwise {@link
   * DeltaTableLog.Head#NONE}. It needs no lock.
   */
  public static DeltaTableLog.Head findReusableHead(Lake lake, Source source) {
    Pointer current =
        RawTablePurgeJob.findPendingErasures(lake, source).createFilter(source).isEmpty()
            ? findCurrent(lake, source).orElse(null)
            : null;
    try {
      return current == null
          ? DeltaTableLog.Head.NONE
          : openLog(lake, source, current.directory()).readHead();
    } catch (RuntimeException e) {
      // A writer may be deleting this table. The raw table has the same records.
      LOG.warn("Cannot read the event table of {}", source.name(), e);
      return DeltaTableLog.Head.NONE;
    }
  }

  /** Makes {@code tableLog} the current event table of the source of {@code raw}. */
  static void setCurrent(RawTable raw, DeltaTableLog tableLog, EventCounts unreported) {
    Lake lake = raw.getProject().lake();
    getPointerDocument(lake, raw.getSource())
        .write(
            new Pointer(
                raw.getSource().computeFingerprint(),
                RawTablePurgeJob.readProgress(lake, raw.getSource()).revision(),
                tableLog.directory().getName(),
                unreported,
                RawRow.DECODER_VERSION));
  }

  /** Deletes the event tables of {@code source}, except the one in {@code currentDirectory}. */
  static void deleteObsoleteTables(Lake lake, Source source, Location currentDirectory) {
    lake.getLayout().getEventTableRoot(source).list().stream()
        .filter(other ->
            !other.equals(currentDirectory) && !getPointerDocument(lake, source).isStoredIn(other))
        .forEach(Location::delete);
  }

  private static VersionedDocument<Pointer> getPointerDocument(Lake lake, Source source) {
    return new VersionedDocument<>(
        lake.getLayout().getEventTableRoot(source), "current", Pointer.class);
  }
}

package dev.tandem.storage.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.document.VersionedDocument;
import dev.tandem.storage.hadoop.LeaseLockProvider;
import dev.tandem.storage.io.LocalLockProvider;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.LockProvider;
import dev.tandem.storage.io.ProcessLock;
import dev.tandem.storage.report.QuarantineSummary;
import dev.tandem.storage.report.RunReportStore;
import dev.tandem.storage.report.SavedReport;
import java.util.List;

/**
 * The directory tree that holds a project's raw tables, event tables and batch views, and the entry
 * point to their metadata. It is immutable and caches nothing. Readers need no lock; a writer holds
 * {@link #acquireLock}.
 *
 * @param lockProvider provides the lock that excludes other writers
 */
public record Lake(Location root, LockProvider lockProvider) {
  /** The name of the raw table of logged lookups. It is not a valid source name. */
  public static final String LOGGED_LOOKUPS_TABLE = "_served";

  @StoredDocument(StoredFormat.LAST_IMPORT)
  record LastImport(@JsonProperty("load") long ingestBatchNumber) {}

  /** Uses an operating system file lock if {@code root} is local, and a lease otherwise. */
  public Lake(Location root) {
    this(
        root,
        root.findLocalPath().isPresent() ? LocalLockProvider.INSTANCE : LeaseLockProvider.INSTANCE);
  }

  /** Returns the locations of the lake's tables and directories. */
  public LakeLayout getLayout() {
    return new LakeLayout(root);
  }

  /** Returns the catalog of the published batch views. */
  public BatchViewCatalog getCatalog() {
    return new BatchViewCatalog(getLayout());
  }

  /**
   * Blocks until no other run writes to the lake, and returns the lock, which the caller closes.
   *
   * @param onWait called once if another run holds the lock
   */
  public ProcessLock acquireLock(Runnable onWait) {
    return lockProvider.acquire(getLayout().getLockPath(), onWait);
  }

  /** Returns the names of the sources that have ever had an ingest batch. */
  public List<String> listSourceNames() {
    return getLayout().getIngestBatchRoot().list().stream()
        .map(Location::getName)
        .filter(name -> !name.equals(LOGGED_LOOKUPS_TABLE))
        .toList();
  }

  /** Returns the number of the last ingest batch of {@code source} that was an import, or 0. */
  public long readLastImport(Source source) {
    return getLastImportDocument(source).find().map(LastImport::ingestBatchNumber).orElse(0L);
  }

  /**
   * Records that {@code ingestBatchNumber} is an import, so that servers can report that their
   * values lack it until a batch view covers it.
   */
  public void recordImport(Source source, long ingestBatchNumber) {
    getLastImportDocument(source).write(new LastImport(ingestBatchNumber));
  }

  /** Returns the store of the reports of batch runs. */
  public RunReportStore runReports() {
    return new RunReportStore(getLayout().getRunReportDirectory());
  }

  /**
   * Returns the summary of the rejected records in the event table {@code table} of {@code source}.
   * It is stored in the table's directory, so it is deleted with the table.
   */
  public VersionedDocument<QuarantineSummary> getQuarantineDocument(Source source, String table) {
    return new VersionedDocument<>(
        getLayout().getEventTableRoot(source).resolve(table),
        "_quarantine",
        QuarantineSummary.class);
  }

  /** Reads the tombstones of all erased entities. */
  public ErasureTombstones readTombstones() {
    Location directory = getLayout().getTombstoneDirectory();
    return new ErasureTombstones(
        JsonDocuments.listSequenceNumbers(directory).stream()
            .map(number ->
                JsonDocuments.read(
                    JsonDocuments.getSequenceFile(directory, number),
                    ErasureTombstones.Tombstone.class))
            .toList());
  }

  /** Appends {@code tombstone}. The caller holds the lock. */
  public void addTombstone(ErasureTombstones.Tombstone tombstone) {
    Location directory = getLayout().getTombstoneDirectory();
    JsonDocuments.create(
        JsonDocuments.getSequenceFile(
            directory, JsonDocuments.listSequenceNumbers(directory).size() + 1L),
        tombstone);
  }

  /** Deletes the logged lookups and the parity report, which contain keys and feature values. */
  public void deleteSamples() {
    getLayout().getReportFile(SavedReport.Kind.PARITY).delete();
    getLayout().getIngestBatchRoot().resolve(LOGGED_LOOKUPS_TABLE).delete();
    getLayout().getRawTable(LOGGED_LOOKUPS_TABLE).delete();
  }

  private VersionedDocument<LastImport> getLastImportDocument(Source source) {
    return new VersionedDocument<>(
        getLayout().getIngestBatchDirectory(source), "last-import", LastImport.class);
  }
}

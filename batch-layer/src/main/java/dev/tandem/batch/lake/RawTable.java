package dev.tandem.batch.lake;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.batch.internal.table.TableCompactor;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.VersionedDocument;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * An append-only Delta table of one source's records as they were received, duplicates included.
 * Each {@link IngestBatch} is recorded as pending before its Delta commit and confirmed after it,
 * so it is in the table once or not at all.
 *
 * <p>The caller holds the lake's lock; {@link LakeSnapshot} returns a read-only table that needs
 * none. Not thread-safe.
 */
public sealed class RawTable permits RawTableSnapshot {
  private final SparkRuntime sparkRuntime;
  private final Project project;
  private final Lake lake;
  private final Source source;
  final List<IngestBatch> ingestBatches;
  private boolean isLimited;

  /** Creates a table of the given ingest batches, without access to the lake. */
  RawTable(
      SparkRuntime sparkRuntime, Project project, Source source, List<IngestBatch> ingestBatches) {
    this.sparkRuntime = sparkRuntime;
    this.project = project;
    this.lake = project.lake();
    this.source = source;
    this.ingestBatches = new ArrayList<>(ingestBatches);
  }

  /**
   * Opens the table for writing, and completes or discards an ingest batch that a crash
   * interrupted.
   */
  public RawTable(SparkRuntime sparkRuntime, Project project, Source source) {
    this(sparkRuntime, project, source, List.of());
    JsonDocuments.listSequenceNumbers(lake.getLayout().getIngestBatchDirectory(source))
        .forEach(number ->
            ingestBatches.add(JsonDocuments.read(getBatchFile(number), IngestBatch.class)));
    if (!ingestBatches.isEmpty() && ingestBatches.getLast().deltaVersion() == IngestBatch.PENDING) {
      // The first release recorded a pending ingest batch under its final name.
      getPendingBatch().write(ingestBatches.getLast());
      getBatchFile(ingestBatches.removeLast().number()).delete();
    }
    IngestBatch pending = getPendingBatch().find().orElse(null);
    if (pending != null && pending.number() == getLastBatch() + 1) {
      DeltaTableLog.Head head = getLog().readHead();
      if (head.ingestBatch() == pending.number()) {
        confirmBatch(pending, head.version());
      }
    }
  }

  /**
   * Limits this instance to the ingest batches up to {@code ingestBatch}. Nothing may be appended
   * afterwards.
   */
  public void limitTo(long ingestBatch) {
    applyErasures();
    ingestBatches.removeIf(later -> later.number() > ingestBatch);
    isLimited = true;
  }

  /** Applies the erasures that have not been applied to this table. */
  public void applyErasures() {
    RawTablePurgeJob.purge(sparkRuntime, project, this);
  }

  /** Returns whether no ingest batch has any record. */
  public boolean isEmpty() {
    return ingestBatches.stream().allMatch(ingestBatch -> ingestBatch.recordCount() == 0);
  }

  public Project getProject() {
    return project;
  }

  public void compact() {
    TableCompactor.compactTable(sparkRuntime, getLog());
  }

  public Source getSource() {
    return source;
  }

  public List<IngestBatch> getIngestBatches() {
    return Collections.unmodifiableList(ingestBatches);
  }

  /** Returns the number of the last ingest batch; 0 if there is none. */
  public long getLastBatch() {
    return ingestBatches.isEmpty() ? 0 : ingestBatches.getLast().number();
  }

  /** Returns the topic that was archived last, which the definition may no longer name. */
  String getLastTopic() {
    return ingestBatches.reversed().stream()
        .map(IngestBatch::topic)
        .filter(topic -> !topic.isEmpty())
        .findFirst()
        .orElse(source.topic());
  }

  /** Returns the end offsets up to which {@code topic} is archived. */
  public LogPosition getArchivedOffsets(String topic) {
    return ingestBatches.reversed().stream()
        .filter(ingestBatch -> ingestBatch.topic().equals(topic))
        .map(IngestBatch::endOffsets)
        .findFirst()
        .orElse(LogPosition.START);
  }

  /** Returns the latest entry of each imported path, tombstones included. */
  public Map<String, IngestBatch.ImportedFile> getImportedFiles() {
    Map<String, IngestBatch.ImportedFile> files = new LinkedHashMap<>();
    ingestBatches.forEach(
        ingestBatch -> ingestBatch.files().forEach(file -> files.put(file.path(), file)));
    return files;
  }

  /**
   * Returns the last known paths of moved files, by the path of their entry in {@link
   * #getImportedFiles}.
   */
  public Map<String, String> getMoves() {
    Map<String, String> moves = new LinkedHashMap<>();
    for (IngestBatch ingestBatch : ingestBatches) {
      ingestBatch.files().forEach(file -> moves.remove(file.path()));
      if (ingestBatch.moves() != null) {
        moves.putAll(ingestBatch.moves());
      }
    }
    return moves;
  }

  /**
   * Returns whether an ingest batch after {@code lastBatch} replaces a file imported at or before
   * it.
   */
  boolean replacesFileImportedBy(long lastBatch) {
    Set<String> earlier = new HashSet<>();
    for (IngestBatch ingestBatch : ingestBatches) {
      for (IngestBatch.ImportedFile file : ingestBatch.files()) {
        if (ingestBatch.number() <= lastBatch) {
          earlier.add(file.path());
        } else if (earlier.contains(file.path())) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Returns the first ingest batch after {@code ingestBatch} that imports {@code path}, or {@code
   * Long.MAX_VALUE}.
   */
  long findReplacingBatch(long ingestBatch, String path) {
    return ingestBatches.stream()
        .filter(later ->
            later.number() > ingestBatch
                && later.files().stream().anyMatch(file -> file.path().equals(path)))
        .mapToLong(IngestBatch::number)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Returns the last ingest batch that replaced an imported file; 0 if none did. */
  long findLastReplacingBatch() {
    Set<String> earlier = new HashSet<>();
    long last = 0;
    for (IngestBatch ingestBatch : ingestBatches) {
      for (IngestBatch.ImportedFile file : ingestBatch.files()) {
        last = earlier.add(file.path()) ? last : ingestBatch.number();
      }
    }
    return last;
  }

  JavaSparkContext getSparkContext() {
    return sparkRuntime.getContext();
  }

  /** Reads every row, those of replaced files included. */
  public PartitionedInput<RawRow> readAllRows() {
    return readRows(0);
  }

  /**
   * Reads the rows of the ingest batches after {@code afterBatch}, those of replaced files
   * included.
   */
  PartitionedInput<RawRow> readRows(long afterBatch) {
    return RawRow.readAfter(readHead().files(), afterBatch);
  }

  /**
   * Reads the rows of the ingest batches after {@code afterBatch}, except those of replaced files.
   */
  public PartitionedInput<RawRow> readActiveRows(long afterBatch) {
    Set<String> replaced = new HashSet<>();
    Set<String> later = new HashSet<>();
    for (IngestBatch ingestBatch : ingestBatches.reversed()) {
      ingestBatch.files().stream()
          .filter(file -> !later.add(file.path()))
          .forEach(file -> replaced.add(ingestBatch.number() + ":" + file.path()));
    }
    PartitionedInput<RawRow> rows = readRows(afterBatch);
    long last = getLastBatch();
    return replaced.isEmpty() && !isLimited
        ? rows
        : rows.transform(() ->
            (row, out) -> {
              if (row.ingestBatch() <= last
                  && !replaced.contains(row.ingestBatch() + ":" + row.origin())) {
                out.accept(row);
              }
            });
  }

  /**
   * Returns the JSON payloads of the latest {@code maxRecords} records, oldest first. They are
   * collected in the driver's memory.
   */
  public List<byte[]> readLatestPayloads(int maxRecords) {
    if (isEmpty()) {
      return List.of();
    }
    applyErasures();
    return readActiveRows(0)
        .toRdd(getSparkContext())
        .filter(row -> row.payload() != null && row.payload().length <= RecordDecoder.MAX_BYTES)
        .takeOrdered(maxRecords, new NewestFirst())
        .reversed()
        .stream()
        .map(row -> requireNonNull(row.payload()))
        .toList();
  }

  private static final class NewestFirst implements Comparator<RawRow>, Serializable {
    private static final Comparator<RawRow> ORDER =
        Comparator.comparingLong(RawRow::ingestBatch)
            .thenComparingLong(RawRow::offset)
            .reversed()
            .thenComparing(RawRow::origin)
            .thenComparingInt(RawRow::partition);

    @Override
    public int compare(RawRow a, RawRow b) {
      return ORDER.compare(a, b);
    }
  }

  public Location getDirectory() {
    return lake.getLayout().getRawTable(source);
  }

  /** Deletes the files of ingest batches that were never committed. */
  public void discardUncommittedFiles() {
    getLog().discardAfter(readHead().ingestBatch());
  }

  /** Commits {@code files}, which hold the rows of the ingest batch {@code ingestBatch}. */
  public void append(IngestBatch ingestBatch, List<DataFile> files) {
    DeltaTableLog.Head head = readHead();
    getPendingBatch().write(ingestBatch);
    confirmBatch(ingestBatch, getLog().append(head, files, ingestBatch.number()));
  }

  /** As {@link #append}, where {@code files} also hold the remaining rows of {@code removed}. */
  final void appendReplacing(
      IngestBatch ingestBatch, List<DataFile> removed, List<DataFile> files) {
    getPendingBatch().write(ingestBatch);
    confirmBatch(ingestBatch, getLog().appendReplacing(removed, files, ingestBatch.number()));
  }

  private DeltaTableLog.Head readHead() {
    DeltaTableLog.Head head = getLog().readHead();
    if (!isLimited && head.ingestBatch() != getLastBatch()) {
      throw createMismatchException();
    }
    return head;
  }

  /** Returns the error for a Delta table whose last ingest batch is not the last recorded one. */
  final TandemException createMismatchException() {
    return new TandemException(
        ErrorCode.DATA_CORRUPTED,
        lake.getLayout().getRawTable(source)
            + " and "
            + lake.getLayout().getIngestBatchDirectory(source)
            + " do not match. Restore both from the same backup.");
  }

  private void confirmBatch(IngestBatch ingestBatch, long version) {
    if (!ingestBatch.files().isEmpty()) {
      lake.recordImport(source, ingestBatch.number());
    }
    ingestBatches.add(ingestBatch.withDeltaVersion(version));
    JsonDocuments.create(getBatchFile(ingestBatch.number()), ingestBatches.getLast());
  }

  /** Returns the last ingest batch whose commit was attempted, whether or not that succeeded. */
  private VersionedDocument<IngestBatch> getPendingBatch() {
    return new VersionedDocument<>(
        lake.getLayout().getIngestBatchDirectory(source), "pending", IngestBatch.class);
  }

  DeltaTableLog getLog() {
    return new DeltaTableLog(getDirectory(), RawRow.SCHEMA, true);
  }

  private Location getBatchFile(long number) {
    return JsonDocuments.getSequenceFile(lake.getLayout().getIngestBatchDirectory(source), number);
  }
}

package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A raw table pinned at its last confirmed ingest batch. It needs no lock and never writes to the
 * shared table: appended ingest batches go to a private directory, and pending erasures are applied
 * as a filter.
 */
final class RawTableSnapshot extends RawTable {
  private final Location directory;
  private final UnaryOperator<List<DataFile>> pinFiles;
  private final ErasureTombstones pendingErasures;
  private final long lastSharedBatch;
  private final DeltaTableLog.Head sharedHead;
  private final List<DataFile> privateFiles = new ArrayList<>();

  /**
   * Pins the table of {@code source}.
   *
   * @param directory the private directory for appended ingest batches
   * @param pinFiles is given shared files before they are read, and returns the files to read
   */
  RawTableSnapshot(
      SparkRuntime sparkRuntime,
      Project project,
      Source source,
      Location directory,
      UnaryOperator<List<DataFile>> pinFiles) {
    super(
        sparkRuntime,
        project,
        source,
        readConfirmedBatches(project.lake().getLayout().getIngestBatchDirectory(source)));
    this.directory = directory;
    this.pinFiles = pinFiles;
    this.lastSharedBatch = getLastBatch();
    // A writer commits to the table before it records an ingest batch or an erasure as applied,
    // so the head must be read last.
    this.pendingErasures = RawTablePurgeJob.findPendingErasures(project.lake(), source);
    this.sharedHead =
        new DeltaTableLog(project.lake().getLayout().getRawTable(source), RawRow.SCHEMA, true)
            .readHead();
    if (sharedHead.ingestBatch() < lastSharedBatch
        || sharedHead.ingestBatch()
            > JsonDocuments.listSequenceNumbers(
                        project.lake().getLayout().getIngestBatchDirectory(source))
                    .size()
                + 1) {
      throw createMismatchException();
    }
  }

  private static List<IngestBatch> readConfirmedBatches(Location directory) {
    return JsonDocuments.listSequenceNumbers(directory).stream()
        .flatMap(number ->
            JsonDocuments.find(JsonDocuments.getSequenceFile(directory, number), IngestBatch.class)
                .stream())
        .takeWhile(ingestBatch -> ingestBatch.deltaVersion() != IngestBatch.PENDING)
        .toList();
  }

  @Override
  PartitionedInput<RawRow> readRows(long afterBatch) {
    PartitionedInput<RawRow> privateRows = RawRow.readAfter(privateFiles, afterBatch);
    return afterBatch >= lastSharedBatch
        ? privateRows
        : PartitionedInput.union(List.of(readSharedRows(afterBatch), privateRows));
  }

  private PartitionedInput<RawRow> readSharedRows(long afterBatch) {
    List<DataFile> files =
        sharedHead.files().stream()
            .filter(
                file -> DataFile.parseIngestBatch(file.path()).orElse(Long.MAX_VALUE) > afterBatch)
            .toList();
    SerializablePlan plan = SerializablePlan.of(getProject().plan());
    String sourceName = getSource().name();
    long lastBatch = lastSharedBatch;
    ErasureTombstones erasures = pendingErasures;
    boolean erases =
        !sourceName.equals(Lake.LOGGED_LOOKUPS_TABLE)
            && !erasures.createFilter(getSource()).isEmpty();
    return RawRow.readAfter(pinFiles.apply(files), afterBatch)
        .transform(() -> {
          Function<RawRow, OptionalLong> timeIfErased =
              erases
                  ? RawTablePurgeJob.createErasedTimeFunction(
                      plan.getPlan().getSource(sourceName), erasures)
                  : _ -> OptionalLong.empty();
          return (row, out) -> {
            if (row.ingestBatch() <= lastBatch && timeIfErased.apply(row).isEmpty()) {
              out.accept(row);
            }
          };
        });
  }

  @Override
  public Location getDirectory() {
    return directory;
  }

  @Override
  public void append(IngestBatch ingestBatch, List<DataFile> files) {
    ingestBatches.add(ingestBatch);
    privateFiles.addAll(files);
  }

  @Override
  public void applyErasures() {
    // readSharedRows filters the pending erasures out.
  }

  @Override
  public void discardUncommittedFiles() {
    // Uncommitted files in the shared directory may belong to a running writer.
  }
}

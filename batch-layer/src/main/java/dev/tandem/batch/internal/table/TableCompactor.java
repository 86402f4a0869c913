package dev.tandem.batch.internal.table;

import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.storage.io.Location;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;

/** Merges a table's small files, of which each run adds a few. */
public final class TableCompactor {
  private static final int MAX_SMALL_FILES = 20;
  private static final long SMALL_FILE_BYTES = 8 << 20;
  private static final long TARGET_FILE_BYTES = 16 << 20;

  private TableCompactor() {}

  /**
   * Compacts {@code table} if it has many small files. The replaced files remain until the next
   * run, for concurrent readers.
   */
  public static void compactTable(SparkRuntime sparkRuntime, DeltaTableLog table) {
    if (table.listDataFiles().size() <= MAX_SMALL_FILES) {
      return;
    }
    table.vacuum();
    DeltaTableLog.Head head = table.readHead();
    ToLongFunction<DataFile> getIngestBatch =
        file -> DataFile.parseIngestBatch(file.path()).orElse(head.ingestBatch());
    List<DataFile> smallFiles =
        head.files().stream()
            .filter(file -> file.bytes() < SMALL_FILE_BYTES)
            .sorted(Comparator.comparingLong(getIngestBatch))
            .toList();
    if (smallFiles.size() <= MAX_SMALL_FILES) {
      return;
    }
    sparkRuntime.reportProgress("Compacting " + smallFiles.size() + " small files");
    List<List<DataFile>> groups = new ArrayList<>();
    long groupBytes = TARGET_FILE_BYTES;
    for (DataFile file : smallFiles) {
      if (groupBytes >= TARGET_FILE_BYTES) {
        groups.add(new ArrayList<>());
        groupBytes = 0;
      }
      groups.getLast().add(file);
      groupBytes += file.bytes();
    }
    Location directory = table.directory();
    String schema = table.schema().toJson();
    table.replace(
        smallFiles,
        PartitionedInput.<List<DataFile>, DataFile>of(
                groups,
                0,
                group -> {
                  long lastBatch = getIngestBatch.applyAsLong(group.getLast());
                  return () ->
                      mergeFiles(
                              group, directory, lastBatch, SparkInternals.parseDeltaSchema(schema))
                          .iterator();
                })
            .toRdd(sparkRuntime.getContext())
            .collect(),
        false);
  }

  private static List<DataFile> mergeFiles(
      List<DataFile> files,
      Location directory,
      long ingestBatch,
      io.delta.kernel.types.StructType schema) {
    TableWriter writer =
        PartitionedInput.closeOnTaskCompletion(new TableWriter(directory, ingestBatch, schema));
    TableReader.readAll(files, schema.fieldNames())
        .forEachRemaining(row -> writer.write(row.readValues()));
    return writer.finish();
  }
}

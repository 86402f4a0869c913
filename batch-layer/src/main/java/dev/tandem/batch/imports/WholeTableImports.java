package dev.tandem.batch.imports;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.file.ParquetTableFile;
import dev.tandem.batch.internal.quality.EventIntersection;
import dev.tandem.batch.internal.quality.HistoryOverlap;
import dev.tandem.batch.internal.task.InputSpool;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.IngestBatch;
import dev.tandem.batch.lake.RawRow;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.catalog.ErasureTombstones;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Compares Parquet files with imports that record no list of files, such as a directory in ingest
 * batch format 1. Only their rows show which files they had.
 */
final class WholeTableImports {
  private WholeTableImports() {}

  /**
   * Intersects the events of {@code imports}, on the left, with those that importing {@code files}
   * would add, on the right.
   *
   * @param until the exclusive upper bound on the event times of {@code files}
   */
  static EventIntersection intersect(
      SparkRuntime sparkRuntime,
      RawTable raw,
      List<IngestBatch.ImportedFile> imports,
      List<ParquetTableFile> files,
      long until) {
    sparkRuntime.reportProgress(
        "Comparing with the earlier import of " + imports.getFirst().path());
    try (InputSpool spool = new InputSpool(sparkRuntime.createScratchDirectory())) {
      files.forEach(file -> spoolEvents(raw, file, until, spool));
      PartitionedInput<ShuffleRecord> fileEvents =
          PartitionedInput.fromFiles(spool.getDirectory(), spool.finish())
              .transform(() ->
                  (entry, out) -> {
                    ByteReader in = new ByteReader(entry.key());
                    out.accept(
                        EventIntersection.createRecord(
                            in.readFixedLong(), in.readFixedLong(), true, true));
                  });
      Set<String> origins =
          imports.stream().map(IngestBatch.ImportedFile::path).collect(Collectors.toSet());
      raw.applyErasures();
      PartitionedInput<RawRow> rows =
          raw.readActiveRows(0)
              .transform(() ->
                  (row, out) -> {
                    if (origins.contains(row.origin())) {
                      out.accept(row);
                    }
                  });
      return EventIntersection.compute(
          sparkRuntime,
          PartitionedInput.union(
              List.of(
                  HistoryOverlap.decodeImportedRows(raw, rows, Micros.MIN, Micros.MAX),
                  fileEvents)));
    }
  }

  private static void spoolEvents(
      RawTable raw, ParquetTableFile file, long until, InputSpool spool) {
    RecordDecoder decoder = new RecordDecoder(raw.getSource());
    ErasureTombstones.ErasureFilter erasureFilter =
        raw.getProject().lake().readTombstones().createFilter(raw.getSource());
    try (InputFile input =
        InputFile.of(raw.getProject(), file, FileReadSchema.of(raw.getSource()))) {
      input.forEach(record -> {
        if (decoder.decode(record.json()) instanceof DecodeResult.Parsed event
            && event.rejection() == null
            && event.time() < until
            && !erasureFilter.isErased(record.json(), event)) {
          spool.put(
              new ByteWriter()
                  .writeFixedLong(decoder.hashContent(event))
                  .writeFixedLong(event.time())
                  .takeBytes(),
              ShuffleRecord.EMPTY_BYTES);
        }
      });
    }
  }
}

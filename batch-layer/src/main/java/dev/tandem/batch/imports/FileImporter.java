package dev.tandem.batch.imports;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.internal.quality.HistoryOverlap;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.lake.EventTableUpdater;
import dev.tandem.batch.lake.IngestBatch;
import dev.tandem.batch.lake.RawRow;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.lake.ValidationSummary;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.io.ProcessLock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Imports files of historical records into the raw tables. If any file is refused, nothing is
 * imported.
 */
public final class FileImporter {

  /**
   * The options of an import.
   *
   * @param until records at or after this event time, in microseconds, are skipped because the
   *     topic has them; {@code Long.MAX_VALUE} for no limit
   * @param replace whether a file replaces an earlier import of its path
   * @param acceptOverlap whether this and later commands skip the check for imported events that
   *     are also in the topic
   */
  public record Options(long until, boolean replace, boolean acceptOverlap) {
    public Options(long until, boolean replace) {
      this(until, replace, false);
    }
  }

  /**
   * The result of importing one source's files.
   *
   * @param validation the validation of the stored records
   * @param pastUntilCount the number of records skipped because of {@link Options#until}
   * @param erasedCount the number of records skipped because their entity was erased
   * @param imported the files whose records were stored; a Parquet directory is listed by file
   * @param unchanged the requested paths that had nothing new
   * @param removed the earlier imports that no longer count, and that no file of the same path
   *     replaced
   */
  public record Result(
      Source source,
      ValidationSummary validation,
      long pastUntilCount,
      long erasedCount,
      List<Path> imported,
      List<Path> unchanged,
      List<Path> removed) {}

  private static final int RECORDS_PER_REPORT = 1_000_000;

  /** An import of this many records also updates the event table, to shorten the next batch run. */
  private static final int MIN_RECORDS_FOR_EVENT_UPDATE = 100_000;

  private final SparkRuntime sparkRuntime;
  private final Project project;
  private final Options options;
  private final RawTable raw;
  private final TableWriter tableWriter;
  private final ValidationSummary validation;
  private final ImportTracker tracker;
  private final List<Path> unchanged = new ArrayList<>();
  private long pastUntilCount;
  private long erasedCount;

  private FileImporter(SparkRuntime sparkRuntime, Project project, Source source, Options options) {
    this.sparkRuntime = sparkRuntime;
    this.project = project;
    this.options = options;
    this.raw = new RawTable(sparkRuntime, project, source);
    raw.discardUncommittedFiles();
    this.tableWriter = new TableWriter(raw.getDirectory(), raw.getLastBatch() + 1, RawRow.SCHEMA);
    this.validation = new ValidationSummary(source);
    this.tracker = new ImportTracker(sparkRuntime, raw, options, this::validateAndWrite);
  }

  private interface Cleanup extends AutoCloseable {
    @Override
    void close();
  }

  /**
   * Imports files while holding the lake's lock, and returns one outcome for each source.
   *
   * @param files the files, Parquet directories or Delta tables of each source, by source name
   * @throws TandemException if too many records are malformed, a blocking check fails, the records
   *     overlap the topic, or a file conflicts with an earlier import
   */
  public static List<Result> run(
      SparkRuntime sparkRuntime, Project project, Map<String, List<Path>> files, Options options) {
    List<FileImporter> importers = new ArrayList<>();
    try (ProcessLock _ = sparkRuntime.lockLake(project.lake());
        Cleanup _ = () -> importers.forEach(FileImporter::close)) {
      files.forEach((source, paths) -> {
        importers.add(
            new FileImporter(sparkRuntime, project, project.plan().getSource(source), options));
        paths.forEach(importers.getLast()::importPath);
      });
      String refusals =
          importers.stream()
              .flatMap(importer ->
                  importer
                      .validation
                      .findRefusalReason(importer.pastUntilCount + importer.erasedCount)
                      .stream())
              .collect(Collectors.joining("\n"));
      if (!refusals.isEmpty()) {
        throw new TandemException(
            ErrorCode.INVALID_DATA,
            refusals
                + "\nNothing was imported. Fix the records or the definition, and import again.");
      }
      if (!options.acceptOverlap()) {
        importers.forEach(importer ->
            HistoryOverlap.checkImport(sparkRuntime, importer.raw, importer.tableWriter.finish()));
      }
      List<Result> outcomes = importers.stream().map(FileImporter::commitImport).toList();
      importers.forEach(FileImporter::updateEventTable);
      return outcomes;
    }
  }

  /** Deletes the files of an import that was not committed. */
  private void close() {
    try {
      tableWriter.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      new RawTable(sparkRuntime, project, raw.getSource()).discardUncommittedFiles();
    }
  }

  private void importPath(Path path) {
    if (!tracker.importTarget(path)) {
      unchanged.add(path);
    }
  }

  private void validateAndWrite(InputFile input) {
    RecordDecoder decoder = new RecordDecoder(raw.getSource());
    ErasureTombstones.ErasureFilter erasureFilter =
        project.lake().readTombstones().createFilter(raw.getSource());
    String origin = input.getPath().toString();
    input.forEach(
        record -> decoder.decode(record.json()),
        (record, decodeResult) -> {
          if (decodeResult instanceof DecodeResult.Parsed event
              && event.time() >= options.until()) {
            pastUntilCount++;
            return;
          }
          if (erasureFilter.isErased(record.json(), decodeResult)) {
            erasedCount++;
            return;
          }
          validation.addRecord(decodeResult, input.getPath(), record.line());
          new RawRow(
                  raw.getLastBatch() + 1,
                  origin,
                  RawRow.IMPORTED,
                  record.line(),
                  null,
                  record.json())
              .write(tableWriter);
          if (validation.getRecordCount() % RECORDS_PER_REPORT == 0) {
            sparkRuntime.reportProgress(
                String.format(Locale.ROOT, "Read %,d records", validation.getRecordCount()));
          }
        });
  }

  private void updateEventTable() {
    try {
      // An unapplied edit of the source must not replace the active definition's event table.
      if (validation.getRecordCount() >= MIN_RECORDS_FOR_EVENT_UPDATE
          && project.loadActiveDeployment().plan().sources().stream()
              .filter(active -> active.name().equals(raw.getSource().name()))
              .allMatch(active ->
                  active.computeFingerprint().equals(raw.getSource().computeFingerprint()))) {
        EventTableUpdater.update(sparkRuntime, project, raw, false);
      }
    } catch (Exception e) {
      // The import is committed, and the next batch run reports the same failure.
      sparkRuntime.reportProgress(
          "The records are in the lake, but cannot be used yet. "
              + TandemException.find(e).map(Throwable::getMessage).orElseGet(e::toString));
    }
  }

  private Result commitImport() {
    List<IngestBatch.ImportedFile> files = tracker.getChanges();
    Map<String, String> moves = tracker.getNewMoves();
    if (!files.isEmpty() || !moves.isEmpty()) {
      sparkRuntime.reportProgress("Writing " + raw.getSource().name() + " to the lake");
      raw.append(
          new IngestBatch(
              raw.getLastBatch() + 1,
              IngestBatch.PENDING,
              Micros.now(),
              validation.getRecordCount() + pastUntilCount,
              "",
              LogPosition.START,
              files,
              options.acceptOverlap() && raw.getSource().id().isEmpty(),
              moves),
          tableWriter.finish());
    }
    return new Result(
        raw.getSource(),
        validation,
        pastUntilCount,
        erasedCount,
        files.stream()
            .filter(file -> !file.isTombstone())
            .map(file -> Path.of(file.path()))
            .toList(),
        unchanged,
        files.stream()
            .filter(IngestBatch.ImportedFile::isTombstone)
            .map(file -> Path.of(file.path()))
            .toList());
  }
}

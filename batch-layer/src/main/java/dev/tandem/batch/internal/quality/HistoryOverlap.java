package dev.tandem.batch.internal.quality;

import dev.tandem.batch.internal.quality.EventIntersection.Stats;
import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableReader;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.lake.EventTableCatalog;
import dev.tandem.batch.lake.IngestBatch;
import dev.tandem.batch.lake.IngestBatchSummary;
import dev.tandem.batch.lake.RawRow;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.report.RunReport;
import java.util.List;
import java.util.Locale;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.jspecify.annotations.Nullable;

/**
 * Detects imported events that are also in the topic of a source with no id, where they would count
 * twice. Events are compared by their declared columns. Imports are the left side of the {@link
 * EventIntersection}, and topics the right.
 */
public final class HistoryOverlap {
  /**
   * An overlap below this event count may be a coincidence, unless it is most of the imported
   * events.
   */
  private static final int MIN_PARTIAL_OVERLAP = 20;

  private static final long NO_TIME = Long.MIN_VALUE;

  /** Reads the events with times from {@code minTime} to {@code maxTime}, both inclusive. */
  private interface EventReader {
    PartitionedInput<ShuffleRecord> read(boolean onlyNew, long minTime, long maxTime);
  }

  /** Much of the imported history is also in the topic. */
  public static final class OverlapException extends TandemException {
    private final long sharedCount;
    private final long importedCount;

    private OverlapException(String message, long sharedCount, long importedCount) {
      super(ErrorCode.CHECK_FAILED, message);
      this.sharedCount = sharedCount;
      this.importedCount = importedCount;
    }

    /** Returns this refusal as a blocking finding of a run report. */
    public RunReport.CheckResult toFinding() {
      return new RunReport.CheckResult(
          "history overlap",
          "the number of imported events that are also in the topic",
          String.format(Locale.ROOT, "%,d of %,d", sharedCount, importedCount),
          "at most half of those in their period (declare 'id', or import with --replace --until)",
          RunReport.CheckStatus.BLOCKED);
    }
  }

  private HistoryOverlap() {}

  /** Returns whether {@code raw} has no id, and has both unaccepted imports and topic records. */
  public static boolean isPossible(RawTable raw) {
    IngestBatchSummary ingestBatches = new IngestBatchSummary(raw);
    return raw.getSource().id().isEmpty()
        && ingestBatches.hasUnacceptedImports()
        && ingestBatches.getTopicRecordCount() > 0;
  }

  /**
   * Returns the last ingest batch whose overlap {@code published} has accepted. That is none if its
   * source had an id, which removed the duplicates.
   */
  private static long findLastAcceptedBatch(RawTable raw, @Nullable Manifest published) {
    if (published == null) {
      return 0;
    }
    String sourceName = raw.getSource().name();
    Manifest.SourceCutoff cutoff = published.sources().get(sourceName);
    return cutoff != null
            && raw.getProject()
                .withDeployment(published.deployment())
                .plan()
                .getSource(sourceName)
                .id()
                .isEmpty()
        ? cutoff.lastIngestBatch()
        : 0;
  }

  /**
   * Checks the overlap that {@code table} has gained since a batch view. Imports with {@link
   * IngestBatch#overlapAccepted} are not compared.
   *
   * @param published the latest batch view, whose overlap counts as accepted; null for none
   * @throws OverlapException if much of the imported history is also in the topic
   */
  public static void checkEventTable(
      SparkRuntime sparkRuntime, EventTable table, @Nullable Manifest published) {
    RawTable raw = table.getRawTable();
    if (!isPossible(raw)) {
      return;
    }
    IngestBatchSummary ingestBatches = new IngestBatchSummary(raw);
    long lastOldBatch = findLastAcceptedBatch(raw, published);
    checkOverlap(
        sparkRuntime,
        raw.getSource(),
        (onlyNew, minTime, maxTime) ->
            readEvents(
                table.getFiles(),
                ingestBatches,
                onlyNew ? lastOldBatch : 0,
                lastOldBatch,
                minTime,
                maxTime),
        "import the history again with --replace",
        "If they are distinct events, run 'tandem batch --accept'.");
  }

  /**
   * Checks an uncommitted import against the topic's events in the shared event table. {@link
   * #checkEventTable} finds an overlap with the topic's other records.
   *
   * @param importFiles the raw rows of the import
   * @throws OverlapException if much of the import is also in the topic
   */
  public static void checkImport(
      SparkRuntime sparkRuntime, RawTable raw, List<DataFile> importFiles) {
    IngestBatchSummary ingestBatches = new IngestBatchSummary(raw);
    if (!raw.getSource().id().isEmpty()
        || importFiles.isEmpty()
        || ingestBatches.getTopicRecordCount() == 0) {
      return;
    }
    List<DataFile> eventFiles =
        EventTableCatalog.findReusableHead(raw.getProject().lake(), raw.getSource()).files();
    if (eventFiles.isEmpty()) {
      return;
    }
    checkOverlap(
        sparkRuntime,
        raw.getSource(),
        (onlyNew, minTime, maxTime) -> {
          PartitionedInput<ShuffleRecord> imported =
              decodeImportedRows(raw, RawRow.readAfter(importFiles, 0), minTime, maxTime);
          return onlyNew
              ? imported
              : PartitionedInput.union(
                  List.of(
                      imported,
                      keepTopicEvents(
                          readEvents(
                              eventFiles, ingestBatches, 0, Long.MAX_VALUE, minTime, maxTime))));
        },
        "import the history",
        "If they are distinct events, add --accept. Nothing was imported.");
  }

  /** Only the period in which both sides have events is shuffled, and it is usually empty. */
  private static void checkOverlap(
      SparkRuntime sparkRuntime,
      Source source,
      EventReader reader,
      String importAdvice,
      String acceptAdvice) {
    EventIntersection added =
        EventIntersection.summarize(sparkRuntime, reader.read(true, Micros.MIN, Micros.MAX));
    Stats period = added.left().plus(added.right());
    if (period.count() == 0) {
      return;
    }
    EventIntersection sides =
        EventIntersection.summarize(
            sparkRuntime, reader.read(false, period.minTime(), period.maxTime()));
    long minTime = Math.max(sides.left().minTime(), sides.right().minTime());
    long maxTime = Math.min(sides.left().maxTime(), sides.right().maxTime());
    Stats shared =
        minTime > maxTime
            ? Stats.EMPTY
            : EventIntersection.compute(sparkRuntime, reader.read(false, minTime, maxTime))
                .shared();
    if (shared.count() == 0) {
      return;
    }
    long importedCount = countImported(sparkRuntime, reader, Micros.MIN, Micros.MAX);
    String finding =
        String.format(
            Locale.ROOT,
            "%,d of the %,d imported events of %s are also in its topic, from %s to %s. The source"
                + " has no id, so they count twice.",
            shared.count(),
            importedCount,
            source.name(),
            Micros.format(shared.minTime()),
            Micros.format(shared.maxTime()));
    if (2 * shared.count() > importedCount
        || (shared.count() >= MIN_PARTIAL_OVERLAP
            && 2 * shared.count()
                > countImported(sparkRuntime, reader, shared.minTime(), shared.maxTime()))) {
      throw new OverlapException(
          "%s Declare the source's 'id', or %s up to the time from which the topic is complete, as in --until %s. %s"
              .formatted(finding, importAdvice, Micros.format(shared.minTime()), acceptAdvice),
          shared.count(),
          importedCount);
    }
    sparkRuntime.reportProgress(finding);
  }

  private static long countImported(
      SparkRuntime sparkRuntime, EventReader reader, long minTime, long maxTime) {
    return EventIntersection.summarize(sparkRuntime, reader.read(false, minTime, maxTime))
        .left()
        .count();
  }

  /**
   * Reads the event table's ingest batches after {@code afterBatch}; those after {@code
   * lastOldBatch} are new.
   */
  private static PartitionedInput<ShuffleRecord> readEvents(
      List<DataFile> files,
      IngestBatchSummary ingestBatches,
      long afterBatch,
      long lastOldBatch,
      long minTime,
      long maxTime) {
    return TableReader.readFiltered(
            files,
            afterBatch,
            FilterApi.and(
                FilterApi.gt(EventTable.INGEST_BATCH, afterBatch),
                FilterApi.and(
                    EventTable.createMinTimeFilter(minTime),
                    FilterApi.ltEq(EventTable.TIME, maxTime))),
            "load",
            "time",
            "digest")
        .transform(() ->
            (table, out) -> {
              long ingestBatch = table.readLong(0, 0);
              long time = table.readLong(1, NO_TIME);
              long digest = table.readLong(2, 0);
              if (ingestBatch > afterBatch
                  && !ingestBatches.isOverlapAccepted(ingestBatch)
                  && time >= minTime
                  && time <= maxTime) {
                boolean fromTopic = !ingestBatches.isImport(ingestBatch);
                out.accept(
                    EventIntersection.createRecord(
                        digest, time, fromTopic, ingestBatch > lastOldBatch));
              }
            });
  }

  private static PartitionedInput<ShuffleRecord> keepTopicEvents(
      PartitionedInput<ShuffleRecord> events) {
    return events.transform(() ->
        (event, out) -> {
          if (EventIntersection.isRight(event)) {
            out.accept(event);
          }
        });
  }

  /** Returns the accepted events among {@code rows} in a time range, as new events on the left. */
  public static PartitionedInput<ShuffleRecord> decodeImportedRows(
      RawTable raw, PartitionedInput<RawRow> rows, long minTime, long maxTime) {
    SerializablePlan plan = SerializablePlan.of(raw.getProject().plan());
    String sourceName = raw.getSource().name();
    return rows.transform(() -> {
      RecordDecoder decoder = new RecordDecoder(plan.getPlan().getSource(sourceName));
      return (row, out) -> {
        if (decoder.decode(row.payload()) instanceof DecodeResult.Parsed event
            && event.rejection() == null
            && event.time() >= minTime
            && event.time() <= maxTime) {
          out.accept(
              EventIntersection.createRecord(
                  decoder.hashContent(event), event.time(), false, true));
        }
      };
    });
  }
}

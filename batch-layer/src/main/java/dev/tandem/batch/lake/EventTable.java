package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.batch.internal.table.TableCompactor;
import dev.tandem.batch.internal.table.TableReader;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.CorrectionReason;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.filter2.predicate.Operators;
import org.jspecify.annotations.Nullable;

/**
 * A Delta table of one source's decoded events, one for each id, and of its quarantined records.
 * {@link DecodeAndDeduplicateJob} derives it from the {@link RawTable}. It is append-only: a change
 * that would remove an event builds a new table.
 *
 * <p>An instance reads one version of the table. Not thread-safe.
 */
public final class EventTable {
  public static final Operators.LongColumn INGEST_BATCH = TableReader.INGEST_BATCH;
  public static final Operators.LongColumn TIME = FilterApi.longColumn("time");
  public static final Operators.LongColumn ARRIVAL = FilterApi.longColumn("arrival");

  private static final long NO_TIME = Long.MIN_VALUE;

  /** Maps one event to shuffle records, in a task. Times are in microseconds. */
  public interface EventMapper {
    void accept(
        long ingestBatch,
        long time,
        long arrival,
        @Nullable Object[] row,
        Consumer<ShuffleRecord> out);
  }

  /** Creates the mapper of one partition, in its task. */
  public interface EventMapperFactory extends Serializable {
    EventMapper createMapper(Plan plan);
  }

  /**
   * An event that the speed layer may have counted differently from the batch layer.
   *
   * @param body the encoded row of the event
   */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  public record Correction(CorrectionReason cause, byte[] body) {}

  private final Plan plan;
  private final RawTable raw;
  private final DeltaTableLog tableLog;
  private final DeltaTableLog.Head head;
  private final long firstIdBatch;
  private final EventCounts addedCounts;
  private Manifest.@Nullable SourceCutoff fixedCutoff;

  EventTable(
      Plan plan,
      RawTable raw,
      DeltaTableLog tableLog,
      DeltaTableLog.Head head,
      EventCounts addedCounts) {
    this.plan = plan;
    this.raw = raw;
    this.tableLog = tableLog;
    this.head = head;
    this.addedCounts = addedCounts;
    long since = Micros.now() - raw.getSource().idHorizon();
    this.firstIdBatch =
        raw.getIngestBatches().stream()
            .filter(ingestBatch -> ingestBatch.receivedAt() >= since)
            .mapToLong(IngestBatch::number)
            .min()
            .orElse(raw.getLastBatch() + 1);
  }

  /**
   * Returns whether the event table of {@code cutoff} is still current and valid for {@code
   * source}.
   */
  public static boolean isReusable(Lake lake, Source source, Manifest.SourceCutoff cutoff) {
    return RawTablePurgeJob.isApplied(lake, source)
        && EventTableCatalog.findCurrent(lake, source)
            .filter(current -> current.directory().equals(cutoff.eventTable()))
            .isPresent();
  }

  /**
   * Opens a table that passes {@link #isReusable}, limited to the ingest batches of {@code cutoff}.
   */
  public static EventTable openAt(Project project, RawTable raw, Manifest.SourceCutoff cutoff) {
    DeltaTableLog tableLog =
        EventTableCatalog.openLog(project.lake(), raw.getSource(), cutoff.eventTable());
    EventTable table =
        new EventTable(project.plan(), raw, tableLog, DeltaTableLog.Head.NONE, EventCounts.NONE);
    table.fixedCutoff = cutoff;
    return table;
  }

  /**
   * Returns what the table has gained since the last call in any run, and resets those counts in
   * the lake.
   */
  public EventCounts takeUnreportedCounts() {
    if (!addedCounts.equals(EventCounts.NONE)) {
      EventTableCatalog.setCurrent(raw, tableLog, EventCounts.NONE);
    }
    return addedCounts;
  }

  /** Compacts this table and its raw table. This instance must not be read afterwards. */
  public void compact(SparkRuntime sparkRuntime) {
    TableCompactor.compactTable(sparkRuntime, tableLog);
    raw.compact();
  }

  /** Returns the offsets and table versions that this instance covers, for a manifest. */
  public Manifest.SourceCutoff getCutoff() {
    if (fixedCutoff != null) {
      return fixedCutoff;
    }
    long rawVersion =
        raw.getIngestBatches().isEmpty() ? -1 : raw.getIngestBatches().getLast().deltaVersion();
    return new Manifest.SourceCutoff(
        raw.getArchivedOffsets(raw.getSource().topic()),
        raw.getLastBatch(),
        firstIdBatch,
        raw.findLastReplacingBatch(),
        rawVersion,
        tableLog.directory().getName(),
        head.version());
  }

  /** Returns a filter for event times at or after {@code time}, in microseconds. */
  public static FilterPredicate createMinTimeFilter(long time) {
    return FilterApi.gtEq(TIME, time);
  }

  /**
   * Maps events to shuffle records.
   *
   * @param condition a filter on {@link #INGEST_BATCH}, {@link #TIME} and {@link #ARRIVAL}. It
   *     skips whole Parquet pages, so the mapper also receives events that fail it.
   * @param aggregations only the columns that these aggregations read are decoded
   */
  public PartitionedInput<ShuffleRecord> scan(
      FilterPredicate condition, List<Aggregation> aggregations, EventMapperFactory mapperFactory) {
    SerializablePlan serializablePlan = SerializablePlan.of(plan);
    String sourceName = raw.getSource().name();
    BitSet slots = Aggregation.getReadSlots(aggregations);
    long lastBatch = getCutoff().lastIngestBatch();
    return TableReader.readFiltered(
            (fixedCutoff == null ? head : tableLog.readHead()).files(),
            0,
            condition,
            "load",
            "time",
            "arrival",
            "body")
        .<ShuffleRecord>transform(() -> {
          RecordDecoder decoder =
              new RecordDecoder(serializablePlan.getPlan().getSource(sourceName));
          EventMapper mapper = mapperFactory.createMapper(serializablePlan.getPlan());
          return (table, out) -> {
            long ingestBatch = table.readLong(0, 0);
            long time = table.readLong(1, NO_TIME);
            long arrival = table.readLong(2, 0);
            byte[] body = table.readBytes(3);
            if (time != NO_TIME && body != null && ingestBatch <= lastBatch) {
              mapper.accept(ingestBatch, time, arrival, decoder.decodeRow(body, slots), out);
            }
          };
        })
        .scaleSizeEstimate(aggregations.size());
  }

  /** Returns what the table has gained that no run has reported. */
  public EventCounts getAddedCounts() {
    return addedCounts;
  }

  public RawTable getRawTable() {
    return raw;
  }

  Location getDirectory() {
    return tableLog.directory();
  }

  public List<DataFile> getFiles() {
    return head.files();
  }

  /** Reads the ids that were received within the source's id horizon. */
  public PartitionedInput<byte[]> readRecentIds() {
    long firstBatch = firstIdBatch;
    return TableReader.readFiltered(
            raw.getSource().id().isEmpty() ? List.of() : head.files(),
            firstBatch - 1,
            FilterApi.gtEq(INGEST_BATCH, firstBatch),
            "load",
            "id")
        .transform(() ->
            (table, out) -> {
              long ingestBatch = table.readLong(0, 0);
              byte[] id = table.readBytes(1);
              if (ingestBatch >= firstBatch && id != null) {
                out.accept(id);
              }
            });
  }

  /**
   * Returns, in ascending order, the ingest batches that the speed layer has not consumed: imports,
   * readmissions and former topics.
   *
   * @param since only ingest batches after this cutoff are returned; null for all
   */
  public long[] listImportsSince(Manifest.@Nullable SourceCutoff since) {
    return raw.getIngestBatches().stream()
        .filter(ingestBatch -> !ingestBatch.topic().equals(raw.getSource().topic()))
        .mapToLong(IngestBatch::number)
        .filter(ingestBatch -> since == null || ingestBatch > since.lastIngestBatch())
        .toArray();
  }

  /**
   * Reads the corrections that duplicate ids have caused.
   *
   * @param since only ingest batches after this cutoff are read; null for all
   */
  public PartitionedInput<Correction> readCorrections(Manifest.@Nullable SourceCutoff since) {
    long afterBatch = since == null ? 0 : since.lastIngestBatch();
    long firstBatchInHorizon = since == null ? 0 : since.firstIdBatch();
    long[] imports = listImportsSince(since);
    return TableReader.readFiltered(
            head.files(),
            afterBatch,
            FilterApi.gt(FilterApi.longColumn("rival"), 0L),
            "load",
            "body",
            "rival",
            "conflict")
        .transform(() ->
            (table, out) -> {
              long ingestBatch = table.readLong(0, 0);
              byte[] body = table.readBytes(1);
              long earlierBatch = table.readLong(2, 0);
              boolean conflict = table.readBoolean(3);
              if (ingestBatch <= afterBatch || earlierBatch == 0 || body == null) {
                return;
              }
              if (Arrays.binarySearch(imports, ingestBatch) >= 0) {
                out.accept(new Correction(CorrectionReason.IMPORT, body));
              } else if (conflict || earlierBatch < firstBatchInHorizon) {
                out.accept(
                    new Correction(
                        conflict ? CorrectionReason.CONFLICT : CorrectionReason.REPEAT_PAST_HORIZON,
                        body));
              }
            });
  }
}

package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.Location;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings an event table up to date with its raw table, by running {@link DecodeAndDeduplicateJob}
 * on the ingest batches that it lacks. If an event would have to be removed, it builds a new table
 * instead.
 */
@Internal
public final class EventTableUpdater {
  private static final Logger LOG = LoggerFactory.getLogger(EventTableUpdater.class);

  private EventTableUpdater() {}

  /**
   * Updates the shared event table to the last ingest batch of {@code raw}. The caller holds the
   * lake's lock.
   *
   * @param full whether to rebuild the table even if it could be extended
   */
  public static EventTable update(
      SparkRuntime sparkRuntime, Project project, RawTable raw, boolean full) {
    raw.applyErasures();
    EventTable table = extendOrRebuild(sparkRuntime, project, raw, full);
    EventTableCatalog.deleteObsoleteTables(project.lake(), raw.getSource(), table.getDirectory());
    return table;
  }

  private static EventTable extendOrRebuild(
      SparkRuntime sparkRuntime, Project project, RawTable raw, boolean full) {
    Source source = raw.getSource();
    EventTableCatalog.Pointer current =
        full ? null : EventTableCatalog.findCurrent(project.lake(), source).orElse(null);
    if (current != null) {
      DeltaTableLog tableLog =
          EventTableCatalog.openLog(project.lake(), source, current.directory());
      DeltaTableLog.Head head = tableLog.readHead();
      if (head.version() >= 0 && !raw.replacesFileImportedBy(head.ingestBatch())) {
        Optional<EventTable> extended =
            tryExtend(() ->
                extend(sparkRuntime, project.plan(), raw, tableLog, head, current.unreported()));
        if (extended.isPresent()) {
          return extended.get();
        }
      }
    }
    return extend(
        sparkRuntime,
        project.plan(),
        raw,
        EventTableCatalog.openLog(project.lake(), source, UUID.randomUUID().toString()),
        DeltaTableLog.Head.NONE,
        EventCounts.NONE);
  }

  /** Returns the result of {@code extension}; empty if a new record displaces a counted one. */
  private static Optional<EventTable> tryExtend(Supplier<EventTable> extension) {
    try {
      return Optional.of(extension.get());
    } catch (Exception e) {
      // Spark throws its checked exception without declaring it.
      if (TandemException.streamCauses(e)
          .noneMatch(DecodeAndDeduplicateJob.DisplacedException.class::isInstance)) {
        throw e;
      }
      LOG.info("A new record displaces a counted one, so the event table is rebuilt");
      return Optional.empty();
    }
  }

  /**
   * Builds a table for reading only, and commits nothing.
   *
   * @param shared the events to start from
   * @param directory a private directory for the events that {@code shared} lacks
   */
  static EventTable buildPrivate(
      SparkRuntime sparkRuntime, RawTable raw, DeltaTableLog.Head shared, Location directory) {
    Plan plan = raw.getProject().plan();
    DeltaTableLog tableLog = new DeltaTableLog(directory, EventTableWriter.SCHEMA, false);
    Function<DeltaTableLog.Head, EventTable> extendFrom =
        head ->
            head.ingestBatch() == raw.getLastBatch()
                ? new EventTable(plan, raw, tableLog, head, EventCounts.NONE)
                : writeNewEvents(
                    sparkRuntime, raw, tableLog, head, EventCounts.NONE, _ -> head.version());
    return tryExtend(() -> extendFrom.apply(shared))
        .orElseGet(() -> extendFrom.apply(DeltaTableLog.Head.NONE));
  }

  private static EventTable extend(
      SparkRuntime sparkRuntime,
      Plan plan,
      RawTable raw,
      DeltaTableLog tableLog,
      DeltaTableLog.Head head,
      EventCounts unreported) {
    if (head.ingestBatch() == raw.getLastBatch()) {
      return new EventTable(plan, raw, tableLog, head, unreported);
    }
    tableLog.discardAfter(head.ingestBatch());
    EventTable table =
        writeNewEvents(
            sparkRuntime,
            raw,
            tableLog,
            head,
            unreported,
            files -> tableLog.append(head, files, raw.getLastBatch()));
    EventTableCatalog.setCurrent(raw, tableLog, table.getAddedCounts());
    return table;
  }

  /**
   * Decodes and deduplicates the ingest batches after {@code head} into the directory of {@code
   * tableLog}.
   *
   * @param commit is given the new files, and returns the table's version
   */
  private static EventTable writeNewEvents(
      SparkRuntime sparkRuntime,
      RawTable raw,
      DeltaTableLog tableLog,
      DeltaTableLog.Head head,
      EventCounts unreported,
      ToLongFunction<List<DataFile>> commit) {
    Plan plan = raw.getProject().plan();
    sparkRuntime.reportProgress(
        "Checking "
            + (head.ingestBatch() == 0 ? "all" : "the new")
            + " records of "
            + raw.getSource().name());
    long recordCount =
        raw.getIngestBatches().stream()
            .filter(ingestBatch -> ingestBatch.number() > head.ingestBatch())
            .mapToLong(IngestBatch::recordCount)
            .sum();
    DecodeAndDeduplicateJob job =
        new DecodeAndDeduplicateJob(sparkRuntime.getContext().sc(), plan, raw.getSource());
    List<DataFile> files =
        job.run(
            sparkRuntime.getContext(),
            raw.readActiveRows(head.ingestBatch()),
            recordCount,
            head.files(),
            tableLog.directory(),
            raw.getLastBatch());
    if (head.ingestBatch() == 0) {
      job.requireValidImports(
          raw.getIngestBatches().stream()
              .filter(ingestBatch -> !ingestBatch.files().isEmpty())
              .mapToLong(IngestBatch::recordCount)
              .sum());
    }
    DeltaTableLog.Head next =
        new DeltaTableLog.Head(
            commit.applyAsLong(files),
            raw.getLastBatch(),
            Stream.concat(head.files().stream(), files.stream()).toList());
    return new EventTable(plan, raw, tableLog, next, unreported.plus(job.getCounts()));
  }
}

package dev.tandem.batch.internal.view;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.lake.EventTable;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.storage.catalog.Manifest;
import java.io.Serializable;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;

/**
 * Identifies the events of an aggregation that the previous batch view's checkpoint tiles cover.
 *
 * @param lastIngestBatch the last ingest batch that is covered
 * @param endTime the exclusive upper bound of the event time
 * @param maxArrival the inclusive upper bound of the arrival time
 */
record IncrementalBoundary(long lastIngestBatch, long endTime, long maxArrival)
    implements Serializable {
  static final IncrementalBoundary NONE =
      new IncrementalBoundary(0, Long.MIN_VALUE, Long.MIN_VALUE);

  /**
   * Returns the boundary of the checkpoint in {@code previous}, or {@link #NONE} if it is unusable.
   * A checkpoint is valid only for the same event table, and if {@code earliest} has not decreased.
   */
  static IncrementalBoundary of(
      Aggregation aggregation, Manifest.SourceCutoff cutoff, Manifest previous, long earliest) {
    Manifest.SourceCutoff previousCutoff =
        requireNonNull(previous.sources().get(aggregation.getView().source().name()));
    long first = getFirstEvaluationTime(aggregation, previous.earliestLookupTime());
    return previous.earliestLookupTime() <= earliest
            && previousCutoff.eventTable().equals(cutoff.eventTable())
        ? new IncrementalBoundary(
            previousCutoff.lastIngestBatch(),
            aggregation.getSchema().getCompactionBoundary(first),
            aggregation.getRefreshPolicy() == null ? Long.MAX_VALUE : first)
        : NONE;
  }

  /**
   * Returns the first time at which {@code aggregation} is evaluated by a batch view that answers
   * lookups from {@code earliest} on.
   */
  static long getFirstEvaluationTime(Aggregation aggregation, long earliest) {
    RefreshPolicy refresh = aggregation.getRefreshPolicy();
    return refresh == null ? earliest : refresh.getSnapshotTime(earliest);
  }

  /**
   * Returns the negation of {@link #coversEvent} as a Parquet filter, which skips files and pages.
   */
  FilterPredicate toUncoveredFilter() {
    return FilterApi.or(
        FilterApi.gt(EventTable.INGEST_BATCH, lastIngestBatch),
        FilterApi.or(
            EventTable.createMinTimeFilter(endTime), FilterApi.gt(EventTable.ARRIVAL, maxArrival)));
  }

  boolean coversEvent(long ingestBatch, long time, long arrival) {
    return ingestBatch <= lastIngestBatch && time < endTime && arrival <= maxArrival;
  }
}

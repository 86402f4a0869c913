package dev.tandem.batch.training;

import dev.tandem.batch.lake.IngestBatchSummary;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import java.io.Serializable;
import java.util.Locale;
import org.apache.spark.util.LongAccumulator;

/**
 * Counts one source's events in the rows' lookback, in tasks, to detect a replay into its topic.
 */
final class ArrivalCounts implements Serializable {
  /**
   * If fewer than 1 in this many topic records are late, they count as ordinary late events and not
   * as a replay.
   */
  private static final int RECORDS_PER_LATE_RECORD = 100;

  private final long lastRowTime;
  private final IngestBatchSummary ingestBatches;
  private final LongAccumulator events;
  private final LongAccumulator topicEvents;
  private final LongAccumulator lateTopicEvents;

  ArrivalCounts(SparkRuntime runtime, RawTable rawTable, long lastRowTime) {
    this.lastRowTime = lastRowTime;
    this.ingestBatches = new IngestBatchSummary(rawTable);
    this.events = runtime.getContext().sc().longAccumulator();
    this.topicEvents = runtime.getContext().sc().longAccumulator();
    this.lateTopicEvents = runtime.getContext().sc().longAccumulator();
  }

  void addEvent(long ingestBatch, long arrival) {
    events.add(1);
    if (!ingestBatches.isImport(ingestBatch)) {
      topicEvents.add(1);
      lateTopicEvents.add(arrival > lastRowTime ? 1 : 0);
    }
  }

  long getEventCount() {
    return events.sum();
  }

  /**
   * Checks that {@code source} declares its arrival or was not replayed.
   *
   * @throws TandemException if most of the topic's events arrived after the last row, unless they
   *     count as ordinary late events and imports have most of the events
   */
  void requireNoReplay(Source source) {
    long lateCount = lateTopicEvents.sum();
    if (source.arrival() == null
        && 2 * lateCount > topicEvents.sum()
        && (RECORDS_PER_LATE_RECORD * lateCount >= ingestBatches.getTopicRecordCount()
            || 2 * lateCount > events.sum())) {
      throw new TandemException(
          ErrorCode.FAILED_PRECONDITION,
          String.format(
              Locale.ROOT,
              "%d of %d records in the topic of %s reached Kafka after the last row's time, %s, so"
                  + " no row would see them. If old events were replayed into the topic, say when"
                  + " each became known: add 'arrival: %s' to the source, or name another column"
                  + " there.",
              lateCount,
              topicEvents.sum(),
              source.name(),
              Micros.format(lastRowTime),
              source.time().sql()));
    }
  }
}

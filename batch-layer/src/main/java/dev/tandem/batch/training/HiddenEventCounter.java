package dev.tandem.batch.training;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.util.LongAccumulator;

/**
 * Forwards a partition's sorted records, and counts the events that arrived after a query of their
 * key whose lookback covers them.
 */
final class HiddenEventCounter implements PartitionOperator<ShuffleRecord, ShuffleRecord> {
  /** Past this many distinct query times for one key, every second one is dropped. */
  private static final int MAX_QUERY_TIMES = 1 << 20;

  private final Plan plan;
  private final Map<Integer, LongAccumulator> countsByAggregation;
  private final PartitionOperator<ShuffleRecord, ShuffleRecord> next;
  private byte[] key = ShuffleRecord.EMPTY_BYTES;
  private long[] queryTimes = new long[16];
  private int queryCount;

  /** {@code countsByAggregation} has a counter for the ordinal of each requested aggregation. */
  HiddenEventCounter(
      Plan plan,
      Map<Integer, LongAccumulator> countsByAggregation,
      PartitionOperator<ShuffleRecord, ShuffleRecord> next) {
    this.plan = plan;
    this.countsByAggregation = countsByAggregation;
    this.next = next;
  }

  @Override
  public void accept(ShuffleRecord record, Consumer<ShuffleRecord> out) {
    if (!Arrays.equals(key, record.key())) {
      key = record.key();
      queryCount = 0;
    }
    long lastQueryTime = queryCount == 0 ? Long.MIN_VALUE : queryTimes[queryCount - 1];
    if (record.getKind() == ShuffleRecord.Kind.QUERY) {
      if (record.getPosition() > lastQueryTime) {
        addQueryTime(record.getPosition());
      }
    } else if (record.detail() < lastQueryTime) {
      countIfCovered(record.detail());
    }
    next.accept(record, out);
  }

  @Override
  public void finish(Consumer<ShuffleRecord> out) {
    next.finish(out);
  }

  private void addQueryTime(long time) {
    if (queryCount == MAX_QUERY_TIMES) {
      queryCount /= 2;
      for (int i = 0; i < queryCount; i++) {
        queryTimes[i] = queryTimes[2 * i + 1];
      }
    } else if (queryCount == queryTimes.length) {
      queryTimes = Arrays.copyOf(queryTimes, 2 * queryCount);
    }
    queryTimes[queryCount++] = time;
  }

  /** The first query after {@code eventTime} is the one whose lookback starts earliest. */
  private void countIfCovered(long eventTime) {
    int index = Arrays.binarySearch(queryTimes, 0, queryCount, eventTime + 1);
    Aggregation aggregation = plan.getAggregationForKey(key);
    if (aggregation.getSchema().getLookbackStart(queryTimes[index < 0 ? -index - 1 : index])
        <= eventTime) {
      requireNonNull(countsByAggregation.get(aggregation.getIndex())).add(1);
    }
  }
}

package dev.tandem.batch.internal.quality;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteWriter;
import java.io.Serializable;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Compares two multisets of events by content digest.
 *
 * @param left all events of the left side
 * @param right all events of the right side
 * @param shared the intersection of both sides, minus the intersection of their events that are not
 *     marked as new
 */
public record EventIntersection(Stats left, Stats right, Stats shared) implements Serializable {
  private static final EventIntersection EMPTY =
      new EventIntersection(Stats.EMPTY, Stats.EMPTY, Stats.EMPTY);
  private static final int RIGHT = 1;
  private static final int NEW = 2;

  /** A number of events, and their first and last event times in microseconds. */
  public record Stats(long count, long minTime, long maxTime) implements Serializable {
    static final Stats EMPTY = new Stats(0, Long.MAX_VALUE, Long.MIN_VALUE);

    static Stats of(long count, long time) {
      return count == 0 ? EMPTY : new Stats(count, time, time);
    }

    Stats plus(Stats other) {
      return new Stats(
          count + other.count, Math.min(minTime, other.minTime), Math.max(maxTime, other.maxTime));
    }
  }

  /** Encodes one event as input for {@link #compute} and {@link #summarize}. */
  public static ShuffleRecord createRecord(long digest, long time, boolean isRight, boolean isNew) {
    return new ShuffleRecord(
        new ByteWriter().writeFixedLong(digest).takeBytes(),
        time,
        (isRight ? RIGHT : 0) | (isNew ? NEW : 0),
        ShuffleRecord.EMPTY_BYTES);
  }

  static boolean isRight(ShuffleRecord event) {
    return (event.detail() & RIGHT) != 0;
  }

  /** Intersects the two sides, which takes a shuffle. */
  public static EventIntersection compute(
      SparkRuntime sparkRuntime, PartitionedInput<ShuffleRecord> events) {
    return Shuffle.shuffleByKey(sparkRuntime.getContext(), events, Counter::new)
        .fold(EMPTY, EventIntersection::plus);
  }

  /** Computes {@code left} and {@code right} without a shuffle; {@code shared} is empty. */
  static EventIntersection summarize(
      SparkRuntime sparkRuntime, PartitionedInput<ShuffleRecord> events) {
    EventIntersection sides =
        events
            .transform(Counter::new)
            .toRdd(sparkRuntime.getContext())
            .fold(EMPTY, EventIntersection::plus);
    return new EventIntersection(sides.left, sides.right, Stats.EMPTY);
  }

  private EventIntersection plus(EventIntersection other) {
    return new EventIntersection(
        left.plus(other.left), right.plus(other.right), shared.plus(other.shared));
  }

  /** Counts each run of records with one digest, and emits the partition's total. */
  private static final class Counter
      implements PartitionOperator<ShuffleRecord, EventIntersection> {
    private final long[] countsByFlags = new long[4];
    private byte[] digest = ShuffleRecord.EMPTY_BYTES;
    private long time;
    private EventIntersection total = EMPTY;

    @Override
    public void accept(ShuffleRecord event, Consumer<EventIntersection> out) {
      if (event.order() != time || !Arrays.equals(event.key(), digest)) {
        flushRun();
        digest = event.key();
        time = event.order();
      }
      countsByFlags[(int) event.detail()]++;
    }

    @Override
    public void finish(Consumer<EventIntersection> out) {
      flushRun();
      out.accept(total);
    }

    private void flushRun() {
      long left = countsByFlags[0] + countsByFlags[NEW];
      long right = countsByFlags[RIGHT] + countsByFlags[RIGHT | NEW];
      long shared = Math.min(left, right) - Math.min(countsByFlags[0], countsByFlags[RIGHT]);
      total =
          total.plus(
              new EventIntersection(
                  Stats.of(left, time), Stats.of(right, time), Stats.of(shared, time)));
      Arrays.fill(countsByFlags, 0);
    }
  }
}

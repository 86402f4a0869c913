package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Accumulator;
import org.jspecify.annotations.Nullable;

/**
 * A non-empty time range of one key's events. Nodes form a B-tree by time, so a window consists of
 * a few fully covered nodes, which contribute their accumulators, and individual events at its two
 * ends. Immutable and thread-safe.
 */
public abstract sealed class TimelineNode permits LeafNode, BranchNode, Tile {
  /**
   * An accumulator with more values than this is omitted from a node, and computed from its
   * descendants instead.
   */
  private static final int MAX_ACCUMULATOR_VALUES = 256;

  /** The same limit for {@link Accumulator#getByteSize}. */
  private static final int MAX_ACCUMULATOR_BYTES = 32 << 10;

  final long firstTime;
  final long lastTime;
  final long maxGap;

  /** Computed lazily. Threads that race compute equal arrays. */
  private volatile @Nullable Accumulator @Nullable [] accumulators;

  TimelineNode(
      long firstTime, long lastTime, long maxGap, @Nullable Accumulator @Nullable [] accumulators) {
    this.firstTime = firstTime;
    this.lastTime = lastTime;
    this.maxGap = maxGap;
    this.accumulators = accumulators;
  }

  /**
   * Returns one accumulator over all events of this node for each factory of the schema; null where
   * it is omitted.
   */
  final @Nullable Accumulator[] getAccumulators(AggregationSchema schema) {
    @Nullable Accumulator[] result = accumulators;
    if (result == null) {
      result = new @Nullable Accumulator[schema.accumulatorFactories().size()];
      for (int accumulatorIndex = 0; accumulatorIndex < result.length; accumulatorIndex++) {
        Accumulator accumulator = computeAccumulator(schema, accumulatorIndex);
        result[accumulatorIndex] =
            accumulator == null
                    || accumulator.getValueCount() > MAX_ACCUMULATOR_VALUES
                    || accumulator.getByteSize() > MAX_ACCUMULATOR_BYTES
                ? null
                : accumulator;
      }
      accumulators = result;
    }
    return result;
  }

  /** Computes one accumulator over this node; null if a child omits it. */
  abstract @Nullable Accumulator computeAccumulator(AggregationSchema schema, int accumulatorIndex);
}

package dev.tandem.features.timeline;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.aggregate.EventBlock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Compacts old events to tiles for lookups at or after {@code earliest}. No window bound of such a
 * lookup falls inside a tile, and events that none of their windows covers are dropped. Events and
 * existing tiles must be added in time order.
 */
final class TileCompactor {
  private final AggregationSchema schema;
  private final Consumer<Tile> output;
  private final long earliest;
  private final long lookbackStart;
  private final long minSessionGap;

  private @Nullable Accumulator @Nullable [] accumulators;
  private long firstTime;
  private long lastTime;
  private long tileEnd;

  TileCompactor(AggregationSchema schema, long earliest, Consumer<Tile> output) {
    this.schema = schema;
    this.output = output;
    this.earliest = earliest;
    this.lookbackStart = schema.getLookbackStart(earliest);
    this.minSessionGap =
        schema.features().stream()
            .mapToLong(feature -> feature.window().getSessionGap().orElse(Long.MAX_VALUE))
            .min()
            .orElseThrow();
  }

  void add(EventBlock events, int index) {
    if (events.getTime(index) >= lookbackStart) {
      for (Accumulator accumulator :
          extendOrStartTile(events.getTime(index), events.getTime(index))) {
        if (accumulator != null) {
          accumulator.add(events, index, index + 1);
        }
      }
    }
  }

  void add(Tile tile) {
    if (tile.firstTime >= lookbackStart) {
      @Nullable Accumulator[] current = extendOrStartTile(tile.firstTime, tile.lastTime);
      for (int accumulatorIndex = 0; accumulatorIndex < current.length; accumulatorIndex++) {
        Accumulator accumulator = current[accumulatorIndex];
        if (accumulator != null) {
          accumulator.merge(requireNonNull(tile.getAccumulators(schema)[accumulatorIndex]));
        }
      }
    }
  }

  /**
   * Emits the current tile. Its gaps are too short to end a session, so its maximum gap is recorded
   * as 0.
   */
  void finish() {
    if (accumulators != null) {
      output.accept(new Tile(firstTime, lastTime, 0, accumulators, Tile.NO_PAGE));
      accumulators = null;
    }
  }

  /**
   * Extends the current tile to {@code [from, to]}, or starts a new one, and returns its
   * accumulators.
   */
  private @Nullable Accumulator[] extendOrStartTile(long from, long to) {
    if (accumulators != null && from < tileEnd && from - lastTime <= minSessionGap) {
      lastTime = Math.max(lastTime, to);
      return accumulators;
    }
    finish();
    @Nullable Accumulator[] newAccumulators =
        new @Nullable Accumulator[schema.accumulatorFactories().size()];
    firstTime = from;
    lastTime = to;
    tileEnd = Long.MAX_VALUE;
    for (WindowedFeature feature : schema.features()) {
      long start = feature.window().getStart(earliest);
      tileEnd = Math.min(tileEnd, from < start ? start : feature.window().getNextBoundary(from));
      if (from >= start) {
        newAccumulators[feature.accumulatorIndex()] =
            schema.accumulatorFactories().get(feature.accumulatorIndex()).createAccumulator();
      }
    }
    accumulators = newAccumulators;
    return newAccumulators;
  }
}

package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.AccumulatorFactory;
import dev.tandem.features.value.Type;
import java.util.List;

/**
 * The layout of an aggregation's timelines. Immutable and thread-safe.
 *
 * @param inputs the types of the input columns of each event
 * @param accumulatorFactories the factory of each accumulator in a tile
 * @param features the features that are evaluated from those accumulators
 */
public record AggregationSchema(
    List<Type> inputs,
    List<AccumulatorFactory> accumulatorFactories,
    List<WindowedFeature> features) {
  public AggregationSchema {
    inputs = List.copyOf(inputs);
    accumulatorFactories = List.copyOf(accumulatorFactories);
    features = List.copyOf(features);
  }

  /** Returns the earliest event time that a lookup at or after {@code earliest} can cover. */
  public long getLookbackStart(long earliest) {
    return features.stream()
        .mapToLong(feature -> feature.window().getStart(earliest))
        .min()
        .orElseThrow();
  }

  /**
   * Returns the time from which lookups at or after {@code earliest} need individual events.
   * Earlier events can be compacted to tiles.
   */
  public long getCompactionBoundary(long earliest) {
    return features.stream()
        .mapToLong(feature -> feature.window().getCompactionBoundary(earliest))
        .min()
        .orElseThrow();
  }
}

package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Aggregate;
import dev.tandem.features.aggregate.AggregateCall;
import dev.tandem.features.window.Window;

/**
 * An aggregate over a window.
 *
 * @param description describes the feature for users
 * @param accumulatorIndex the index of its accumulator factory in the {@link AggregationSchema}
 */
public record WindowedFeature(
    String name,
    String description,
    AggregateCall call,
    Aggregate aggregate,
    Window window,
    int accumulatorIndex) {}

/**
 * Aggregate functions and their accumulators. Merging is associative and commutative, so every
 * layer computes the same value however the events are split. To add an aggregate, register an
 * {@link AggregateFunction} in {@link Aggregates}. If no existing accumulator fits, also implement
 * {@link Accumulator} and {@link AccumulatorFactory}.
 */
@NullMarked
package dev.tandem.features.aggregate;

import org.jspecify.annotations.NullMarked;

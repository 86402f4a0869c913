package dev.tandem.features.aggregate;

import dev.tandem.features.value.Type;
import org.jspecify.annotations.Nullable;

/**
 * A type-checked aggregate call: how to accumulate events, and how to evaluate the result.
 * Immutable and thread-safe.
 *
 * @param accumulatorFactory creates the accumulators
 * @param type the type of the values that {@code evaluator} returns
 */
public record Aggregate(
    AccumulatorFactory accumulatorFactory, Type type, ResultEvaluator evaluator) {
  /** Computes an aggregate's final value. Must be thread-safe. */
  public interface ResultEvaluator {
    /**
     * Evaluates an accumulator without modifying it.
     *
     * @return a value of the aggregate's type, null, or an {@link
     *     dev.tandem.features.value.EvaluationError}
     */
    @Nullable Object evaluate(Accumulator accumulator);
  }
}

package dev.tandem.serving;

import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Micros;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of looking up one row. The arrays are shared, and must not be modified.
 *
 * @param at the time at which the windows were evaluated
 * @param values one for each output of the query: a value, null or an {@code EvaluationError}
 * @param aggregationResults one for each aggregation that the query reads, in the same order
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record LookupResult(
    Instant at, @Nullable Object[] values, List<AggregationResult> aggregationResults) {

  /**
   * Returns the earliest as-of time, in epoch microseconds, of the aggregations that {@code output}
   * depends on. It is null if one of them has none yet, and {@link #at} if there is no such
   * aggregation.
   *
   * @param query the query that produced this result
   */
  public @Nullable Long getAsOf(FeatureQuery query, FeatureNode output) {
    long earliest = query.getDependencies(output).isEmpty() ? Micros.of(at) : Long.MAX_VALUE;
    for (int readIndex : query.getDependencies(output)) {
      Long asOf = aggregationResults.get(readIndex).asOf();
      if (asOf == null) {
        return null;
      }
      earliest = Math.min(earliest, asOf);
    }
    return earliest;
  }

  /** Returns whether any aggregation that {@code output} of {@code query} depends on is stale. */
  public boolean isStale(FeatureQuery query, FeatureNode output) {
    for (int readIndex : query.getDependencies(output)) {
      if (aggregationResults.get(readIndex).stale()) {
        return true;
      }
    }
    return false;
  }

  /**
   * One aggregation's values and their freshness.
   *
   * @param asOf the values include all events that had arrived by this time, in epoch microseconds;
   *     null if that time is unknown
   * @param stale whether the values may lack events that they should include by now
   * @param batchValues the values over the batch view's events alone; null unless the aggregation
   *     is live and an explanation was requested
   * @param realtimeValues the same for the real-time view's events
   */
  public record AggregationResult(
      @Nullable Object[] values,
      @Nullable Long asOf,
      boolean stale,
      @Nullable Object @Nullable [] batchValues,
      @Nullable Object @Nullable [] realtimeValues) {}
}

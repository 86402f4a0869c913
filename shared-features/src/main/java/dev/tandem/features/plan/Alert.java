package dev.tandem.features.plan;

import dev.tandem.features.value.Micros;
import dev.tandem.features.window.TimeGrid;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A condition on a feature view's features, evaluated for each active key at each step of {@code
 * every}. Times and durations are in microseconds. Immutable and thread-safe.
 *
 * @param consecutiveCount the number of consecutive true evaluations at which it fires
 * @param grace how far the watermark must be past a step before that step is evaluated
 * @param forgetAfter how long a key stays active after its last event
 * @param query the query whose two outputs are the condition and the key's last event time
 */
public record Alert(
    String name,
    FeatureView view,
    TimeGrid every,
    int consecutiveCount,
    long grace,
    long forgetAfter,
    FeatureQuery query) {
  /**
   * The hidden feature that holds a key's last event time in a feature view with alerts. It is not
   * a valid name in a definition.
   */
  public static final String LAST_EVENT = "_last_event";

  /** Returns the live aggregation of the feature view, which receives all of its events. */
  public Aggregation getLiveAggregation() {
    return ((FeatureNode.Aggregated) query.getOutputs().getLast()).aggregation();
  }

  /**
   * Returns the query's request row at time {@code at} for {@code key}, a map from column name to
   * value.
   */
  public @Nullable Object[] createRequestRow(Map<String, @Nullable Object> key, long at) {
    @Nullable Object[] row = new @Nullable Object[query.getRequestColumns().size()];
    row[0] = Micros.toInstant(at);
    for (int slot = 1; slot < row.length; slot++) {
      row[slot] = key.get(query.getRequestColumns().get(slot).name());
    }
    return row;
  }

  /**
   * Returns whether the condition in the query's {@code values} is true and the key is active at
   * {@code at}.
   */
  public boolean isConditionMet(@Nullable Object[] values, long at) {
    return Boolean.TRUE.equals(values[0]) && isKeyActive(getLastEventTime(values), at);
  }

  /**
   * Returns the key's last event time from the query's {@code values}; {@link Long#MIN_VALUE} if it
   * has no event.
   */
  public static long getLastEventTime(@Nullable Object[] values) {
    return values[1] instanceof Instant last ? Micros.of(last) : Long.MIN_VALUE;
  }

  /**
   * Returns whether a key whose last event was at {@code lastEventTime} is still active at {@code
   * at}.
   */
  public boolean isKeyActive(long lastEventTime, long at) {
    return lastEventTime >= at - forgetAfter;
  }

  /** Returns the latest step that can be evaluated at {@code watermark}. */
  public long getLatestDueStep(long watermark) {
    return every.floor(watermark - grace);
  }

  /**
   * Returns how long before the watermark an evaluation may read values. It allows for local days
   * of 25 hours.
   */
  long getLookback() {
    return grace
        + consecutiveCount
            * (every.length() + (every instanceof TimeGrid.Calendar ? Micros.HOUR : 0));
  }
}

package dev.tandem.alerting;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.alert.LatestEventTimes;
import dev.tandem.features.value.Micros;

/**
 * The event-time progress of one source, in epoch microseconds. It follows the latest event time
 * that is not an outlier, also advances at the rate of the clock, and never passes the source's
 * as-of time, up to which lookups include every event.
 *
 * @param time {@link #NONE} until the first such event time or batch view
 * @param sourceAsOf the source's as-of time when the watermark last advanced
 */
record Watermark(
    @JsonProperty("time") long time,
    @JsonProperty("shownUpTo") long sourceAsOf,
    @JsonProperty("latest") LatestEventTimes latestEventTimes) {
  static final long NONE = Long.MIN_VALUE;
  static final Watermark START = new Watermark(NONE, 0, LatestEventTimes.NONE);

  /**
   * Returns the watermark for a new as-of time. {@code minTime} is a lower bound, or {@link #NONE}.
   */
  Watermark advanceTo(long newAsOf, long minTime) {
    // A new leader may be behind the previous one, and then waits. If sourceAsOf is in the future,
    // the clock was set back, and pacing restarts from the new time.
    if (newAsOf < sourceAsOf && sourceAsOf <= Micros.now()) {
      return this;
    }
    long pacedTime = time == NONE ? NONE : time + Math.max(0, newAsOf - sourceAsOf);
    return new Watermark(
        Math.min(
            newAsOf,
            Math.max(
                Math.max(pacedTime, minTime),
                latestEventTimes.findLatestPlausibleTime(Micros.now()).orElse(NONE))),
        newAsOf,
        latestEventTimes);
  }
}

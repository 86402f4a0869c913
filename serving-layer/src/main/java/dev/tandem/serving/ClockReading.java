package dev.tandem.serving;

import dev.tandem.features.value.Micros;
import java.util.concurrent.TimeUnit;

/**
 * One instant on both of this process's clocks.
 *
 * @param nanos by {@link System#nanoTime}, which orders instants even if the wall clock is set
 * @param wallMicros by the wall clock as it was set at that instant
 */
record ClockReading(long nanos, long wallMicros) {
  static ClockReading now() {
    return new ClockReading(System.nanoTime(), Micros.now());
  }

  /** Returns the earlier of this instant and the one at {@code limitNanos}. */
  ClockReading limitTo(long limitNanos) {
    long excessNanos = Math.max(0, nanos - limitNanos);
    return new ClockReading(
        nanos - excessNanos, wallMicros - TimeUnit.NANOSECONDS.toMicros(excessNanos));
  }

  boolean isAtOrAfter(long otherNanos) {
    return nanos - otherNanos >= 0;
  }

  /**
   * Returns {@link #wallMicros}, moved back by as much as the wall clock was set back since.
   *
   * @param nowMicros the current wall-clock time
   */
  long toCurrentWallMicros(long nowMicros) {
    long derivedMicros = nowMicros - TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - nanos);
    // The tolerance keeps the result constant while the clocks differ only by read jitter.
    return wallMicros - derivedMicros > 100 * Micros.MILLISECOND ? derivedMicros : wallMicros;
  }
}

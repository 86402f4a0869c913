package dev.tandem.kafka;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Detects that the wall clock was set back. Kafka's clients schedule heartbeats, metadata
 * refreshes, commits and punctuations by the wall clock, so they suspend those for the length of
 * the step. The owner of a long-lived client replaces it when this reports one. Not thread-safe.
 */
public final class ClockStepDetector {
  /** A shorter step suspends a client for less time than its replacement takes. */
  private static final Duration MIN_STEP = Duration.ofSeconds(2);

  private long previousOffsetMillis = readOffsetMillis();

  /** Returns whether the wall clock was set back since the previous call, or since construction. */
  public boolean pollBackwardStep() {
    long offsetMillis = readOffsetMillis();
    long stepMillis = previousOffsetMillis - offsetMillis;
    previousOffsetMillis = offsetMillis;
    return stepMillis > MIN_STEP.toMillis();
  }

  /** Returns the wall clock minus the monotonic clock, from readings with no pause between them. */
  private static long readOffsetMillis() {
    while (true) {
      long startNanos = System.nanoTime();
      long wallMillis = System.currentTimeMillis();
      if (System.nanoTime() - startNanos < MIN_STEP.toNanos() / 10) {
        return wallMillis - TimeUnit.NANOSECONDS.toMillis(startNanos);
      }
    }
  }
}

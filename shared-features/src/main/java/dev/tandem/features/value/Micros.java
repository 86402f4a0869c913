package dev.tandem.features.value;

import java.time.Instant;

/**
 * Conversions for times and durations in microseconds. Times count from the Unix epoch, and range
 * from {@link #MIN} in year 1 to {@link #MAX} in year 9999.
 */
public final class Micros {
  public static final long MILLISECOND = 1_000;
  public static final long SECOND = 1_000_000;
  public static final long MINUTE = 60 * SECOND;
  public static final long HOUR = 60 * MINUTE;
  public static final long DAY = 24 * HOUR;
  public static final long MIN = -62_135_596_800L * SECOND;
  public static final long MAX = 253_402_300_800L * SECOND - 1;

  private Micros() {}

  /** Converts {@code instant}, truncating its nanoseconds. */
  public static long of(Instant instant) {
    return instant.getEpochSecond() * SECOND + instant.getNano() / 1_000;
  }

  public static Instant toInstant(long micros) {
    return Instant.ofEpochSecond(
        Math.floorDiv(micros, SECOND), Math.floorMod(micros, SECOND) * 1_000);
  }

  public static boolean isInRange(Instant instant) {
    return instant.getEpochSecond() >= MIN / SECOND && instant.getEpochSecond() <= MAX / SECOND;
  }

  public static long now() {
    return of(Instant.now());
  }

  /** Formats a time as ISO 8601 in UTC. */
  public static String format(long micros) {
    return toInstant(micros).toString();
  }
}

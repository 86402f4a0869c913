package dev.tandem.features.window;

import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats durations such as {@code 90m}, as microseconds of elapsed time. */
public final class Durations {
  private static final Pattern DURATION = Pattern.compile("(\\d{1,15})(ms|s|m|h|d)");
  private static final long MAX_DURATION = 36_500 * Micros.DAY;

  private Durations() {}

  /**
   * Parses an integer followed by ms, s, m, h or d.
   *
   * @throws InvalidValueException if {@code text} is malformed or outside 1ms to 36500d
   */
  public static long parse(String text) {
    Matcher matcher = DURATION.matcher(text);
    if (!matcher.matches()) {
      throw new InvalidValueException(
          text, "is not a duration. Write a whole number and ms, s, m, h or d, as in 90m or 7d");
    }
    long unit =
        switch (matcher.group(2)) {
          case "ms" -> Micros.MILLISECOND;
          case "s" -> Micros.SECOND;
          case "m" -> Micros.MINUTE;
          case "h" -> Micros.HOUR;
          default -> Micros.DAY;
        };
    long count = Long.parseLong(matcher.group(1));
    if (count == 0 || count > MAX_DURATION / unit) {
      throw new InvalidValueException(text, "is out of range: a duration is from 1ms to 36500d");
    }
    return count * unit;
  }

  /** Formats {@code micros} in the largest unit that divides it, down to milliseconds. */
  public static String format(long micros) {
    if (micros % Micros.DAY == 0) {
      return micros / Micros.DAY + "d";
    }
    if (micros % Micros.HOUR == 0) {
      return micros / Micros.HOUR + "h";
    }
    if (micros % Micros.MINUTE == 0) {
      return micros / Micros.MINUTE + "m";
    }
    return micros % Micros.SECOND == 0
        ? micros / Micros.SECOND + "s"
        : micros / Micros.MILLISECOND + "ms";
  }
}

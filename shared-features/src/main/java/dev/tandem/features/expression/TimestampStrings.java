package dev.tandem.features.expression;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses and formats timestamps as Spark's casts do. */
final class TimestampStrings {
  private static final Pattern TIMESTAMP_PATTERN =
      Pattern.compile(
          "(\\d{4})(?:-(\\d\\d?)(?:-(\\d\\d?)(?:["
              + " T](\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d*+))?\\s*+([-+A-Za-z].*)?)?)?)?)?)?");
  private static final DateTimeFormatter FORMAT =
      new DateTimeFormatterBuilder()
          .appendPattern("uuuu-MM-dd HH:mm:ss")
          .appendFraction(ChronoField.NANO_OF_SECOND, 0, 6, true)
          .toFormatter(Locale.ROOT);

  private TimestampStrings() {}

  static String format(Instant time, ZoneId zone) {
    return FORMAT.format(time.atZone(zone));
  }

  /** Every field after the year is optional. A zone may follow the seconds. */
  static @Nullable Instant parse(String text, ZoneId zone) {
    Matcher parts = TIMESTAMP_PATTERN.matcher(text.trim());
    if (!parts.matches()) {
      return null;
    }
    String fraction = Objects.requireNonNullElse(parts.group(7), "") + "000000";
    String zoneName = parts.group(8);
    return LocalDateTime.of(
            parseGroup(parts, 1, 0),
            parseGroup(parts, 2, 1),
            parseGroup(parts, 3, 1),
            parseGroup(parts, 4, 0),
            parseGroup(parts, 5, 0),
            parseGroup(parts, 6, 0),
            Integer.parseInt(fraction.substring(0, 6)) * 1_000)
        .atZone(zoneName == null ? zone : parseZone(zoneName))
        .toInstant();
  }

  static ZoneId parseZone(String name) {
    return ZoneId.of(name.replaceFirst("([+-])(\\d):", "$10$2:"), ZoneId.SHORT_IDS);
  }

  private static int parseGroup(Matcher parts, int group, int defaultValue) {
    String digits = parts.group(group);
    return digits == null ? defaultValue : Integer.parseInt(digits);
  }
}

package dev.tandem.features.value;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The text format of a timestamp column. Times without an offset are read in the project's zone.
 * Immutable and thread-safe.
 */
public sealed interface TimestampFormat {
  /**
   * Parses the argument of {@code timestamp(...)}: an epoch unit or a pattern.
   *
   * @throws InvalidValueException if it is neither
   */
  static TimestampFormat of(String argument) {
    return switch (argument) {
      case "s" -> new Epoch("s", 6);
      case "ms" -> new Epoch("ms", 3);
      case "us" -> new Epoch("us", 0);
      default -> Patterned.of(argument);
    };
  }

  /**
   * Parses {@code text}, truncated to microseconds.
   *
   * @throws InvalidValueException if it does not match, or is outside the years 1 to 9999
   */
  default Instant parse(String text, ZoneId zone) {
    Instant instant;
    try {
      instant = parseUnchecked(text, zone);
    } catch (DateTimeException | ArithmeticException | NumberFormatException _) {
      InvalidValueException mismatch =
          new InvalidValueException(text, "is not " + describeExpected());
      throw switch (this) {
        case Iso _ ->
            mismatch.withFormatAdvice(
                "declare another spelling as in timestamp(ms) or timestamp(d/M/yyyy H:mm)");
        case Patterned _ ->
            mismatch.withFormatAdvice("fix the value or the pattern in timestamp(...)");
        case Epoch _ -> mismatch;
      };
    }
    if (!Micros.isInRange(instant)) {
      throw new InvalidValueException(
          text, "lies outside the years 1 to 9999; check the column's unit");
    }
    return instant.truncatedTo(ChronoUnit.MICROS);
  }

  /** Formats {@code time}. A pattern may lose precision. */
  default String formatTime(Instant time, ZoneId zone) {
    return switch (this) {
      case Iso _ -> time.toString();
      case Epoch epoch ->
          BigDecimal.valueOf(Micros.of(time), epoch.digits()).stripTrailingZeros().toPlainString();
      case Patterned patterned -> patterned.format().format(time.atZone(zone));
    };
  }

  /** Parses {@code text} without range checks or error translation. Callers use {@link #parse}. */
  Instant parseUnchecked(String text, ZoneId zone);

  /** Returns a noun phrase that describes this format in error messages. */
  String describeExpected();

  private static Instant resolve(TemporalAccessor parsed, ZoneId zone) {
    LocalTime time = parsed.query(TemporalQueries.localTime());
    ZoneId parsedZone = parsed.query(TemporalQueries.zone());
    return LocalDate.from(parsed)
        .atTime(time == null ? LocalTime.MIDNIGHT : time)
        .atZone(parsedZone == null ? zone : parsedZone)
        .toInstant();
  }

  /** ISO 8601, with a T or a space, with or without an offset, or a date alone. */
  record Iso() implements TimestampFormat {
    private static final int DATE_LENGTH = 10;
    private static final DateTimeFormatter FORMAT =
        new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendLiteral('T')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ]")
            .optionalStart()
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    @Override
    public Instant parseUnchecked(String text, ZoneId zone) {
      Instant fastResult = parseFastPath(text, zone);
      if (fastResult != null) {
        return fastResult;
      }
      boolean hasSpaceSeparator = text.length() > DATE_LENGTH && text.charAt(DATE_LENGTH) == ' ';
      String normalized =
          hasSpaceSeparator
              ? text.substring(0, DATE_LENGTH) + 'T' + text.substring(DATE_LENGTH + 1)
              : text;
      return resolve(FORMAT.parse(normalized), zone);
    }

    /**
     * A fast path for {@code yyyy-MM-ddTHH:mm:ss[.fraction][Z]}; null for other text. {@link
     * DateTimeFormatter} would cost more than the rest of a record's decoding.
     */
    private static @Nullable Instant parseFastPath(String text, ZoneId zone) {
      boolean utc = text.endsWith("Z");
      int end = text.length() - (utc ? 1 : 0);
      String template = "0000-00-00T00:00:00.000000000";
      if (end < 19 || end == 20 || end > template.length()) {
        return null;
      }
      for (int i = 0; i < end; i++) {
        char actual = text.charAt(i);
        char expected = template.charAt(i);
        if (expected == '0'
            ? actual < '0' || actual > '9'
            : actual != expected && !(expected == 'T' && actual == ' ')) {
          return null;
        }
      }
      int nanos = 0;
      for (int i = 20; i < template.length(); i++) {
        nanos = nanos * 10 + (i < end ? text.charAt(i) - '0' : 0);
      }
      LocalDateTime local =
          LocalDateTime.of(
              parseTwoDigits(text, 0) * 100 + parseTwoDigits(text, 2),
              parseTwoDigits(text, 5),
              parseTwoDigits(text, 8),
              parseTwoDigits(text, 11),
              parseTwoDigits(text, 14),
              parseTwoDigits(text, 17),
              nanos);
      return utc ? local.toInstant(ZoneOffset.UTC) : local.atZone(zone).toInstant();
    }

    private static int parseTwoDigits(String text, int index) {
      return (text.charAt(index) - '0') * 10 + text.charAt(index + 1) - '0';
    }

    @Override
    public String describeExpected() {
      return "an ISO 8601 time such as 2027-01-05T10:00:00Z";
    }

    @Override
    public String toString() {
      return "timestamp";
    }
  }

  /** A count of units since the Unix epoch; a unit has {@code 10^digits} microseconds. */
  record Epoch(String unit, int digits) implements TimestampFormat {
    @Override
    public Instant parseUnchecked(String text, ZoneId zone) {
      if (Field.isShortInteger(text)) {
        return Micros.toInstant(
            Math.multiplyExact(Long.parseLong(text), Math.powExact(10L, digits)));
      }
      BigDecimal micros = Field.parseNumber(text).movePointRight(digits);
      return Micros.toInstant(micros.setScale(0, RoundingMode.FLOOR).longValueExact());
    }

    @Override
    public String describeExpected() {
      return "a number of " + unit + " since 1970";
    }

    @Override
    public String toString() {
      return "timestamp(" + unit + ")";
    }
  }

  /** A {@link DateTimeFormatter} pattern, with English names. */
  record Patterned(String pattern, DateTimeFormatter format) implements TimestampFormat {
    private static Patterned of(String pattern) {
      try {
        DateTimeFormatter format =
            new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(pattern)
                .parseDefaulting(ChronoField.ERA, 1)
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
        // A pattern that cannot read what it writes would misread every record.
        TemporalAccessor sample =
            format.parse(
                format.format(Instant.parse("2021-11-23T14:35:46Z").atZone(ZoneId.of("UTC"))));
        boolean hasTimeField =
            Stream.of(
                    ChronoField.HOUR_OF_AMPM,
                    ChronoField.MINUTE_OF_HOUR,
                    ChronoField.SECOND_OF_MINUTE)
                .anyMatch(sample::isSupported);
        if (sample.query(TemporalQueries.localDate()) != null
            && (sample.query(TemporalQueries.localTime()) != null || !hasTimeField)) {
          return new Patterned(pattern, format);
        }
      } catch (IllegalArgumentException | DateTimeException _) {
        // Reported below, with the valid pattern letters.
      }
      throw new InvalidValueException(
          pattern,
          "is not a complete time pattern. Use yyyy, M and d for the date and H, mm and ss for the"
              + " time (h needs a, for AM or PM), or one of the units s, ms and us");
    }

    @Override
    public Instant parseUnchecked(String text, ZoneId zone) {
      return resolve(format.parse(text), zone);
    }

    @Override
    public String describeExpected() {
      return "a time written as " + pattern;
    }

    @Override
    public String toString() {
      return "timestamp(" + pattern + ")";
    }
  }
}

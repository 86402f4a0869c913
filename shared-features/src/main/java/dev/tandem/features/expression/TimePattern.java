package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.STRING;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Spark datetime pattern, with English names. */
record TimePattern(DateTimeFormatter formatter, ZoneId zone) {
  private static final String LETTERS = "GyDMLdQqEFahKkHmsSVzOXxZ";
  private static final Pattern SEGMENT =
      Pattern.compile("'[^']*+'?|([A-Za-z])\\1*+|.", Pattern.DOTALL);

  static TimePattern forFormatting(Invocation call, int index) {
    return of(call, index, false);
  }

  static TimePattern forParsing(Invocation call, int index) {
    return of(call, index, true);
  }

  private static TimePattern of(Invocation call, int index, boolean forParsing) {
    String pattern = (String) call.getConstantArgument(index, STRING, "pattern");
    try {
      return new TimePattern(createFormatter(pattern, forParsing), call.zone());
    } catch (IllegalArgumentException _) {
      throw call.getArgument(index)
          .createError(
              "'"
                  + pattern
                  + "' is not a time pattern. Use yyyy, MM and dd for the date and HH, mm and ss"
                  + " for the time, and put other letters in quotes.");
    }
  }

  private static DateTimeFormatter createFormatter(String pattern, boolean forParsing) {
    DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
    StringBuilder pending = new StringBuilder();
    Matcher segments = SEGMENT.matcher(pattern);
    while (segments.find()) {
      String segment = segments.group();
      String letter = segments.group(1);
      if (letter != null
          && (!LETTERS.contains(letter) || (forParsing && "EFQq".contains(letter)))) {
        throw new IllegalArgumentException(letter);
      }
      if (forParsing && "S".equals(letter)) {
        builder.appendPattern(pending.toString());
        pending.setLength(0);
        builder.appendFraction(ChronoField.NANO_OF_SECOND, 1, segment.length(), false);
      } else {
        // A strict formatter cannot parse a year of the era without the era.
        pending.append(
            "y".equals(letter) && !pattern.contains("G") ? segment.replace('y', 'u') : segment);
      }
    }
    return builder
        .appendPattern(pending.toString())
        .toFormatter(Locale.US)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  String format(Instant time) {
    return formatter.format(time.atZone(zone));
  }

  /** The fields that the pattern lacks are those of midnight on 1 January 1970. */
  Instant parse(String text) {
    TemporalAccessor parsed = formatter.parse(text);
    LocalDate date = parsed.query(TemporalQueries.localDate());
    if (date == null) {
      int year = getField(parsed, ChronoField.YEAR, 1970);
      date =
          parsed.isSupported(ChronoField.DAY_OF_YEAR)
              ? LocalDate.ofYearDay(year, parsed.get(ChronoField.DAY_OF_YEAR))
              : LocalDate.of(
                  year,
                  getField(parsed, ChronoField.MONTH_OF_YEAR, 1),
                  getField(parsed, ChronoField.DAY_OF_MONTH, 1));
    }
    int hour =
        getField(parsed, ChronoField.HOUR_OF_AMPM, 0)
            + 12 * getField(parsed, ChronoField.AMPM_OF_DAY, 0);
    ZoneId parsedZone = parsed.query(TemporalQueries.zone());
    return date.atTime(
            getField(parsed, ChronoField.HOUR_OF_DAY, hour),
            getField(parsed, ChronoField.MINUTE_OF_HOUR, 0),
            getField(parsed, ChronoField.SECOND_OF_MINUTE, 0),
            getField(parsed, ChronoField.NANO_OF_SECOND, 0))
        .atZone(parsedZone == null ? zone : parsedZone)
        .toInstant()
        .truncatedTo(ChronoUnit.MICROS);
  }

  private static int getField(TemporalAccessor parsed, ChronoField field, int defaultValue) {
    return parsed.isSupported(field) ? parsed.get(field) : defaultValue;
  }
}

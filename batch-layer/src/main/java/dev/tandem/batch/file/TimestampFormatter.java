package dev.tandem.batch.file;

import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.TimestampFormat;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;

/**
 * Formats an Instant, a LocalDateTime or a LocalDate so that its field parses the text to the same
 * time.
 */
final class TimestampFormatter {
  private TimestampFormatter() {}

  static String formatIso(Object time) {
    return switch (time) {
      case LocalDate date -> date.toString();
      case LocalDateTime local -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local);
      default -> ((Instant) time).toString();
    };
  }

  static String formatForField(Object time, Field field, ZoneId zone) {
    ZonedDateTime zoned =
        switch (time) {
          case LocalDate date -> date.atStartOfDay(zone);
          case LocalDateTime local -> local.atZone(zone);
          default -> ((Instant) time).atZone(zone);
        };
    if (field.timestampFormat() instanceof TimestampFormat.Iso) {
      return formatIso(time);
    }
    String text = field.timestampFormat().formatTime(zoned.toInstant(), zone);
    if (field.timestampFormat() instanceof TimestampFormat.Patterned patterned
        && !patterned.parse(text, zone).equals(zoned.toInstant())) {
      throw new InvalidValueException(
          "has the time %s in '%s', which %s cannot hold exactly; declare the column as timestamp"
              .formatted(formatIso(time), field.name(), patterned));
    }
    return text;
  }
}

package dev.tandem.features.expression;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.value.Micros;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The units of intervals and time functions, with Spark's arithmetic in local time. */
enum TimeUnit {
  MICROSECOND(1, ChronoUnit.MICROS),
  MILLISECOND(Micros.MILLISECOND, ChronoUnit.MILLIS),
  SECOND(Micros.SECOND, ChronoUnit.SECONDS),
  MINUTE(Micros.MINUTE, ChronoUnit.MINUTES),
  HOUR(Micros.HOUR, ChronoUnit.HOURS),
  DAY(Micros.DAY, ChronoUnit.DAYS),
  WEEK(7 * Micros.DAY, ChronoUnit.WEEKS),
  MONTH(1, ChronoUnit.MONTHS),
  QUARTER(3, ChronoUnit.MONTHS),
  YEAR(12, ChronoUnit.MONTHS);

  private final long sizeInBaseUnits;
  private final ChronoUnit chronoUnit;

  TimeUnit(long sizeInBaseUnits, ChronoUnit chronoUnit) {
    this.sizeInBaseUnits = sizeInBaseUnits;
    this.chronoUnit = chronoUnit;
  }

  /** The unit with this name, in the singular or the plural. */
  static @Nullable TimeUnit find(String name) {
    for (TimeUnit unit : values()) {
      if (name.equalsIgnoreCase(unit.name()) || name.equalsIgnoreCase(unit.name() + "s")) {
        return unit;
      }
    }
    return null;
  }

  static TimeUnit of(String name, int offset) {
    TimeUnit unit = find(name);
    if (unit == null) {
      List<String> names = Arrays.stream(values()).map(TimeUnit::toString).toList();
      throw new ExpressionException(
          "'" + name + "' is not a time unit. " + NameSuggestions.suggest(name, names), offset);
    }
    return unit;
  }

  TimeUnit getBaseUnit() {
    return chronoUnit == ChronoUnit.MONTHS ? MONTH : MICROSECOND;
  }

  /** Returns the length of this unit in {@link #getBaseUnit base units}. */
  long getSizeInBaseUnits() {
    return sizeInBaseUnits;
  }

  /** Units below a day are elapsed time; the others follow the local calendar. */
  Instant add(long amount, Instant time, ZoneId zone) {
    return chronoUnit.isTimeBased()
        ? time.plus(amount, chronoUnit)
        : addInterval(amount, time, zone);
  }

  /** Every complete 24 hours of an interval is a local day; the rest is elapsed time. */
  Instant addInterval(long amount, Instant time, ZoneId zone) {
    long total = Math.multiplyExact(amount, sizeInBaseUnits);
    if (getBaseUnit() == MONTH) {
      return time.atZone(zone).plusMonths(total).toInstant();
    }
    long days = total / Micros.DAY;
    Instant shifted = days == 0 ? time : time.atZone(zone).plusDays(days).toInstant();
    return shifted.plus(total % Micros.DAY, ChronoUnit.MICROS);
  }

  /** Counts the complete units between the local times of {@code start} and {@code end}. */
  long countBetween(Instant start, Instant end, ZoneId zone) {
    long count =
        chronoUnit.between(
            LocalDateTime.ofInstant(start, zone), LocalDateTime.ofInstant(end, zone));
    return getBaseUnit() == MONTH ? count / sizeInBaseUnits : count;
  }

  Instant truncate(Instant time, ZoneId zone) {
    ZonedDateTime local = time.atZone(zone);
    LocalDate date = local.toLocalDate();
    ZonedDateTime start =
        switch (this) {
          case YEAR -> date.withDayOfYear(1).atStartOfDay(zone);
          case QUARTER -> date.with(IsoFields.DAY_OF_QUARTER, 1).atStartOfDay(zone);
          case MONTH -> date.withDayOfMonth(1).atStartOfDay(zone);
          case WEEK -> date.with(DayOfWeek.MONDAY).atStartOfDay(zone);
          default -> local.truncatedTo(chronoUnit);
        };
    return start.toInstant();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

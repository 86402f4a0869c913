package dev.tandem.features.window;

import dev.tandem.features.value.Micros;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;

/**
 * A sequence of instants at regular intervals, to which windows, refreshes and alerts are aligned.
 */
public sealed interface TimeGrid {
  /**
   * Parses a duration as the grid's interval. One written in days counts local days in {@code
   * zone}.
   *
   * @throws dev.tandem.features.value.InvalidValueException if {@code text} is not a duration
   */
  static TimeGrid parse(String text, ZoneId zone) {
    long length = Durations.parse(text);
    return text.endsWith("d")
        ? new Calendar(length / Micros.DAY, ChronoUnit.DAYS, zone)
        : new Elapsed(length);
  }

  /** Returns the last instant of the grid at or before {@code time}. */
  long floor(long time);

  /** Returns the first instant of the grid after {@code time}. */
  long next(long time);

  /** Adds {@code steps} intervals to {@code time}, which need not be on the grid. */
  long plus(long time, long steps);

  /** Returns the nominal interval. Actual calendar intervals vary. */
  long length();

  /** Multiples of a duration, from the Unix epoch. */
  record Elapsed(long length) implements TimeGrid {
    @Override
    public long floor(long time) {
      return time - Math.floorMod(time, length);
    }

    @Override
    public long next(long time) {
      return floor(time) + length;
    }

    @Override
    public long plus(long time, long steps) {
      return time + steps * length;
    }
  }

  /**
   * Local midnights: every {@code count} days from the Unix epoch, every Monday, or the first of
   * every month.
   */
  record Calendar(long count, ChronoUnit unit, ZoneId zone) implements TimeGrid {
    @Override
    public long floor(long time) {
      return floorMinusUnits(time, 0);
    }

    @Override
    public long next(long time) {
      return floorMinusUnits(time, -count);
    }

    @Override
    public long plus(long time, long steps) {
      return Micros.of(Micros.toInstant(time).atZone(zone).plus(steps * count, unit).toInstant());
    }

    @Override
    public long length() {
      return count * unit.getDuration().toSeconds() * Micros.SECOND;
    }

    /** Returns the local midnight {@code units} calendar units before {@code floor(time)}. */
    long floorMinusUnits(long time, long units) {
      LocalDate day = LocalDate.ofInstant(Micros.toInstant(time), zone);
      // Some zones have set their clocks back across midnight; the grid must not move back with
      // them.
      if (getStartOfDay(day.plusDays(1)) <= time) {
        day = day.plusDays(1);
      }
      LocalDate first =
          switch (unit) {
            case WEEKS -> day.with(DayOfWeek.MONDAY);
            case MONTHS -> day.withDayOfMonth(1);
            default -> day.minusDays(Math.floorMod(day.toEpochDay(), count));
          };
      return getStartOfDay(first.minus(units, unit));
    }

    private long getStartOfDay(LocalDate day) {
      return day.atStartOfDay(zone).toEpochSecond() * Micros.SECOND;
    }
  }
}

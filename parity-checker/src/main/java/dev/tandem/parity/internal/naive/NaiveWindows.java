package dev.tandem.parity.internal.naive;

import dev.tandem.features.value.Micros;
import dev.tandem.features.window.TimeGrid;
import dev.tandem.features.window.Window;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Selects the events of a window from a list, directly from the definition of each window type. */
final class NaiveWindows {
  private NaiveWindows() {}

  /**
   * Returns the {@code events}, which are in time order, that {@code window} includes at {@code
   * time}.
   */
  static List<NaiveModel.Event> selectEvents(
      Window window, List<NaiveModel.Event> events, long time) {
    return switch (window) {
      case Window.Offset(Window inner, long by) -> selectEvents(inner, events, time - by);
      case Window.Sliding(long length) -> selectRange(events, time - length, time);
      case Window.Stepped(long length, TimeGrid step) ->
          selectRange(events, floor(time - length, step, 0), time);
      case Window.Hopping(long length, TimeGrid.Elapsed step) ->
          selectRange(events, floor(time, step, 0) - length, floor(time, step, 0));
      case Window.CalendarHopping(long units, TimeGrid.Calendar step) ->
          selectRange(events, floor(time, step, units), floor(time, step, 0));
      case Window.Lifetime _ -> selectRange(events, Long.MIN_VALUE, time);
      case Window.Session(long gap) -> {
        List<NaiveModel.Event> before = selectRange(events, Long.MIN_VALUE, time);
        int first = before.size();
        for (long later = time; first > 0 && later - before.get(first - 1).time() <= gap; first--) {
          later = before.get(first - 1).time();
        }
        yield before.subList(first, before.size());
      }
    };
  }

  /**
   * Returns the last grid point at or before {@code time}, minus {@code unitsBack} calendar units.
   */
  static long floor(long time, TimeGrid step, long unitsBack) {
    if (!(step instanceof TimeGrid.Calendar(long count, ChronoUnit unit, ZoneId zone))) {
      return Math.floorDiv(time, step.length()) * step.length();
    }
    LocalDate day = LocalDate.ofInstant(Micros.toInstant(time), zone).plusDays(1);
    while (Micros.of(day.atStartOfDay(zone).toInstant()) > time
        || !isPeriodStart(day, count, unit)) {
      day = day.minusDays(1);
    }
    return Micros.of(day.minus(unitsBack, unit).atStartOfDay(zone).toInstant());
  }

  private static boolean isPeriodStart(LocalDate day, long count, ChronoUnit unit) {
    return switch (unit) {
      case WEEKS -> day.getDayOfWeek() == DayOfWeek.MONDAY;
      case MONTHS -> day.getDayOfMonth() == 1;
      default -> day.toEpochDay() % count == 0;
    };
  }

  private static List<NaiveModel.Event> selectRange(
      List<NaiveModel.Event> events, long from, long to) {
    return events.stream().filter(event -> event.time() >= from && event.time() < to).toList();
  }
}

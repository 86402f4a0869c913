package dev.tandem.features.window;

import java.util.Locale;
import java.util.OptionalLong;

/**
 * The range of event times that a feature covers. For a lookup time, it is {@link #getStart}
 * inclusive to {@link #getEnd} exclusive. Both bounds are non-decreasing in the lookup time. The
 * layers use windows only through these methods.
 */
public sealed interface Window {
  /** Returns the inclusive lower bound at a lookup time; {@link Long#MIN_VALUE} if unbounded. */
  long getStart(long lookupTime);

  /** Returns the exclusive upper bound at a lookup time. */
  default long getEnd(long lookupTime) {
    return lookupTime;
  }

  /**
   * Returns the time from which individual events are needed by lookups at or after the requested
   * time. Any bound of those lookups before it is a result of {@link #getNextBoundary}.
   */
  default long getCompactionBoundary(long lookupTime) {
    return lookupTime;
  }

  /**
   * Returns the first time after {@code time} at which a bound can fall, where a compacted tile
   * must therefore end. Valid only before {@link #getCompactionBoundary}.
   */
  default long getNextBoundary(long time) {
    return Long.MAX_VALUE;
  }

  /**
   * Returns the maximum gap between the events of a session, or empty if this is not a session
   * window. Only the latest session is covered.
   */
  default OptionalLong getSessionGap() {
    return OptionalLong.empty();
  }

  /** Returns a short description, for users, of what a batch view stores for this window. */
  default String describeStorage() {
    return switch (this) {
      case Sliding(long length) -> "events for " + Durations.format(length);
      case Stepped(long length, TimeGrid step) ->
          "tiles for " + Durations.format(length + step.length());
      case Hopping(long length, TimeGrid.Elapsed step) ->
          "tiles for " + Durations.format(length + step.length());
      case CalendarHopping(long units, TimeGrid.Calendar step) ->
          "tiles for "
              + (units + step.count())
              + " "
              + step.unit().toString().toLowerCase(Locale.ROOT);
      case Session _ -> "one tile a run, for ever";
      case Lifetime _ -> "one tile, for ever";
      case Offset(Window window, long offset) ->
          "events for " + Durations.format(offset) + ", then " + window.describeStorage();
    };
  }

  /** The {@code length} of time before the lookup time. */
  record Sliding(long length) implements Window {
    @Override
    public long getStart(long lookupTime) {
      return lookupTime - length;
    }

    @Override
    public long getCompactionBoundary(long lookupTime) {
      return getStart(lookupTime);
    }
  }

  /**
   * A sliding window whose start is rounded down to {@code step}. With length 0, it is the current
   * period so far.
   */
  record Stepped(long length, TimeGrid step) implements Window {
    @Override
    public long getStart(long lookupTime) {
      return step.floor(lookupTime - length);
    }

    @Override
    public long getNextBoundary(long time) {
      return step.next(time);
    }
  }

  /**
   * The last complete window of {@code length} that ends on {@code step}. It is tumbling if both
   * are equal.
   */
  record Hopping(long length, TimeGrid.Elapsed step) implements Window {
    @Override
    public long getStart(long lookupTime) {
      return getEnd(lookupTime) - length;
    }

    @Override
    public long getEnd(long lookupTime) {
      return step.floor(lookupTime);
    }

    @Override
    public long getNextBoundary(long time) {
      return Math.min(step.next(time), step.next(time + length) - length);
    }
  }

  /** The last complete window of {@code units} local days, weeks or months. */
  record CalendarHopping(long units, TimeGrid.Calendar step) implements Window {
    @Override
    public long getStart(long lookupTime) {
      return step.floorMinusUnits(lookupTime, units);
    }

    @Override
    public long getEnd(long lookupTime) {
      return step.floor(lookupTime);
    }

    @Override
    public long getNextBoundary(long time) {
      return new TimeGrid.Calendar(1, step.unit(), step.zone()).next(time);
    }
  }

  /**
   * The latest sequence of events that are at most {@code gap} apart, if its last is within {@code
   * gap} of the lookup time.
   */
  record Session(long gap) implements Window {
    @Override
    public long getStart(long lookupTime) {
      return Long.MIN_VALUE;
    }

    @Override
    public OptionalLong getSessionGap() {
      return OptionalLong.of(gap);
    }
  }

  /** All events before the lookup time. */
  record Lifetime() implements Window {
    @Override
    public long getStart(long lookupTime) {
      return Long.MIN_VALUE;
    }
  }

  /** {@code window}, evaluated {@code offset} earlier than the lookup time. */
  record Offset(Window window, long offset) implements Window {
    @Override
    public long getStart(long lookupTime) {
      return window.getStart(lookupTime - offset);
    }

    @Override
    public long getEnd(long lookupTime) {
      return window.getEnd(lookupTime - offset);
    }

    @Override
    public long getCompactionBoundary(long lookupTime) {
      return window.getCompactionBoundary(lookupTime - offset);
    }

    @Override
    public long getNextBoundary(long time) {
      return window.getNextBoundary(time);
    }

    @Override
    public OptionalLong getSessionGap() {
      return window.getSessionGap();
    }
  }
}

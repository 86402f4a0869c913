package dev.tandem.benchmarks.workload;

import java.time.Duration;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** A window's YAML syntax and its reference implementation. */
public record WindowSpec(String text, EventSelector selector) {
  private static final long HOUR = Duration.ofHours(1).toMillis();
  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final long GAP = Duration.ofMinutes(30).toMillis();

  public static final List<WindowSpec> ALL_KINDS =
      List.of(
          sliding(Duration.ofDays(1)),
          ofRange("sliding 1d step 1h", t -> floor(t - DAY, HOUR), t -> t),
          ofRange("sliding 1d offset 7d", t -> t - 8 * DAY, t -> t - 7 * DAY),
          ofRange("tumbling 1d", t -> floor(t, DAY) - DAY, t -> floor(t, DAY)),
          ofRange("hopping 24h every 1h", t -> floor(t, HOUR) - DAY, t -> floor(t, HOUR)),
          ofRange("current 1d", t -> floor(t, DAY), t -> t),
          new WindowSpec("session 30m", WindowSpec::selectSession),
          ofRange("lifetime", _ -> Long.MIN_VALUE, t -> t));

  /** Selects the events in the window at a time, from one key's events sorted by timestamp. */
  public interface EventSelector {
    List<Payment> selectEvents(long time, List<Payment> events);
  }

  public static WindowSpec sliding(Duration length) {
    return ofRange("sliding " + length.toMinutes() + "m", t -> t - length.toMillis(), t -> t);
  }

  private static WindowSpec ofRange(String text, LongUnaryOperator from, LongUnaryOperator to) {
    return new WindowSpec(
        text,
        (time, events) ->
            events.subList(
                countBefore(from.applyAsLong(time), events),
                countBefore(to.applyAsLong(time), events)));
  }

  private static List<Payment> selectSession(long time, List<Payment> events) {
    int end = countBefore(time, events);
    int start = end;
    for (long next = time; start > 0 && next - events.get(start - 1).ts() <= GAP; start--) {
      next = events.get(start - 1).ts();
    }
    return events.subList(start, end);
  }

  private static int countBefore(long time, List<Payment> events) {
    int low = 0;
    int high = events.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (events.get(middle).ts() < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private static long floor(long time, long step) {
    return time - Math.floorMod(time, step);
  }
}

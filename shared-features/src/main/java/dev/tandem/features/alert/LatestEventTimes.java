package dev.tandem.features.alert;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.value.Micros;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * The three latest event times of a source, from which its watermark is derived. The result does
 * not depend on the order in which times are added. Immutable and thread-safe.
 *
 * @param times microseconds since the epoch, in descending order
 */
public record LatestEventTimes(@JsonProperty("times") List<Long> times) implements Serializable {
  public static final LatestEventTimes NONE = new LatestEventTimes(List.of());

  /** Returns these times with {@code time} added, unless it is after {@code now}. */
  public LatestEventTimes withTime(long time, long now) {
    if (time > now || (times.size() == 3 && time <= times.getLast())) {
      return this;
    }
    return new LatestEventTimes(
        Stream.concat(times.stream(), Stream.of(time))
            .sorted(Comparator.reverseOrder())
            .limit(3)
            .toList());
  }

  /**
   * Returns the latest time that is not an outlier. The latest time is accepted if it is within a
   * minute of {@code now}, or if its gap to the second is at most a minute or the gap between the
   * second and third. Otherwise the second is returned.
   *
   * @return empty if there is no time, or only one that is not recent
   */
  public OptionalLong findLatestPlausibleTime(long now) {
    if (!times.isEmpty() && now - times.getFirst() <= Micros.MINUTE) {
      return OptionalLong.of(times.getFirst());
    }
    if (times.size() < 2) {
      return OptionalLong.empty();
    }
    long maxGap = Math.max(Micros.MINUTE, times.get(1) - times.getLast());
    return OptionalLong.of(times.get(times.getFirst() - times.get(1) <= maxGap ? 0 : 1));
  }
}

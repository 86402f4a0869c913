package dev.tandem.storage.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The times from {@code first} to {@code last} inclusive, in microseconds. */
public record TimeRange(@JsonProperty("first") long first, @JsonProperty("last") long last)
    implements Serializable {
  /** Returns the range that contains only {@code time}. */
  public static TimeRange of(long time) {
    return new TimeRange(time, time);
  }

  /** Returns whether {@code time} is in this range, bounds included. */
  public boolean contains(long time) {
    return first <= time && time <= last;
  }

  /**
   * Returns at most {@code maxCount} sorted, disjoint ranges that cover {@code ranges}. The
   * smallest gaps are closed first.
   */
  public static List<TimeRange> coalesce(Collection<TimeRange> ranges, int maxCount) {
    List<TimeRange> disjoint = new ArrayList<>();
    for (TimeRange range :
        ranges.stream().sorted(Comparator.comparingLong(TimeRange::first)).toList()) {
      if (!disjoint.isEmpty() && range.first <= disjoint.getLast().last) {
        TimeRange previous = disjoint.removeLast();
        disjoint.add(new TimeRange(previous.first, Math.max(previous.last, range.last)));
      } else {
        disjoint.add(range);
      }
    }
    if (disjoint.size() <= maxCount) {
      return disjoint;
    }
    List<Integer> indexesAfterLargestGaps =
        IntStream.range(1, disjoint.size())
            .boxed()
            .sorted(Comparator.comparingLong(i -> disjoint.get(i - 1).last - disjoint.get(i).first))
            .limit(maxCount - 1L)
            .sorted()
            .toList();
    List<TimeRange> coalesced = new ArrayList<>();
    int start = 0;
    for (int next : indexesAfterLargestGaps) {
      coalesced.add(new TimeRange(disjoint.get(start).first, disjoint.get(next - 1).last));
      start = next;
    }
    coalesced.add(new TimeRange(disjoint.get(start).first, disjoint.getLast().last));
    return coalesced;
  }
}

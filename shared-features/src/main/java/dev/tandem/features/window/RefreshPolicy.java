package dev.tandem.features.window;

import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The schedule of a feature that only the batch layer computes. Its value is a snapshot at each
 * time of {@code step}.
 *
 * @param delay the delay before a snapshot is served
 */
public record RefreshPolicy(TimeGrid step, long delay) {
  private static final int MAX_STEPS_OF_DELAY = 100;

  /**
   * Parses a policy such as {@code 1d after 2h}.
   *
   * @return null for {@code live}
   * @throws InvalidValueException if {@code text} is malformed or out of range
   */
  public static @Nullable RefreshPolicy parse(String text, ZoneId zone) {
    String[] words = text.strip().split("\\s+", -1);
    if (words.length == 1 && words[0].equals("live")) {
      return null;
    }
    if (words.length != 1 && !(words.length == 3 && words[1].equals("after"))) {
      throw new InvalidValueException(
          text, "is not a refresh. Write 'live', '1d' or '1d after 2h'");
    }
    RefreshPolicy refresh =
        new RefreshPolicy(
            TimeGrid.parse(words[0], zone), words.length == 1 ? 0 : Durations.parse(words[2]));
    if (refresh.step.length() < Micros.MINUTE) {
      throw new InvalidValueException(
          text, "is more often than a batch job can run. Write 1m or more, or 'live'");
    }
    if (refresh.delay / refresh.step.length() > MAX_STEPS_OF_DELAY) {
      throw new InvalidValueException(
          text,
          "waits more than " + MAX_STEPS_OF_DELAY + " steps. Give the window an offset instead");
    }
    return refresh;
  }

  /** Returns the time of the snapshot that is served at the requested time. */
  public long getSnapshotTime(long lookupTime) {
    return step.floor(lookupTime - delay);
  }

  /**
   * Returns, in ascending order, the snapshot times that a batch run as of {@code asOf} must
   * compute for lookups from {@code earliest} on.
   */
  public List<Long> listSnapshotTimes(long earliest, long asOf) {
    return LongStream.iterate(getSnapshotTime(earliest), time -> time <= asOf, step::next)
        .boxed()
        .toList();
  }

  /** Returns a short description for users. */
  public String describe() {
    return "every "
        + Durations.format(step.length())
        + (delay == 0 ? "" : ", in use " + Durations.format(delay) + " later");
  }
}

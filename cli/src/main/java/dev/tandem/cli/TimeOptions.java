package dev.tandem.cli;

import dev.tandem.features.plan.Plan;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Parses optional time arguments. */
final class TimeOptions {
  private TimeOptions() {}

  /**
   * Returns the time in microseconds since the epoch; empty if {@code text} is null.
   *
   * @param plan supplies the zone of a time without an offset
   * @throws UsageException that names {@code option}, if {@code text} is not a time
   */
  static OptionalLong parse(Plan plan, String option, @Nullable String text) {
    return text == null ? OptionalLong.empty() : OptionalLong.of(plan.parseTime(option, text));
  }
}

package dev.tandem.formats.record;

import dev.tandem.features.plan.RowCheck;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The result of decoding and validating one record. */
public sealed interface DecodeResult {
  /** Returns why the record is quarantined, or null if it is accepted. */
  @Nullable String rejection();

  /** A record that cannot be parsed, or that has no event time. */
  record Malformed(String rejection) implements DecodeResult {}

  /**
   * A parsed record, which may have failed row checks.
   *
   * @param row one value or null for each declared column; must not be modified
   * @param time the event time in microseconds since the epoch
   * @param arrival null unless the source declares it and the record has it
   * @param failedChecks the row checks that the record failed
   */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  record Parsed(
      @Nullable Object[] row, long time, @Nullable Long arrival, List<RowCheck> failedChecks)
      implements DecodeResult {
    @Override
    public @Nullable String rejection() {
      if (failedChecks.isEmpty()
          || failedChecks.stream().allMatch(check -> check.action() == RowCheck.Action.WARN)) {
        return null;
      }
      return failedChecks.stream()
          .map(RowCheck::toString)
          .collect(Collectors.joining(" and ", "it fails ", ""));
    }

    /** Returns the failed checks that have {@code else: block}. */
    public List<RowCheck> getBlockingChecks() {
      return failedChecks.isEmpty()
          ? failedChecks
          : failedChecks.stream().filter(check -> check.action() == RowCheck.Action.BLOCK).toList();
    }
  }
}

package dev.tandem.serving;

import dev.tandem.storage.catalog.CorrectionReason;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How live values changed at a cutover between two batch views, with both merged views at the same
 * offsets of the speed topic.
 *
 * @param fromVersion the previous batch view's version; 0 for none
 * @param toVersion the new batch view's version
 * @param keyCount the number of keys compared
 * @param incompleteReason why some keys were not compared; null if all were
 * @param differenceCounts the number of keys whose values differ, by reason
 * @param examples descriptions of some unexplained differences
 */
public record CutoverReport(
    long fromVersion,
    long toVersion,
    long keyCount,
    @Nullable String incompleteReason,
    Map<CorrectionReason, Long> differenceCounts,
    List<String> examples) {
  static CutoverReport ofSkipped(long fromVersion, long toVersion, String reason) {
    return new CutoverReport(fromVersion, toVersion, 0, reason, Map.of(), List.of());
  }

  /** Returns the number of keys whose values changed for no known reason. */
  public long getUnexplainedCount() {
    return differenceCounts.getOrDefault(CorrectionReason.UNEXPLAINED, 0L);
  }

  /** Returns the alarm message for a report that has unexplained differences. */
  String describeUnexplained() {
    return "Batch view "
        + toVersion
        + " changed the values of "
        + getUnexplainedCount()
        + " of "
        + keyCount
        + " keys for no known reason: "
        + String.join("; ", examples)
        + ". Run 'tandem parity' and 'tandem parity --served'.";
  }
}

package dev.tandem.serving;

import dev.tandem.storage.catalog.LogPosition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of what a server serves.
 *
 * @param problem why it is not ready; null if it is
 * @param planFingerprint the fingerprint of the active definition
 * @param batchViewVersion the active batch view's version; 0 for none
 * @param batchViewAsOf that batch view's as-of time; null if there is none
 * @param refusedVersion the version of a later batch view that it cannot serve; 0 for none
 * @param refusalReason why it cannot serve {@code refusedVersion}; null if there is none
 * @param visibleOffsets for each source and partition, the offset before which lookups include
 *     every record
 */
public record ServerStatus(
    @Nullable String problem,
    String planFingerprint,
    long batchViewVersion,
    @Nullable Instant batchViewAsOf,
    long refusedVersion,
    @Nullable String refusalReason,
    Map<String, List<Long>> visibleOffsets) {
  /** Returns whether the server has no {@link #problem}. */
  public boolean isReady() {
    return problem == null;
  }

  /**
   * Returns whether lookups include the records of {@code source} before {@code endOffsets}.
   *
   * @param endOffsets exclusive end offsets, by partition
   */
  public boolean isVisible(String source, Map<Integer, Long> endOffsets) {
    LogPosition visiblePosition =
        new LogPosition("", visibleOffsets.getOrDefault(source, List.of()));
    return endOffsets.entrySet().stream()
        .allMatch(end -> visiblePosition.getOffset(end.getKey()) >= end.getValue());
  }
}

package dev.tandem.serving;

import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.catalog.LogPosition;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Advances a new merged view to the active one's offsets in the speed topic, so that no event that
 * a lookup has included disappears at the cutover.
 *
 * @param activeView the active merged view
 * @param isStopping returns true once waiting should be aborted
 */
record OffsetAligner(MergedView activeView, MergedView nextView, BooleanSupplier isStopping) {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /**
   * Advances {@code nextView} at least as far as {@code activeView}, and returns with both
   * consumers paused.
   *
   * @param isActivePastCutoff whether {@code activeView} includes all that the new batch view
   *     covers
   * @return empty if both are at the same offsets, past the new cutoff offsets; otherwise why their
   *     values are not comparable
   */
  Optional<String> alignOffsets(BooleanSupplier isActivePastCutoff) {
    catchUp(nextView, activeView.getRealtimeView().getPosition().speedOffsets(), isStopping);
    boolean isComparable = waitUntil(isActivePastCutoff);
    catchUp(nextView, activeView.getRealtimeView().getPosition().speedOffsets(), isStopping);
    LogPosition activeOffsets = activeView.getConsumer().pause();
    LogPosition nextOffsets = nextView.getConsumer().pause();
    LogPosition targetOffsets =
        new LogPosition(
            nextOffsets.topicId(),
            IntStream.range(0, nextOffsets.offsets().size())
                .mapToObj(partition ->
                    Math.max(activeOffsets.getOffset(partition), nextOffsets.getOffset(partition)))
                .toList());
    activeView.getConsumer().resumeUntil(targetOffsets);
    nextView.getConsumer().resumeUntil(targetOffsets);
    catchUp(nextView, targetOffsets, isStopping);
    return isComparable
            && waitUntil(() -> activeView.getRealtimeView().getPosition().hasReached(targetOffsets))
        ? Optional.empty()
        : Optional.of("the speed layer had not caught up with the new view");
  }

  /**
   * Blocks until {@code mergedView} reaches {@code target}.
   *
   * @throws TandemException if its consumer fails, or {@code isStopping} returns true
   */
  static void catchUp(MergedView mergedView, LogPosition target, BooleanSupplier isStopping) {
    while (!mergedView.getRealtimeView().getPosition().hasReached(target)) {
      String problem =
          isStopping.getAsBoolean()
              ? "The server is stopping."
              : mergedView.getConsumer().getProblem();
      if (problem != null) {
        throw new TandemException(
            isStopping.getAsBoolean() ? ErrorCode.INTERRUPTED : ErrorCode.UNAVAILABLE, problem);
      }
      Polling.sleep(Duration.ofMillis(2));
    }
  }

  /**
   * Waits for {@code condition}. Returns false after the timeout, when the server stops, or if the
   * active consumer has failed.
   */
  boolean waitUntil(BooleanSupplier condition) {
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0
          || isStopping.getAsBoolean()
          || activeView.getConsumer().getProblem() != null) {
        return false;
      }
      Polling.sleep(Duration.ofMillis(2));
    }
    return true;
  }
}

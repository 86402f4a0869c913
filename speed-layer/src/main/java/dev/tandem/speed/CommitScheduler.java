package dev.tandem.speed;

import java.time.Duration;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;

/**
 * Requests the commits of one task. An event becomes visible after two commits, one in each stage,
 * so they are frequent. A commit blocks the task, so a thread with a backlog requests none and
 * relies on {@code commit.interval.ms}.
 */
final class CommitScheduler {
  /** The value of {@code commit.interval.ms}. */
  static final Duration BACKLOG_COMMIT_INTERVAL = Duration.ofMillis(200);

  private static final Duration CHECK_INTERVAL = Duration.ofMillis(5);
  private static final Duration MIN_COMMIT_INTERVAL = Duration.ofMillis(15);

  private boolean hasUncommittedInput;
  private boolean hasJustCommitted = true;
  private long lastCommitNanos;

  /**
   * Schedules the commit requests of the task of {@code context}.
   *
   * @param hookStoreName the name of the task's {@link PreCommitHookStore}
   * @param preCommitAction runs before each commit, inside its transaction
   */
  CommitScheduler(ProcessorContext<?, ?> context, String hookStoreName, Runnable preCommitAction) {
    context
        .<PreCommitHookStore>getStateStore(hookStoreName)
        .setAction(
            context,
            () -> {
              preCommitAction.run();
              hasUncommittedInput = false;
              hasJustCommitted = true;
            });
    context.schedule(
        CHECK_INTERVAL,
        PunctuationType.WALL_CLOCK_TIME,
        _ -> {
          if (hasJustCommitted) {
            hasJustCommitted = false;
            lastCommitNanos = System.nanoTime();
          } else if (hasUncommittedInput
              && System.nanoTime() - lastCommitNanos >= MIN_COMMIT_INTERVAL.toNanos()
              && !FullPollInterceptor.hasBacklog()) {
            context.commit();
          }
        });
  }

  /** Records that the task has input to commit. */
  void onRecordProcessed() {
    hasUncommittedInput = true;
  }
}

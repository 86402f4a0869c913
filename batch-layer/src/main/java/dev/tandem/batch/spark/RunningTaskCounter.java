package dev.tandem.batch.spark;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;

/** Counts the Spark tasks that have started and not ended. Thread-safe. */
final class RunningTaskCounter extends SparkListener {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(2);

  private final AtomicInteger taskCount = new AtomicInteger();

  @Override
  public void onTaskStart(SparkListenerTaskStart event) {
    taskCount.incrementAndGet();
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd event) {
    taskCount.decrementAndGet();
  }

  /**
   * Blocks until no task is running. It returns early, without an exception, if {@code timeout}
   * passes, {@code context} stops or the thread is interrupted.
   */
  void awaitIdle(SparkContext context, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (taskCount.get() > 0
        && !context.isStopped()
        && !Thread.currentThread().isInterrupted()
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
    }
  }
}

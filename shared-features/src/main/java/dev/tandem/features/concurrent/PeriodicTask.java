package dev.tandem.features.concurrent;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A thread that runs a task periodically. An exception is logged and the task runs again. An {@link
 * Error} goes to the uncaught exception handler, with which the CLI exits; a scheduled executor
 * would swallow it.
 */
public final class PeriodicTask implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PeriodicTask.class);

  private final CountDownLatch stopped = new CountDownLatch(1);
  private final Thread thread;

  /**
   * Starts a daemon thread called {@code name} that runs {@code task} at once, and again {@code
   * delay} after each run ends. All methods are thread-safe.
   */
  public PeriodicTask(String name, Duration delay, Runnable task) {
    thread =
        Thread.ofPlatform().name(name).daemon().start(() -> runUntilStopped(name, delay, task));
  }

  /** Prevents further runs, without waiting for the current one. */
  public void stop() {
    stopped.countDown();
  }

  /** Prevents further runs, and interrupts the current one. */
  public void interrupt() {
    stop();
    thread.interrupt();
  }

  /**
   * Prevents further runs, and waits for the current one. An interrupt of the caller is forwarded
   * to it.
   */
  @Override
  public void close() {
    stop();
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException _) {
        interrupted = true;
        thread.interrupt();
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void runUntilStopped(String name, Duration delay, Runnable task) {
    do {
      try {
        task.run();
      } catch (RuntimeException e) {
        if (stopped.getCount() > 0) {
          LOG.warn("{} will try again after a failure", name, e);
        }
      }
    } while (!awaitStop(delay));
  }

  private boolean awaitStop(Duration timeout) {
    try {
      return stopped.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException _) {
      return stopped.getCount() == 0;
    }
  }
}

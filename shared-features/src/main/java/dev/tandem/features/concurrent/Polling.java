package dev.tandem.features.concurrent;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Blocking waits that report a timeout or an interrupt as a {@link TandemException}. After an
 * interrupt, the thread's interrupt flag stays set. Thread-safe.
 */
public final class Polling {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

  private Polling() {}

  /**
   * Polls {@code condition} until it is true.
   *
   * @param message supplies the exception's message on timeout
   * @throws TandemException with {@code TIMEOUT} after {@code timeout}, or with {@code INTERRUPTED}
   */
  public static void waitUntil(
      BooleanSupplier condition, Duration timeout, Supplier<String> message) {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new TandemException(ErrorCode.TIMEOUT, message.get());
      }
      sleep(POLL_INTERVAL);
    }
  }

  /**
   * Sleeps for {@code duration}.
   *
   * @throws TandemException with {@code INTERRUPTED}
   */
  public static void sleep(Duration duration) {
    try {
      Thread.sleep(duration);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TandemException(ErrorCode.INTERRUPTED, "Interrupted.", e);
    }
  }

  /**
   * Waits for {@code thread} to end.
   *
   * @throws TandemException with {@code INTERRUPTED}
   */
  public static void join(Thread thread) {
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TandemException(ErrorCode.INTERRUPTED, "Interrupted.", e);
    }
  }
}

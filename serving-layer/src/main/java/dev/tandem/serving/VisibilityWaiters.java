package dev.tandem.serving;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The requests that wait for records to become visible. They occupy no thread, and survive a
 * cutover. Thread-safe.
 */
public final class VisibilityWaiters {
  private record Waiter(
      Predicate<VisibilityTracker> condition, CompletableFuture<Boolean> outcome) {}

  private final Supplier<VisibilityTracker> activeTracker;
  private final Set<Waiter> waiters = ConcurrentHashMap.newKeySet();

  VisibilityWaiters(Supplier<VisibilityTracker> activeTracker) {
    this.activeTracker = activeTracker;
  }

  /**
   * Returns a future of true once {@code condition} holds for the active layer, or of false after
   * {@code timeout}. Ingest threads evaluate {@code condition} and complete the future, so neither
   * it nor a dependent stage may block.
   */
  public CompletableFuture<Boolean> waitUntil(
      Predicate<VisibilityTracker> condition, Duration timeout) {
    Waiter waiter = new Waiter(condition, new CompletableFuture<>());
    // Registering before the first evaluation leaves no interval in which progress is missed.
    waiters.add(waiter);
    completeIfSatisfied(waiter);
    return waiter
        .outcome()
        .completeOnTimeout(false, timeout.toNanos(), TimeUnit.NANOSECONDS)
        .whenComplete((_, _) -> waiters.remove(waiter));
  }

  /** Completes the futures whose conditions now hold. */
  void completeSatisfied() {
    waiters.forEach(this::completeIfSatisfied);
  }

  private void completeIfSatisfied(Waiter waiter) {
    if (waiter.condition().test(activeTracker.get())) {
      waiter.outcome().complete(true);
    }
  }
}

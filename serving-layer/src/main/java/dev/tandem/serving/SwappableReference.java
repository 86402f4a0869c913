package dev.tandem.serving;

import dev.tandem.features.concurrent.Polling;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A reference that counts each value's readers, so that a replaced value is closed only after they
 * finish. Readers and {@link #swap} never block one another. Any thread may read; one thread at a
 * time may swap.
 */
final class SwappableReference<T extends @Nullable Object> {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(2);

  /** A value and the number of calls of {@link #read} that are using it. */
  record Entry<T extends @Nullable Object>(T value, AtomicInteger readerCount) {
    /** Returns the replaced value once its last reader has finished. */
    T awaitReaders() {
      while (readerCount.get() > 0) {
        Polling.sleep(POLL_INTERVAL);
      }
      return value;
    }
  }

  private volatile Entry<T> current;

  SwappableReference(T value) {
    current = new Entry<>(value, new AtomicInteger());
  }

  /** Returns the current value, which may be replaced and closed at any time. */
  T get() {
    return current.value();
  }

  /** Returns the current entry, for a caller that awaits its readers after a later swap. */
  Entry<T> getEntry() {
    return current;
  }

  /** Applies {@code reader} to the current value, which stays open until it returns. */
  @SuppressWarnings("ReferenceEquality") // Detects a concurrent swap.
  <R extends @Nullable Object> R read(Function<T, R> reader) {
    while (true) {
      Entry<T> entry = current;
      entry.readerCount().incrementAndGet();
      try {
        if (entry == current) {
          return reader.apply(entry.value());
        }
      } finally {
        entry.readerCount().decrementAndGet();
      }
    }
  }

  /** Gives {@code next} to all later readers, and returns the previous entry. */
  Entry<T> swap(T next) {
    Entry<T> previous = current;
    current = new Entry<>(next, new AtomicInteger());
    return previous;
  }
}

package dev.tandem.benchmarks.workload;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares results. Peers round every addition, so numbers may differ in their last digits. */
public final class Values {
  static final double TOLERANCE = 1e-9;

  private Values() {}

  /** An expected value that matches any number in a closed range. */
  record Between(double low, double high) {}

  /** Compares recursively, and throws {@link Mismatch} at the first value that differs. */
  public static void requireEqual(
      String label, @Nullable Object expected, @Nullable Object actual) {
    switch (expected) {
      case List<?> a when actual instanceof List<?> b && a.size() == b.size() ->
          IntStream.range(0, a.size())
              .forEach(i -> requireEqual(label + "[" + i + "]", a.get(i), b.get(i)));
      case Map<?, ?> a when actual instanceof Map<?, ?> b && a.keySet().equals(b.keySet()) ->
          a.keySet().forEach(key -> requireEqual(label + "." + key, a.get(key), b.get(key)));
      case null, default -> {
        if (!isMatch(expected, actual)) {
          throw new Mismatch(
              "The values differ for %s: expected %.300s, found %.300s"
                  .formatted(label, expected, actual));
        }
      }
    }
  }

  private static boolean isMatch(@Nullable Object expected, @Nullable Object actual) {
    return switch (expected) {
      case Between a when actual instanceof Number b ->
          a.low <= b.doubleValue() && b.doubleValue() <= a.high;
      case Number a when actual instanceof Number b ->
          Math.abs(a.doubleValue() - b.doubleValue()) <= TOLERANCE * Math.abs(a.doubleValue());
      case null, default -> Objects.equals(expected, actual);
    };
  }

  /** Thrown when an actual value differs from the expected value. */
  public static final class Mismatch extends RuntimeException {
    Mismatch(String message) {
      super(message);
    }
  }
}

package dev.tandem.features.value;

import java.math.BigDecimal;
import java.time.Instant;

/** Ordering and text formatting of non-null scalar values. Stateless and thread-safe. */
public final class Values {
  private Values() {}

  /** Compares two scalars of the same type. Strings are compared by code point. */
  public static int compare(Object a, Object b) {
    return switch (a) {
      case Long x -> x.compareTo((Long) b);
      case String x -> compareCodePoints(x, (String) b);
      case Double x -> x.compareTo((Double) b);
      case BigDecimal x -> x.compareTo((BigDecimal) b);
      case Instant x -> x.compareTo((Instant) b);
      case Boolean x -> x.compareTo((Boolean) b);
      default -> throw new IllegalArgumentException("No order for " + a.getClass());
    };
  }

  /** Formats a scalar as it appears in a file, a path or a JSON key. */
  public static String format(Object value) {
    return value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
  }

  private static int compareCodePoints(String a, String b) {
    int commonLength = Math.min(a.length(), b.length());
    for (int i = 0; i < commonLength; i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return Integer.compare(a.codePointAt(i), b.codePointAt(i));
      }
    }
    return Integer.compare(a.length(), b.length());
  }
}

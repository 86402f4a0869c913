package dev.tandem.features.aggregate;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The size that a value counts for against {@link Accumulator#MAX_BYTES}: a string's length in
 * UTF-8, and at least {@link #MIN_BYTES} for any scalar.
 */
final class ValueSizes {
  static final int MIN_BYTES = 16;

  private ValueSizes() {}

  /** Returns the size of a scalar or of a list of scalars; 0 for null. */
  static long getByteSize(@Nullable Object value) {
    return switch (value) {
      case null -> 0;
      case String text -> Math.max(MIN_BYTES, countUtf8Bytes(text));
      case List<?> items -> items.stream().mapToLong(ValueSizes::getByteSize).sum();
      default -> MIN_BYTES;
    };
  }

  /**
   * Returns the shortest prefix of {@code text} that is larger than {@code maxBytes}, or else
   * {@code text}. The prefix compares with every string of up to {@code maxBytes} as {@code text}
   * does.
   */
  static String truncate(String text, long maxBytes) {
    int end = 0;
    for (long bytes = 0; end < text.length() && bytes <= maxBytes; end++) {
      bytes += countUtf8Bytes(text.charAt(end));
    }
    boolean splitsPair = end < text.length() && Character.isLowSurrogate(text.charAt(end));
    return text.substring(0, splitsPair ? end + 1 : end);
  }

  private static long countUtf8Bytes(String text) {
    long bytes = 0;
    for (int i = 0; i < text.length(); i++) {
      bytes += countUtf8Bytes(text.charAt(i));
    }
    return bytes;
  }

  /** A surrogate pair has four bytes. */
  private static int countUtf8Bytes(char unit) {
    return unit < 0x80 ? 1 : unit < 0x800 || Character.isSurrogate(unit) ? 2 : 3;
  }
}

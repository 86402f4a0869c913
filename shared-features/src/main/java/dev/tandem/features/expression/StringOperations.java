package dev.tandem.features.expression;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Spark's operations on strings. Lengths and positions are in code points, and start at 1. */
final class StringOperations {
  /** Limits the results of padding and replacing, so that input data cannot exhaust the heap. */
  private static final int MAX_RESULT_LENGTH = 1_000_000;

  private StringOperations() {}

  static long countCodePoints(String text) {
    return text.codePointCount(0, text.length());
  }

  static long findPosition(String text, String part) {
    int index = text.indexOf(part);
    return index < 0 ? 0 : text.codePointCount(0, index) + 1L;
  }

  static String trimStart(String text) {
    int start = 0;
    while (start < text.length() && text.charAt(start) == ' ') {
      start++;
    }
    return text.substring(start);
  }

  static String trimEnd(String text) {
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == ' ') {
      end--;
    }
    return text.substring(0, end);
  }

  /** A negative position counts from the end, and 0 is treated as 1. */
  static String substring(String text, long position, long count) {
    long length = countCodePoints(text);
    long start = position > 0 ? position - 1 : position < 0 ? length + position : 0;
    if (count <= 0 || start >= length) {
      return "";
    }
    long end =
        start < 0 ? Math.min(start + count, length) : start + Math.min(count, length - start);
    if (end <= 0) {
      return "";
    }
    return text.substring(
        text.offsetByCodePoints(0, (int) Math.max(start, 0)),
        text.offsetByCodePoints(0, (int) end));
  }

  static @Nullable String replace(String text, String search, String replacement) {
    if (search.isEmpty()) {
      return text;
    }
    long lengthIncrease = replacement.length() - (long) search.length();
    if (lengthIncrease > 0) {
      long size = text.length();
      for (int index = text.indexOf(search);
          index >= 0;
          index = text.indexOf(search, index + search.length())) {
        size += lengthIncrease;
        if (size > MAX_RESULT_LENGTH) {
          return null;
        }
      }
    }
    return text.replace(search, replacement);
  }

  /** A negative {@code ordinal} counts from the end; one out of range returns the empty string. */
  static @Nullable String getSplitPart(String text, String delimiter, long ordinal) {
    if (ordinal == 0) {
      return null;
    }
    List<String> parts = new ArrayList<>();
    int start = 0;
    int end = delimiter.isEmpty() ? -1 : text.indexOf(delimiter);
    while (end >= 0) {
      parts.add(text.substring(start, end));
      start = end + delimiter.length();
      end = text.indexOf(delimiter, start);
    }
    parts.add(text.substring(start));
    long index = ordinal > 0 ? ordinal - 1 : parts.size() + ordinal;
    return index >= 0 && index < parts.size() ? parts.get((int) index) : "";
  }

  static @Nullable String pad(String text, long length, String padding, boolean atStart) {
    if (length <= countCodePoints(text) || padding.isEmpty()) {
      return substring(text, 1, length);
    }
    if (length > MAX_RESULT_LENGTH) {
      return null;
    }
    long missingLength = length - countCodePoints(text);
    long paddingLength = countCodePoints(padding);
    String filler =
        padding.repeat((int) (missingLength / paddingLength))
            + substring(padding, 1, missingLength % paddingLength);
    return atStart ? filler + text : text + filler;
  }
}

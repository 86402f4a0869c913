package dev.tandem.formats.draft;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Accumulates statistics over one column's values, from which its type and role are inferred. */
final class ColumnProfile {
  private static final Set<String> BOOLEANS = Set.of("true", "false", "yes", "no");
  private static final Hasher64 HASHER = Hashing.komihash5_0();
  private static final Pattern NUMERAL = Pattern.compile("[-+]?[\\d.,]+");
  private static final int MAX_DISTINCT = 10_000;

  final String name;
  final NameHints hints;
  final TimeProfile times;
  private final NumberProfile withPoint;
  private final NumberProfile withComma;
  private final Set<Long> distinctHashes = new HashSet<>();
  private long[] idHashes = {};
  private long nonNullCount;
  private long numeralCount;
  private String firstNonNumeric = "";
  private boolean hasDuplicates;
  private boolean allBoolean = true;
  private boolean hasSeparator;

  ColumnProfile(String name, boolean isCsv, @Nullable TimestampFormat requestedFormat) {
    this.name = name;
    this.hints = NameHints.of(name);
    this.times = new TimeProfile(hints, requestedFormat);
    this.withPoint = new NumberProfile('.', isCsv);
    this.withComma = new NumberProfile(',', isCsv);
  }

  void add(String rawText) {
    String text = rawText.strip();
    if (Field.isNullLiteral(text)) {
      return;
    }
    times.add(text);
    withPoint.add(text);
    withComma.add(text);
    if (NUMERAL.matcher(text).matches()) {
      numeralCount++;
    } else if (firstNonNumeric.isEmpty()) {
      firstNonNumeric = text;
    }
    allBoolean = allBoolean && BOOLEANS.contains(text.toLowerCase(Locale.ROOT));
    hasSeparator = hasSeparator || text.contains(",") || text.contains(".");
    long hash = HASHER.hashCharsToLong(text.endsWith(".0") ? text.replace(".0", "") : text);
    hasDuplicates |= distinctHashes.size() < MAX_DISTINCT && !distinctHashes.add(hash);
    if (hints.suggestsEventId() && !hasDuplicates) {
      int index = Math.toIntExact(nonNullCount);
      idHashes =
          index < idHashes.length ? idHashes : Arrays.copyOf(idHashes, Math.max(16, index * 2));
      idHashes[index] = hash;
    }
    nonNullCount++;
  }

  long getNonNullCount() {
    return nonNullCount;
  }

  /** Returns the number of distinct values, capped at {@link #MAX_DISTINCT}. */
  int getDistinctCount() {
    return distinctHashes.size();
  }

  boolean hasDuplicates() {
    return hasDuplicates;
  }

  boolean isEventId() {
    if (!hints.suggestsEventId() || hasDuplicates || nonNullCount == 0) {
      return false;
    }
    int count = Math.toIntExact(nonNullCount);
    Arrays.sort(idHashes, 0, count);
    return IntStream.range(1, count).noneMatch(i -> idHashes[i] == idHashes[i - 1]);
  }

  /**
   * Returns the first non-numeric value if at least 80% of the values are numeric; otherwise null.
   */
  @Nullable String findNonNumericOutlier() {
    return numeralCount * 5 >= nonNullCount * 4 && !firstNonNumeric.isEmpty()
        ? firstNonNumeric
        : null;
  }

  boolean isBoolean() {
    return allBoolean && nonNullCount > 0;
  }

  @Nullable Type inferNumberType(boolean decimalComma) {
    return nonNullCount == 0 ? null : (decimalComma ? withComma : withPoint).inferType(hints);
  }

  /**
   * Returns whether the values are numbers with the requested decimal mark and not with the other.
   */
  boolean requiresDecimalMark(boolean decimalComma) {
    return inferNumberType(decimalComma) != null && inferNumberType(!decimalComma) == null;
  }

  /**
   * Returns whether the values are like 1.234: valid with either decimal mark, but with different
   * results.
   */
  boolean isAmbiguousNumber() {
    return hasSeparator && inferNumberType(true) != null && inferNumberType(false) != null;
  }
}

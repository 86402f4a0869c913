package dev.tandem.formats.draft;

import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.TimestampFormat;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Infers a column's timestamp format by counting the values that each candidate format parses. */
final class TimeProfile {
  private static final List<String> DATE_PATTERNS =
      List.of(
          ("M/d/yyyy|d/M/yyyy|M/d/yy|d/M/yy|M-d-yyyy|d-M-yyyy|d.M.yyyy|d.M.yy|yyyy/M/d|yyyy-M-d"
                  + "|d MMM yyyy|d MMMM yyyy|d-MMM-yyyy|d-MMM-yy|MMM d, yyyy|MMMM d, yyyy")
              .split("\\|"));
  private static final List<String> TIME_PATTERNS =
      List.of(
          "",
          " H:mm",
          " H:mm:ss",
          " H:mm:ss.SSS",
          " h:mm a",
          " h:mm:ss a",
          "[ H:mm[:ss[.SSSSSS][.SSS]]]");
  private static final List<TimestampFormat> TEXT_FORMATS =
      Stream.concat(
              Stream.of(new TimestampFormat.Iso()),
              Stream.concat(
                      DATE_PATTERNS.stream()
                          .flatMap(date ->
                              TIME_PATTERNS.stream().map(timePattern -> date + timePattern)),
                      Stream.of(
                          "yyyy-MM-dd HH:mm:ss[.SSSSSS][.SSS] z",
                          "EEE, d MMM yyyy HH:mm:ss z",
                          "dd/MMM/yyyy:HH:mm:ss Z"))
                  .map(TimestampFormat::of))
          .toList();
  private static final List<TimestampFormat> NUMERIC_FORMATS =
      Stream.of("s", "ms", "us", "yyyyMMdd", "yyyyMMddHHmmss").map(TimestampFormat::of).toList();
  private static final Instant EARLIEST = Instant.parse("1980-01-01T00:00:00Z");
  private static final Instant LATEST = Instant.parse("2100-01-01T00:00:00Z");
  private static final int MAX_MISMATCHES = 20;
  private static final int MAX_TEXT_LENGTH = 64;

  /** A format, and the number of values that it parses. */
  record FormatMatch(TimestampFormat format, long count) {}

  private static final class Candidate {
    final TimestampFormat format;
    final boolean needsPlausibleYear;
    long count;

    Candidate(TimestampFormat format, boolean needsPlausibleYear) {
      this.format = format;
      this.needsPlausibleYear = needsPlausibleYear;
    }

    boolean canParse(String text) {
      try {
        Instant time = format.parse(text, ZoneOffset.UTC);
        return !needsPlausibleYear || (time.isAfter(EARLIEST) && time.isBefore(LATEST));
      } catch (InvalidValueException _) {
        return false;
      }
    }
  }

  private final List<Candidate> candidates = new ArrayList<>();
  private final @Nullable TimestampFormat requestedFormat;
  private long valueCount;

  /**
   * Creates a profile. Numeric formats are candidates only if the column's name suggests a time, or
   * if the user requested one.
   *
   * @param requestedFormat the format that the user requested; null if none
   */
  TimeProfile(NameHints hints, @Nullable TimestampFormat requestedFormat) {
    this.requestedFormat = requestedFormat;
    if (requestedFormat != null) {
      candidates.add(
          new Candidate(requestedFormat, requestedFormat instanceof TimestampFormat.Epoch));
    }
    TEXT_FORMATS.forEach(format -> candidates.add(new Candidate(format, false)));
    if (hints.suggestsTime()) {
      NUMERIC_FORMATS.forEach(format -> candidates.add(new Candidate(format, true)));
    }
  }

  void add(String text) {
    valueCount++;
    if (candidates.isEmpty()) {
      return;
    }
    if (text.length() <= MAX_TEXT_LENGTH && text.chars().filter(Character::isDigit).count() >= 3) {
      for (Candidate candidate : candidates) {
        candidate.count += candidate.canParse(text) ? 1 : 0;
      }
    }
    long maxCount = candidates.stream().mapToLong(candidate -> candidate.count).max().orElse(0);
    candidates.removeIf(candidate ->
        valueCount - candidate.count > MAX_MISMATCHES + candidate.count / 4
            || maxCount - candidate.count > MAX_MISMATCHES);
  }

  /**
   * Returns the format that parses the most values, the simplest on a tie; null if it parses less
   * than 80%.
   */
  @Nullable FormatMatch findBestMatch() {
    return candidates.stream()
        .filter(candidate -> candidate.count > 0 && candidate.count * 5 >= valueCount * 4)
        .max(Comparator.comparingLong(candidate -> candidate.count))
        .map(candidate -> new FormatMatch(candidate.format, candidate.count))
        .orElse(null);
  }

  boolean isRequested(FormatMatch match) {
    return match.format().equals(requestedFormat);
  }

  /**
   * Returns the pattern with day and month swapped if it parses as many values; null otherwise, or
   * if the user requested {@code match}.
   */
  @Nullable String findSwappedPattern(FormatMatch match) {
    if (isRequested(match)
        || !(match.format() instanceof TimestampFormat.Patterned(String pattern, _))
        || !pattern.matches("M.d.*")) {
      return null;
    }
    String swapped = "d" + pattern.charAt(1) + "M" + pattern.substring(3);
    boolean tied =
        candidates.stream()
            .anyMatch(candidate ->
                candidate.count == match.count()
                    && candidate.format instanceof TimestampFormat.Patterned other
                    && other.pattern().equals(swapped));
    return tied ? swapped : null;
  }
}

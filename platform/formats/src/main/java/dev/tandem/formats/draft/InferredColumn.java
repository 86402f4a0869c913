package dev.tandem.formats.draft;

import dev.tandem.features.value.Type;

/**
 * A column with its inferred type.
 *
 * @param declaration the type as the definition declares it
 * @param remark a comment on what the user should check; empty if there is none
 */
record InferredColumn(ColumnProfile profile, Type type, String declaration, String remark) {
  static InferredColumn of(
      ColumnProfile profile, boolean decimalComma, boolean hasAmbiguousNumbers) {
    TimeProfile.FormatMatch time = profile.times.findBestMatch();
    if (time != null && time.count() == profile.getNonNullCount()) {
      String swappedPattern = profile.times.findSwappedPattern(time);
      return swappedPattern == null
          ? ofTimestamp(profile, time)
          : ofString(profile, "or %s, or timestamp(%s)".formatted(time.format(), swappedPattern));
    }
    if (hasAmbiguousNumbers && profile.isAmbiguousNumber()) {
      return ofString(
          profile,
          "a double, once csv: {decimal: \".\"} or csv: {decimal: \",\"} says how to read 1.234");
    }
    Type number = profile.inferNumberType(decimalComma);
    if (number != null) {
      return new InferredColumn(profile, number, number.toString(), "");
    }
    String outlier = profile.hints.suggestsIdentifier() ? null : profile.findNonNumericOutlier();
    if (outlier != null) {
      return ofString(profile, "mostly numbers, but also '%.40s'".formatted(outlier));
    }
    return profile.isBoolean()
        ? new InferredColumn(profile, Type.Simple.BOOLEAN, "boolean", "")
        : ofString(profile, profile.getNonNullCount() == 0 ? "always empty in the file" : "");
  }

  static InferredColumn ofTimestamp(ColumnProfile profile, TimeProfile.FormatMatch match) {
    return new InferredColumn(profile, Type.Simple.TIMESTAMP, match.format().toString(), "");
  }

  String getName() {
    return profile.name;
  }

  NameHints getHints() {
    return profile.hints;
  }

  private static InferredColumn ofString(ColumnProfile profile, String remark) {
    return new InferredColumn(profile, Type.Simple.STRING, "string", remark);
  }
}

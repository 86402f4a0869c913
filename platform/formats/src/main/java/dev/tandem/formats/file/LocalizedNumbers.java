package dev.tandem.formats.file;

import dev.tandem.features.annotation.Internal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses numbers as spreadsheets format them, with a decimal point or comma and group separators.
 * Thread-safe.
 */
@Internal
public final class LocalizedNumbers {
  private static final Pattern WITH_POINT = compilePattern("\\.", ",");
  private static final Pattern WITH_COMMA = compilePattern(",", "\\.");
  private static final int MAX_CHARACTERS = 400;

  private LocalizedNumbers() {}

  /**
   * Returns {@code text} with a decimal point and no group separators.
   *
   * @param decimalMark the decimal mark of {@code text}: a point or a comma
   * @return null if {@code text} is not a number with that mark
   */
  public static @Nullable String normalize(String text, char decimalMark) {
    if (text.length() > MAX_CHARACTERS) {
      return null;
    }
    Matcher number = (decimalMark == ',' ? WITH_COMMA : WITH_POINT).matcher(text.strip());
    if (!number.matches()) {
      return null;
    }
    String group = number.group("group");
    return (group == null ? number.group() : number.group().replace(group, "")).replace(',', '.');
  }

  private static Pattern compilePattern(String decimalMark, String grouping) {
    String grouped = "[1-9]\\d{0,2}(?<group>[" + grouping + "\\h'’])\\d{3}(?:\\k<group>\\d{3})*";
    return Pattern.compile(
        "[-+]?(?:\\d++|%s|(?=%s\\d))(?:%s\\d*+)?(?:[eE][-+]?\\d++)?"
            .formatted(grouped, decimalMark, decimalMark));
  }
}

package dev.tandem.formats.draft;

import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import dev.tandem.formats.file.LocalizedNumbers;
import java.time.ZoneOffset;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tracks whether all values of a column are numbers with one decimal mark, and infers their type.
 */
final class NumberProfile {
  private static final Field LONG = new Field("", Type.Simple.LONG);
  private static final Field DOUBLE = new Field("", Type.Simple.DOUBLE);
  // Postcodes and telephone numbers, which a numeric type would change.
  private static final Pattern IDENTIFIER = Pattern.compile("-?0\\d.*|\\+\\d{7,}");
  private static final int DIGITS_OF_DOUBLE = 15;

  private final char decimalMark;
  private final boolean isCsv;
  private boolean numeric;
  private boolean fitsLong = true;
  private boolean integral = true;
  private boolean exactAsDouble = true;

  NumberProfile(char decimalMark, boolean isCsv) {
    this.decimalMark = decimalMark;
    this.isCsv = isCsv;
    this.numeric = isCsv || decimalMark == '.';
  }

  void add(String text) {
    if (!numeric) {
      return;
    }
    String plain = LocalizedNumbers.normalize(text, decimalMark);
    if (plain == null || (!isCsv && !plain.equals(text)) || IDENTIFIER.matcher(plain).matches()) {
      numeric = false;
      return;
    }
    boolean isInteger = plain.indexOf('.') < 0 && plain.indexOf('e') < 0 && plain.indexOf('E') < 0;
    integral &= isInteger;
    exactAsDouble &= !isInteger || plain.length() <= DIGITS_OF_DOUBLE;
    fitsLong = fitsLong && canParse(LONG, plain);
    numeric = fitsLong || canParse(DOUBLE, plain);
  }

  /**
   * Returns the numeric type, or null if there is none. Values like 12.0 are longs only in an
   * identifier column (pandas writes ids as 17850.0) or if a double would lose digits; an amount
   * may later be 12.5.
   */
  @Nullable Type inferType(NameHints hints) {
    if (!numeric) {
      return null;
    }
    if (fitsLong && (integral || hints.suggestsIdentifier() || !exactAsDouble)) {
      return Type.Simple.LONG;
    }
    return exactAsDouble ? Type.Simple.DOUBLE : null;
  }

  private static boolean canParse(Field field, String text) {
    try {
      field.parse(text, ZoneOffset.UTC);
      return true;
    } catch (InvalidValueException _) {
      return false;
    }
  }
}

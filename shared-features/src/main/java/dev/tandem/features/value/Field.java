package dev.tandem.features.value;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.tandem.features.error.NameSuggestions;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A declared column or input. Its type alone determines how text is parsed. Immutable and
 * thread-safe.
 *
 * @param timestampFormat the format of a timestamp; unused for other types
 */
public record Field(String name, Type type, TimestampFormat timestampFormat)
    implements Serializable {
  private static final List<String> TYPES =
      List.of("string", "long", "double", "decimal(p,s)", "boolean", "timestamp");
  private static final Map<String, String> TYPE_ALIASES =
      Map.of(
          "int",
          "long",
          "integer",
          "long",
          "bigint",
          "long",
          "float",
          "double",
          "number",
          "double",
          "text",
          "string",
          "varchar",
          "string",
          "bool",
          "boolean",
          "date",
          "timestamp",
          "datetime",
          "timestamp");
  private static final Pattern DECIMAL =
      Pattern.compile("(?i)decimal\\s*\\(\\s*(\\d{1,3})\\s*(?:,\\s*(\\d{1,3})\\s*)?\\)");
  private static final Pattern TIMESTAMP = Pattern.compile("(?i)timestamp\\s*\\((.+)\\)");
  private static final int MAX_DIGITS = 400;
  private static final int MAX_SHORT_DIGITS = 18;

  public Field(String name, Type type) {
    this(name, type, new TimestampFormat.Iso());
  }

  /**
   * Creates a field from a type declaration such as {@code decimal(12,2)} or {@code timestamp(ms)}.
   *
   * @throws InvalidValueException if {@code declaration} is not a valid type
   */
  public static Field declare(String name, String declaration) {
    Matcher decimal = DECIMAL.matcher(declaration);
    if (decimal.matches()) {
      String scale = decimal.group(2);
      return new Field(
          name,
          new Type.Decimal(
              Integer.parseInt(decimal.group(1)), scale == null ? 0 : Integer.parseInt(scale)));
    }
    Matcher timestamp = TIMESTAMP.matcher(declaration);
    if (timestamp.matches()) {
      return new Field(name, Type.Simple.TIMESTAMP, TimestampFormat.of(timestamp.group(1).strip()));
    }
    for (Type.Simple type : Type.Simple.values()) {
      if (type.name().equalsIgnoreCase(declaration)) {
        return new Field(name, type);
      }
    }
    String suggestion =
        TYPE_ALIASES.getOrDefault(declaration.toLowerCase(Locale.ROOT), declaration);
    throw new InvalidValueException(
        declaration, "is not a type. " + NameSuggestions.suggest(suggestion, TYPES));
  }

  /**
   * Parses text to a value of this field's type.
   *
   * @param zone applies to a timestamp without an offset
   * @return null for empty text, and outside a string column for text that {@link #isNullLiteral}
   *     accepts
   * @throws InvalidValueException if the text is not a value of the type
   */
  public @Nullable Object parse(String rawText, ZoneId zone) {
    if (type == Type.Simple.STRING) {
      return rawText.isEmpty() ? null : rawText;
    }
    String text = rawText.strip();
    if (isNullLiteral(text)) {
      return null;
    }
    if (type instanceof Type.Decimal decimal) {
      return parseDecimal(text, decimal);
    }
    return switch ((Type.Simple) type) {
      case LONG -> parseLong(text);
      case DOUBLE -> parseDouble(text);
      case BOOLEAN -> parseBoolean(text);
      case TIMESTAMP -> timestampFormat.parse(text, zone);
      case STRING -> rawText;
    };
  }

  /** Returns whether {@code text} denotes null in a column that is not a string. */
  public static boolean isNullLiteral(String text) {
    return text.isEmpty()
        || ((text.charAt(0) == 'N' || text.charAt(0) == 'n')
            && Stream.of("NA", "N/A", "NaN", "null").anyMatch(text::equalsIgnoreCase));
  }

  @Override
  public String toString() {
    return name + ": " + toDeclaration();
  }

  private String toDeclaration() {
    return (type == Type.Simple.TIMESTAMP ? timestampFormat : type).toString();
  }

  /** Serializes the field as its declaration, because types and formats are not serializable. */
  private Object writeReplace() {
    return new SerializedField(name, toDeclaration());
  }

  private record SerializedField(String name, String declaration) implements Serializable {
    private Object readResolve() {
      return declare(name, declaration);
    }
  }

  static BigDecimal parseNumber(String text) {
    requireNumeral(text);
    try {
      BigDecimal number = new BigDecimal(text);
      if (number.scale() > MAX_DIGITS || number.scale() < -MAX_DIGITS) {
        throw new InvalidValueException(text, "has too great an exponent");
      }
      return number;
    } catch (NumberFormatException _) {
      throw new InvalidValueException(text, "is not a number");
    }
  }

  /** Returns whether {@code text} consists of 1 to 18 ASCII digits, and therefore fits a long. */
  static boolean isShortInteger(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return !text.isEmpty() && text.length() <= MAX_SHORT_DIGITS;
  }

  private static void requireNumeral(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (i > MAX_DIGITS || ((c < '0' || c > '9') && "+-.eE".indexOf(c) < 0)) {
        throw new InvalidValueException(text, "is not a number");
      }
    }
  }

  // The messages of these methods are stored with quarantined records.

  private static long parseLong(String text) {
    try {
      return isShortInteger(text) ? Long.parseLong(text) : parseNumber(text).longValueExact();
    } catch (ArithmeticException _) {
      throw new InvalidValueException(
          text,
          "is not a whole number that fits a long; mend it, or declare the column as a double or a"
              + " decimal");
    }
  }

  private static double parseDouble(String text) {
    requireNumeral(text);
    try {
      double value = NumberInput.parseDouble(text, true);
      if (Double.isInfinite(value)) {
        throw new InvalidValueException(text, "is too large for a double");
      }
      return value + 0.0;
    } catch (NumberFormatException _) {
      throw new InvalidValueException(text, "is not a number");
    }
  }

  private static BigDecimal parseDecimal(String text, Type.Decimal type) {
    BigDecimal number = parseNumber(text);
    BigDecimal scaled = number.setScale(type.scale(), RoundingMode.DOWN);
    if (scaled.compareTo(number) != 0 || scaled.precision() > type.precision()) {
      throw new InvalidValueException(
          text, "does not fit " + type + "; mend it, or declare more digits");
    }
    return scaled;
  }

  private static boolean parseBoolean(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "1" -> true;
      case "false", "f", "no", "n", "0" -> false;
      default -> throw new InvalidValueException(text, "is not true or false");
    };
  }
}

package dev.tandem.features.value;

import java.util.Locale;

/**
 * The type of a column, an expression or a feature. Values are {@code String}, {@code Long}, finite
 * {@code Double} (never -0.0), {@code Boolean}, {@code Instant} (whole microseconds), {@code
 * BigDecimal} (at the type's scale), {@code List} and {@code Map}.
 */
public sealed interface Type {
  /** The types without parameters. */
  enum Simple implements Type {
    STRING,
    LONG,
    DOUBLE,
    BOOLEAN,
    TIMESTAMP;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * An exact decimal. The constructor throws {@link InvalidValueException} for an invalid precision
   * or scale.
   */
  record Decimal(int precision, int scale) implements Type {
    public static final int MAX_PRECISION = 38;

    public Decimal {
      if (precision < 1 || precision > MAX_PRECISION || scale < 0 || scale > precision) {
        throw new InvalidValueException(
            "a decimal has 1 to 38 digits, and no more after the point than in all");
      }
    }

    @Override
    public String toString() {
      return "decimal(" + precision + "," + scale + ")";
    }
  }

  /** A list, which only features and expressions can have as their type. */
  record ListOf(Type element) implements Type {
    @Override
    public String toString() {
      return "list<" + element + ">";
    }
  }

  /** A map with scalar keys, which only features and expressions can have as their type. */
  record MapOf(Type key, Type value) implements Type {
    @Override
    public String toString() {
      return "map<" + key + "," + value + ">";
    }
  }

  default boolean isNumeric() {
    return this == Simple.LONG || this == Simple.DOUBLE || this instanceof Decimal;
  }

  default boolean isScalar() {
    return this instanceof Simple || this instanceof Decimal;
  }
}

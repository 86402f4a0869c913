package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.TIMESTAMP;

import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Spark's {@code try_cast}. */
final class Casts {
  private static final double LONG_LIMIT = 0x1p63;
  private static final int MAX_DECIMAL_TEXT_LENGTH = 400;
  // Non-numeric strings are common, and a pattern match is faster than a NumberFormatException.
  private static final Pattern INTEGER_PATTERN = Pattern.compile("[+-]?\\d++");
  private static final Pattern NUMBER_PATTERN =
      Pattern.compile("[+-]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?+[dDfF]?");

  private Casts() {}

  static TypedExpression cast(TypedExpression expression, Type targetType, ZoneId zone) {
    Type sourceType = expression.type();
    if (expression.isUntyped()
        || sourceType.equals(targetType)
        || isWidening(sourceType, targetType)) {
      TypedExpression.Kind kind =
          expression.isConstant() ? TypedExpression.Kind.CONSTANT : TypedExpression.Kind.VARIABLE;
      return new TypedExpression(targetType, expression.evaluator(), kind, expression.offset());
    }
    if (!sourceType.isScalar()
        || (sourceType == BOOLEAN && targetType == TIMESTAMP)
        || (sourceType == TIMESTAMP && targetType == BOOLEAN)) {
      throw expression.createError("A " + sourceType + " cannot be cast to a " + targetType + ".");
    }
    TypedExpression converted =
        NullPropagation.bind(targetType, expression, getConversion(targetType, zone))
            .withOffset(expression.offset());
    return expression.isConstant() ? converted.foldConstant() : converted;
  }

  /** Converts a value that has already been computed. */
  static @Nullable Object convert(Object value, Type sourceType, Type targetType, ZoneId zone) {
    return sourceType.equals(targetType) || isWidening(sourceType, targetType)
        ? value
        : NullPropagation.apply(targetType, getConversion(targetType, zone), value);
  }

  static @Nullable Long truncate(double number) {
    return number >= -LONG_LIMIT && number <= LONG_LIMIT ? Long.valueOf((long) number) : null;
  }

  private static boolean isWidening(Type sourceType, Type targetType) {
    return sourceType instanceof Type.Decimal a
        && targetType instanceof Type.Decimal b
        && a.scale() == b.scale()
        && a.precision() <= b.precision();
  }

  private static NullPropagation.Unary<Object> getConversion(Type targetType, ZoneId zone) {
    return switch (targetType) {
      case Type.Simple.STRING ->
          value ->
              value instanceof Instant time
                  ? TimestampStrings.format(time, zone)
                  : Values.format(value);
      case Type.Simple.LONG -> Casts::toLong;
      case Type.Simple.DOUBLE -> Casts::toDouble;
      case Type.Simple.BOOLEAN -> Casts::toBoolean;
      case Type.Simple.TIMESTAMP -> value -> toTimestamp(value, zone);
      default -> Casts::toDecimal;
    };
  }

  private static @Nullable Object toLong(Object value) {
    return switch (value) {
      case Double number -> truncate(number);
      case BigDecimal number -> number.setScale(0, RoundingMode.DOWN).longValueExact();
      case Boolean booleanValue -> booleanValue ? 1L : 0L;
      case Instant time -> time.getEpochSecond();
      case String text ->
          INTEGER_PATTERN.matcher(text.trim()).matches() ? Long.valueOf(text.trim()) : null;
      default -> value;
    };
  }

  private static @Nullable Object toDouble(Object value) {
    return switch (value) {
      case Boolean booleanValue -> booleanValue ? 1.0 : 0.0;
      case Instant time -> toEpochSeconds(time);
      case String text ->
          NUMBER_PATTERN.matcher(text.trim()).matches() ? Double.valueOf(text) : null;
      default -> ((Number) value).doubleValue();
    };
  }

  private static @Nullable Object toDecimal(Object value) {
    return switch (value) {
      case Long number -> BigDecimal.valueOf(number);
      case Double number -> BigDecimal.valueOf(number);
      case Boolean booleanValue -> booleanValue ? BigDecimal.ONE : BigDecimal.ZERO;
      case Instant time -> BigDecimal.valueOf(toEpochSeconds(time));
      case String text -> parseDecimal(text.trim());
      default -> value;
    };
  }

  private static @Nullable BigDecimal parseDecimal(String text) {
    if (text.length() > MAX_DECIMAL_TEXT_LENGTH || !NUMBER_PATTERN.matcher(text).matches()) {
      return null;
    }
    BigDecimal number = new BigDecimal(text);
    // Scaling 1e999999999 or its inverse would allocate every digit.
    long magnitude = (long) number.precision() - number.scale();
    if (magnitude > Type.Decimal.MAX_PRECISION) {
      return null;
    }
    return magnitude < -Type.Decimal.MAX_PRECISION ? BigDecimal.ZERO : number;
  }

  private static @Nullable Object toBoolean(Object value) {
    if (value instanceof Number number) {
      return number.doubleValue() != 0;
    }
    return switch (value.toString().trim().toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "1" -> true;
      case "false", "f", "no", "n", "0" -> false;
      default -> null;
    };
  }

  private static @Nullable Object toTimestamp(Object value, ZoneId zone) {
    return switch (value) {
      case Long seconds -> Instant.ofEpochSecond(seconds);
      case Double seconds -> Micros.toInstant((long) (seconds * Micros.SECOND));
      case BigDecimal seconds ->
          Micros.toInstant(seconds.movePointRight(6).toBigInteger().longValueExact());
      case String text -> TimestampStrings.parse(text, zone);
      default -> value;
    };
  }

  private static double toEpochSeconds(Instant time) {
    return Micros.of(time) / (double) Micros.SECOND;
  }
}

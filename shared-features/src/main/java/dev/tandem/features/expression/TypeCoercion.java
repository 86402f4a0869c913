package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;

import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.util.List;

/** Spark's ANSI rules for implicit type coercion. */
final class TypeCoercion {
  private static final int MAX_PRECISION = Type.Decimal.MAX_PRECISION;
  private static final int MIN_ADJUSTED_SCALE = 6;

  private TypeCoercion() {}

  /** Returns the common type of the branches of a conditional, or of the values of a list. */
  static Type findCommonType(Invocation call, List<TypedExpression> expressions) {
    List<TypedExpression> typed =
        expressions.stream().filter(expression -> !expression.isUntyped()).toList();
    List<TypedExpression> nonStrings =
        typed.stream().filter(expression -> expression.type() != STRING).toList();
    if (nonStrings.isEmpty()) {
      return STRING;
    }
    Type first = nonStrings.getFirst().type();
    for (TypedExpression expression : typed) {
      Type type = expression.type();
      if (!(type.equals(first)
          || (type.isNumeric() && first.isNumeric())
          || (type == STRING && first.isScalar()))) {
        throw call.createTypeError(
            first.isScalar() ? expression : nonStrings.getFirst(),
            first.isScalar() ? "a " + first : "a " + type);
      }
    }
    if (!first.isNumeric()
        || nonStrings.stream().allMatch(expression -> expression.type() == LONG)) {
      return first;
    }
    if (nonStrings.size() < typed.size()
        || nonStrings.stream().anyMatch(expression -> expression.type() == DOUBLE)) {
      return DOUBLE;
    }
    return nonStrings.stream()
        .map(TypeCoercion::toDecimalType)
        .reduce(TypeCoercion::findWiderType)
        .orElseThrow();
  }

  /** The type in which values are compared. */
  static Type findComparisonType(Invocation call, List<TypedExpression> expressions) {
    for (TypedExpression expression : expressions) {
      if (!expression.type().isScalar()) {
        throw call.createTypeError(expression, "a scalar value");
      }
    }
    return findCommonType(call, expressions);
  }

  /**
   * Returns an operand's type in decimal arithmetic. An integer literal has the precision of its
   * digits.
   */
  static Type.Decimal getOperandType(TypedExpression expression) {
    return expression.isLiteral() && expression.evaluateConstant() instanceof Long value
        ? new Type.Decimal(BigDecimal.valueOf(value).precision(), 0)
        : toDecimalType(expression);
  }

  /**
   * Returns the type of a result. Above a precision of 38 the scale is reduced, to a minimum of 6.
   */
  static Type.Decimal getResultType(int integerDigits, int scale) {
    return integerDigits + scale <= MAX_PRECISION
        ? new Type.Decimal(integerDigits + scale, scale)
        : new Type.Decimal(
            MAX_PRECISION,
            Math.max(MAX_PRECISION - integerDigits, Math.min(scale, MIN_ADJUSTED_SCALE)));
  }

  static int countIntegerDigits(Type.Decimal type) {
    return type.precision() - type.scale();
  }

  private static Type.Decimal toDecimalType(TypedExpression expression) {
    return expression.type() instanceof Type.Decimal decimal
        ? decimal
        : new Type.Decimal(expression.kind() == TypedExpression.Kind.INT_LITERAL ? 10 : 20, 0);
  }

  private static Type.Decimal findWiderType(Type.Decimal a, Type.Decimal b) {
    int integerDigits = Math.max(countIntegerDigits(a), countIntegerDigits(b));
    int scale = Math.min(Math.max(a.scale(), b.scale()), MAX_PRECISION - integerDigits);
    return new Type.Decimal(integerDigits + scale, scale);
  }
}

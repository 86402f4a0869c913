package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;

import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** The arithmetic operators, with {@code mod} and {@code pmod}. */
final class Arithmetic {
  private Arithmetic() {}

  static TypedExpression bindSign(Invocation call) {
    TypedExpression operand = call.getNumericArgument(0);
    if (call.name().equals("+")) {
      return operand;
    }
    return switch (operand.type()) {
      case Type.Simple.LONG -> NullPropagation.bind(LONG, operand, (Long x) -> Math.negateExact(x));
      case Type.Simple.DOUBLE -> NullPropagation.bind(DOUBLE, operand, (Double x) -> -x);
      default -> NullPropagation.bind(operand.type(), operand, (BigDecimal x) -> x.negate());
    };
  }

  static TypedExpression bindBinary(Invocation call) {
    call.requireArgumentCount(2);
    if (call.name().equals("/")) {
      return NullPropagation.bind(
          DOUBLE,
          call.getArgument(0, DOUBLE),
          call.getArgument(1, DOUBLE),
          (Double a, Double b) -> a / b);
    }
    for (TypedExpression expression : call.arguments()) {
      if (!expression.type().isNumeric() && expression.type() != STRING) {
        throw call.createTypeError(expression, "a number");
      }
    }
    return switch (TypeCoercion.findCommonType(call, call.arguments())) {
      case Type.Simple.LONG -> bindLongs(call);
      case Type.Decimal _ -> bindDecimals(call);
      case Type.Simple type
          when type == STRING && !call.arguments().stream().allMatch(TypedExpression::isUntyped) ->
          throw call.createError(
              "needs a number. Join strings with ||, or convert one with cast(x as double).");
      default -> bindDoubles(call);
    };
  }

  private static TypedExpression bindLongs(Invocation call) {
    NullPropagation.Binary<Long, Long> operation =
        switch (call.name()) {
          case "+" -> (a, b) -> Math.addExact(a, b);
          case "-" -> (a, b) -> Math.subtractExact(a, b);
          case "*" -> (a, b) -> Math.multiplyExact(a.longValue(), b.longValue());
          case "div" -> (a, b) -> b == 0 ? null : Math.divideExact(a, b);
          case "pmod" -> (a, b) -> b == 0 ? null : a % b < 0 ? (a % b + b) % b : a % b;
          default -> (a, b) -> b == 0 ? null : a % b;
        };
    return NullPropagation.bind(
        LONG, call.getArgument(0, LONG), call.getArgument(1, LONG), operation);
  }

  private static TypedExpression bindDoubles(Invocation call) {
    NullPropagation.Binary<Double, Double> operation =
        switch (call.name()) {
          case "+" -> (a, b) -> a + b;
          case "-" -> (a, b) -> a - b;
          case "*" -> (a, b) -> a * b;
          case "div" ->
              throw call.createError("takes longs and decimals. For doubles, use floor(a / b).");
          case "pmod" -> (a, b) -> a % b < 0 ? (a % b + b) % b : a % b;
          default -> (a, b) -> a % b;
        };
    return NullPropagation.bind(
        DOUBLE, call.getArgument(0, DOUBLE), call.getArgument(1, DOUBLE), operation);
  }

  private static TypedExpression bindDecimals(Invocation call) {
    Type.Decimal left =
        TypeCoercion.getOperandType(call.getArgument(call.getArgument(0).isUntyped() ? 1 : 0));
    Type.Decimal right =
        TypeCoercion.getOperandType(call.getArgument(call.getArgument(1).isUntyped() ? 0 : 1));
    int scale = Math.max(left.scale(), right.scale());
    int leftIntegerDigits = TypeCoercion.countIntegerDigits(left);
    int rightIntegerDigits = TypeCoercion.countIntegerDigits(right);
    Type type =
        switch (call.name()) {
          case "+", "-" ->
              TypeCoercion.getResultType(
                  Math.max(leftIntegerDigits, rightIntegerDigits) + 1, scale);
          case "*" ->
              TypeCoercion.getResultType(
                  leftIntegerDigits + rightIntegerDigits + 1, left.scale() + right.scale());
          case "div" -> LONG;
          default ->
              TypeCoercion.getResultType(Math.min(leftIntegerDigits, rightIntegerDigits), scale);
        };
    NullPropagation.Binary<BigDecimal, BigDecimal> operation =
        switch (call.name()) {
          case "+" -> BigDecimal::add;
          case "-" -> BigDecimal::subtract;
          case "*" -> BigDecimal::multiply;
          case "div" -> (a, b) -> a.divide(b, 0, RoundingMode.DOWN).longValueExact();
          case "pmod" -> Arithmetic::computePositiveRemainder;
          default -> BigDecimal::remainder;
        };
    return NullPropagation.bind(
        type, call.getArgument(0, left), call.getArgument(1, right), operation);
  }

  private static BigDecimal computePositiveRemainder(BigDecimal a, BigDecimal b) {
    BigDecimal remainder = a.remainder(b);
    return remainder.signum() < 0 ? remainder.add(b).remainder(b) : remainder;
  }
}

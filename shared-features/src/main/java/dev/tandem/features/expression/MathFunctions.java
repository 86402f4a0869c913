package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.LONG;

import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;

/**
 * Numeric functions. They use {@link StrictMath}, whose results are bit-identical on every machine.
 */
final class MathFunctions {
  private static final int MAX_SCALE = 400;
  private static final double LOG_OF_TWO = StrictMath.log(2);

  private MathFunctions() {}

  static void registerAll(ScalarFunctionRegistry.Builder registry) {
    registry.register("abs", MathFunctions::bindAbs);
    registry.register("sign", call -> bindUnary(call, StrictMath::signum));
    registry.register("signum", call -> bindUnary(call, StrictMath::signum));
    registry.register("round", MathFunctions::bindRound);
    registry.register(
        "floor", call -> bindRoundToInteger(call, RoundingMode.FLOOR, StrictMath::floor));
    registry.register(
        "ceil", call -> bindRoundToInteger(call, RoundingMode.CEILING, StrictMath::ceil));
    registry.register(
        "ceiling", call -> bindRoundToInteger(call, RoundingMode.CEILING, StrictMath::ceil));
    registry.register("sqrt", call -> bindUnary(call, StrictMath::sqrt));
    registry.register("exp", call -> bindUnary(call, StrictMath::exp));
    registry.register("ln", call -> bindUnary(call, StrictMath::log));
    registry.register("log", MathFunctions::bindLog);
    registry.register("log10", call -> bindUnary(call, StrictMath::log10));
    registry.register("log2", call -> bindUnary(call, x -> StrictMath.log(x) / LOG_OF_TWO));
    registry.register("log1p", call -> bindUnary(call, StrictMath::log1p));
    registry.register("pow", call -> bindBinary(call, StrictMath::pow));
    registry.register("power", call -> bindBinary(call, StrictMath::pow));
    registry.register("mod", Arithmetic::bindBinary);
    registry.register("pmod", Arithmetic::bindBinary);
    registry.register("sin", call -> bindUnary(call, StrictMath::sin));
    registry.register("cos", call -> bindUnary(call, StrictMath::cos));
    registry.register("tan", call -> bindUnary(call, StrictMath::tan));
    registry.register("asin", call -> bindUnary(call, StrictMath::asin));
    registry.register("acos", call -> bindUnary(call, StrictMath::acos));
    registry.register("atan", call -> bindUnary(call, StrictMath::atan));
    registry.register("atan2", call -> bindBinary(call, StrictMath::atan2));
    registry.register("radians", call -> bindUnary(call, StrictMath::toRadians));
    registry.register("degrees", call -> bindUnary(call, StrictMath::toDegrees));
    registry.register("pi", MathFunctions::bindPi);
  }

  private static TypedExpression bindPi(Invocation call) {
    call.requireArgumentCount(0);
    return TypedExpression.ofLiteral(DOUBLE, StrictMath.PI);
  }

  private static TypedExpression bindUnary(Invocation call, DoubleUnaryOperator function) {
    return NullPropagation.bind(
        DOUBLE, call.getSingleArgument(DOUBLE), (Double x) -> function.applyAsDouble(x));
  }

  private static TypedExpression bindBinary(Invocation call, DoubleBinaryOperator function) {
    call.requireArgumentCount(2);
    return NullPropagation.bind(
        DOUBLE,
        call.getArgument(0, DOUBLE),
        call.getArgument(1, DOUBLE),
        (Double a, Double b) -> function.applyAsDouble(a, b));
  }

  private static TypedExpression bindLog(Invocation call) {
    call.requireArgumentCount(1, 2);
    return call.getArgumentCount() == 1
        ? bindUnary(call, StrictMath::log)
        : bindBinary(
            call, (base, x) -> base > 0 ? StrictMath.log(x) / StrictMath.log(base) : Double.NaN);
  }

  private static TypedExpression bindAbs(Invocation call) {
    call.requireArgumentCount(1);
    TypedExpression number = call.getNumericArgument(0);
    return switch (number.type()) {
      case Type.Simple.LONG -> NullPropagation.bind(LONG, number, (Long x) -> Math.absExact(x));
      case Type.Simple.DOUBLE -> NullPropagation.bind(DOUBLE, number, (Double x) -> Math.abs(x));
      default -> NullPropagation.bind(number.type(), number, (BigDecimal x) -> x.abs());
    };
  }

  private static TypedExpression bindRoundToInteger(
      Invocation call, RoundingMode mode, DoubleUnaryOperator function) {
    call.requireArgumentCount(1);
    TypedExpression number = call.getNumericArgument(0);
    return switch (number.type()) {
      case Type.Simple.DOUBLE ->
          NullPropagation.bind(
              LONG, number, (Double x) -> Casts.truncate(function.applyAsDouble(x)));
      case Type.Decimal type when type.scale() > 0 ->
          NullPropagation.bind(
              new Type.Decimal(TypeCoercion.countIntegerDigits(type) + 1, 0),
              number,
              (BigDecimal x) -> x.setScale(0, mode));
      default -> number;
    };
  }

  private static TypedExpression bindRound(Invocation call) {
    call.requireArgumentCount(1, 2);
    TypedExpression number = call.getNumericArgument(0);
    long requestedScale =
        call.getArgumentCount() == 1 ? 0 : (Long) call.getConstantArgument(1, LONG, "scale");
    int targetScale = Math.clamp(requestedScale, -MAX_SCALE, MAX_SCALE);
    if (number.type() instanceof Type.Decimal type) {
      int scale = Math.clamp(targetScale, 0, type.scale());
      int integerDigits = Math.max(TypeCoercion.countIntegerDigits(type), -targetScale) + 1;
      Type rounded =
          new Type.Decimal(Math.min(integerDigits + scale, Type.Decimal.MAX_PRECISION), scale);
      return NullPropagation.bind(rounded, number, (BigDecimal x) -> roundHalfUp(x, targetScale));
    }
    return number.type() == LONG
        ? NullPropagation.bind(
            LONG,
            number,
            (Long x) -> roundHalfUp(BigDecimal.valueOf(x), targetScale).longValueExact())
        : NullPropagation.bind(
            DOUBLE,
            number,
            (Double x) -> roundHalfUp(BigDecimal.valueOf(x), targetScale).doubleValue());
  }

  private static BigDecimal roundHalfUp(BigDecimal number, int targetScale) {
    return targetScale < number.scale()
        ? number.setScale(targetScale, RoundingMode.HALF_UP)
        : number;
  }
}

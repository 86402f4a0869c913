package dev.tandem.features.expression;

import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds expressions that evaluate to null if any argument is null, if the function throws {@link
 * ArithmeticException} or {@link DateTimeException}, or if its result is out of range for the
 * result type. The function never receives null, and must be thread-safe.
 */
public final class NullPropagation {
  private static final Double ZERO = 0.0;

  private NullPropagation() {}

  /** A function of one non-null value. It may return null. */
  public interface Unary<A> {
    @Nullable Object apply(A first);
  }

  /** A function of two non-null values. It may return null. */
  public interface Binary<A, B> {
    @Nullable Object apply(A first, B second);
  }

  /** A function of any number of non-null values. It may return null. */
  public interface Variadic {
    @Nullable Object apply(Object[] values);
  }

  /** Returns an expression of {@code type} that applies {@code function} to {@code argument}. */
  @SuppressWarnings("unchecked") // The caller has converted the argument to type A.
  public static <A> TypedExpression bind(Type type, TypedExpression argument, Unary<A> function) {
    Evaluator evaluator = argument.evaluator();
    return TypedExpression.of(type, row -> apply(type, function, (A) evaluator.evaluate(row)));
  }

  /** Returns an expression of {@code type} that applies {@code function} to two arguments. */
  @SuppressWarnings("unchecked") // The caller has converted the arguments to types A and B.
  public static <A, B> TypedExpression bind(
      Type type, TypedExpression first, TypedExpression second, Binary<A, B> function) {
    Evaluator left = first.evaluator();
    Evaluator right = second.evaluator();
    return TypedExpression.of(
        type,
        row -> {
          Object a = left.evaluate(row);
          Object b = a == null ? null : right.evaluate(row);
          try {
            return a == null || b == null ? null : normalize(type, function.apply((A) a, (B) b));
          } catch (ArithmeticException | DateTimeException _) {
            return null;
          }
        });
  }

  /** Returns an expression of {@code type} that applies {@code function} to {@code arguments}. */
  public static TypedExpression bindVariadic(
      Type type, List<TypedExpression> arguments, Variadic function) {
    Evaluator[] evaluators =
        arguments.stream().map(TypedExpression::evaluator).toArray(Evaluator[]::new);
    Unary<Object[]> arrayFunction = function::apply;
    return TypedExpression.of(
        type,
        row -> {
          Object[] values = new Object[evaluators.length];
          for (int i = 0; i < values.length; i++) {
            Object value = evaluators[i].evaluate(row);
            if (value == null) {
              return null;
            }
            values[i] = value;
          }
          return apply(type, arrayFunction, values);
        });
  }

  static <A> @Nullable Object apply(Type type, Unary<A> function, @Nullable A value) {
    try {
      return value == null ? null : normalize(type, function.apply(value));
    } catch (ArithmeticException | DateTimeException | NumberFormatException _) {
      return null;
    }
  }

  private static @Nullable Object normalize(Type type, @Nullable Object value) {
    if (value instanceof Double number) {
      return number == 0 ? ZERO : Double.isFinite(number) ? number : null;
    }
    if (value instanceof BigDecimal number && type instanceof Type.Decimal decimal) {
      BigDecimal scaled = number.setScale(decimal.scale(), RoundingMode.HALF_UP);
      return scaled.precision() <= decimal.precision() ? scaled : null;
    }
    return value instanceof Instant time && !Micros.isInRange(time) ? null : value;
  }
}

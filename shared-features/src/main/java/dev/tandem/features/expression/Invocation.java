package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.STRING;
import static dev.tandem.features.value.Type.Simple.TIMESTAMP;

import dev.tandem.features.value.Type;
import java.time.ZoneId;
import java.util.List;

/**
 * A call of a function or an operator, with methods that validate and convert its arguments.
 * Immutable and thread-safe.
 *
 * @param name the function's name or the operator, in lower case
 * @param arguments the type-checked arguments
 * @param offset the index of the call in the SQL text
 * @param zone the time zone of the {@link Scope}
 */
public record Invocation(String name, List<TypedExpression> arguments, int offset, ZoneId zone) {
  /** The {@code maxCount} of a variadic function. */
  public static final int UNBOUNDED = Integer.MAX_VALUE;

  /** Copies {@code arguments}. */
  public Invocation {
    arguments = List.copyOf(arguments);
  }

  /** Returns the number of arguments. */
  public int getArgumentCount() {
    return arguments.size();
  }

  /** Throws {@link ExpressionException} unless the call has {@code count} arguments. */
  public void requireArgumentCount(int count) {
    requireArgumentCount(count, count);
  }

  /** Throws {@link ExpressionException} unless the argument count is in the inclusive range. */
  public void requireArgumentCount(int minCount, int maxCount) {
    if (getArgumentCount() < minCount || getArgumentCount() > maxCount) {
      String range =
          maxCount == minCount
              ? ""
              : maxCount == UNBOUNDED
                  ? " or more"
                  : (maxCount == minCount + 1 ? " or " : " to ") + maxCount;
      throw createError(
          "takes "
              + minCount
              + range
              + (maxCount == 1 ? " argument" : " arguments")
              + ", not "
              + getArgumentCount()
              + ".");
    }
  }

  /** Returns the argument at {@code index}, unconverted. */
  public TypedExpression getArgument(int index) {
    return arguments.get(index);
  }

  /**
   * Returns the argument at {@code index}, implicitly converted to {@code expected} as in Spark.
   *
   * @throws ExpressionException if there is no implicit conversion
   */
  public TypedExpression getArgument(int index, Type expected) {
    TypedExpression expression = getArgument(index);
    Type type = expression.type();
    boolean isConvertible =
        expression.isUntyped()
            || type.equals(expected)
            || (type == STRING && expected != BOOLEAN)
            || (expected == STRING && type.isScalar())
            || (expected.isNumeric() && type.isNumeric());
    if (!isConvertible) {
      throw createTypeError(
          expression,
          expected.isNumeric()
              ? "a number"
              : expected == BOOLEAN ? "a condition" : "a " + expected);
    }
    return convert(expression, expected);
  }

  /** Returns an optional argument converted to {@code expected}, or else {@code defaultValue}. */
  public TypedExpression getArgument(int index, Type expected, Object defaultValue) {
    return index < getArgumentCount()
        ? getArgument(index, expected)
        : TypedExpression.ofLiteral(expected, defaultValue);
  }

  /**
   * Returns the only argument, converted to {@code expected}.
   *
   * @throws ExpressionException if the argument count is not 1, or there is no implicit conversion
   */
  public TypedExpression getSingleArgument(Type expected) {
    requireArgumentCount(1);
    return getArgument(0, expected);
  }

  /**
   * Returns the argument at {@code index} unchanged if it is numeric, or else converted to double.
   */
  TypedExpression getNumericArgument(int index) {
    return getArgument(index).type().isNumeric() ? getArgument(index) : getArgument(index, DOUBLE);
  }

  /**
   * Returns the compile-time value of the argument at {@code index}, converted to {@code expected}.
   *
   * @param description names the argument in the error message
   * @throws ExpressionException if the argument is not a non-null constant
   */
  public Object getConstantArgument(int index, Type expected, String description) {
    TypedExpression expression = getArgument(index, expected);
    Object value = expression.isConstant() ? expression.evaluateConstant() : null;
    if (value == null) {
      throw expression.createError(
          "'" + name + "' needs a constant " + description + " here. Use a literal.");
    }
    return value;
  }

  /** Converts implicitly, and rejects a string literal that would convert to null. */
  TypedExpression convert(TypedExpression expression, Type type) {
    TypedExpression converted = Casts.cast(expression, type, zone);
    if (expression.isLiteral()
        && expression.type() == STRING
        && converted.evaluateConstant() == null) {
      throw expression.createError(
          "'"
              + expression.evaluateConstant()
              + "' is not a "
              + type
              + ". "
              + (type == TIMESTAMP
                  ? "Write a time as in '2027-01-05 10:00:00'."
                  : "Fix it, or put a column's name in `backticks`."));
    }
    return converted;
  }

  Evaluator[] convertAll(List<TypedExpression> expressions, Type type) {
    return expressions.stream()
        .map(expression -> convert(expression, type).evaluator())
        .toArray(Evaluator[]::new);
  }

  ExpressionException createTypeError(TypedExpression expression, String expected) {
    Type type = expression.type();
    String hint;
    if (!type.isScalar()) {
      hint = "Lists and maps support only size, array_contains, element_at and is null.";
    } else if (expected.equals("a condition")) {
      hint = "Compare it with something, as in x <> 0.";
    } else if (type == TIMESTAMP) {
      hint = "Use timestampdiff(second, a, b), unix_seconds(x) or x + interval 5 minutes.";
    } else if (expected.equals("a timestamp")) {
      hint = "Convert it, as with timestamp_seconds(x) or timestamp_millis(x).";
    } else {
      hint = "Convert it, as with cast(x as long).";
    }
    return expression.createError(
        "'" + name + "' needs " + expected + " here, not a " + type + ". " + hint);
  }

  /** Returns an exception whose message is the quoted name followed by {@code reason}. */
  public ExpressionException createError(String reason) {
    return new ExpressionException("'" + name + "' " + reason, offset);
  }
}

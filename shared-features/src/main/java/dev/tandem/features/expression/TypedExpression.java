package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;

import dev.tandem.features.value.Type;
import org.jspecify.annotations.Nullable;

/**
 * A type-checked subexpression. Immutable and thread-safe.
 *
 * @param type the type of its values
 * @param evaluator computes its value for a row
 * @param kind whether its value is known at compile time
 * @param offset the index in the SQL text at which its errors are reported
 */
public record TypedExpression(Type type, Evaluator evaluator, Kind kind, int offset) {
  /** The literal {@code null}. It converts to any type, and defaults to string. */
  static final TypedExpression NULL = new TypedExpression(STRING, _ -> null, Kind.UNTYPED, 0);

  private static final Object[] EMPTY_ROW = {};

  /** What is known about the value at compile time. */
  public enum Kind {
    VARIABLE,
    CONSTANT,
    LITERAL,
    /** An integer literal that Spark types as int, which widens a decimal less than a long does. */
    INT_LITERAL,
    UNTYPED
  }

  /** Returns a non-constant expression whose {@code evaluator} returns {@code type} or null. */
  public static TypedExpression of(Type type, Evaluator evaluator) {
    return new TypedExpression(type, evaluator, Kind.VARIABLE, 0);
  }

  static TypedExpression ofLiteral(Type type, Object value) {
    return new TypedExpression(type, _ -> value, Kind.LITERAL, 0);
  }

  static TypedExpression ofIntLiteral(Long value) {
    return new TypedExpression(LONG, _ -> value, Kind.INT_LITERAL, 0);
  }

  TypedExpression withOffset(int newOffset) {
    return new TypedExpression(type, evaluator, kind, newOffset);
  }

  boolean isConstant() {
    return kind != Kind.VARIABLE;
  }

  boolean isLiteral() {
    return kind == Kind.LITERAL || kind == Kind.INT_LITERAL;
  }

  boolean isUntyped() {
    return kind == Kind.UNTYPED;
  }

  /** Returns the value. Requires that this expression reads no slot. */
  @Nullable Object evaluateConstant() {
    return evaluator.evaluate(EMPTY_ROW);
  }

  /** Returns a constant with the precomputed value. Requires that this expression reads no slot. */
  TypedExpression foldConstant() {
    Object value = evaluateConstant();
    return new TypedExpression(type, _ -> value, Kind.CONSTANT, offset);
  }

  ExpressionException createError(String reason) {
    return new ExpressionException(reason, offset);
  }
}

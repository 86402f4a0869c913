package dev.tandem.features.expression;

import java.util.List;

/** A node of the untyped abstract syntax tree. */
sealed interface SyntaxNode {
  /** The index in the SQL text at which errors in this node are reported. */
  int offset();

  record Name(String text, int offset) implements SyntaxNode {}

  record Literal(TypedExpression expression, String sql, int offset) implements SyntaxNode {}

  /** The type of a cast or the unit of a time function, in normal form. */
  record Keyword(String text, int offset) implements SyntaxNode {}

  /** A number of months or of microseconds. */
  record Interval(long amount, TimeUnit unit, int offset) implements SyntaxNode {}

  record Function(String name, List<SyntaxNode> arguments, int offset) implements SyntaxNode {
    boolean isCast() {
      return ScalarFunctionRegistry.CAST_NAMES.contains(name);
    }
  }

  /** An operator in normal form. A negated form such as {@code not in} is two nested operators. */
  record Operator(String name, List<SyntaxNode> operands, int offset) implements SyntaxNode {}
}

package dev.tandem.features.expression;

/** The entry point for parsing SQL text. Thread-safe; no parameter or result is null. */
public final class Expressions {
  private Expressions() {}

  /**
   * Compiles a scalar expression that calls only built-in functions.
   *
   * @param sql the SQL text
   * @param scope the fields that {@code sql} can refer to
   * @throws ExpressionException if {@code sql} has a syntax, name or type error, or exceeds a limit
   */
  public static Expression compile(String sql, Scope scope) {
    return compile(sql, scope, ScalarFunctionRegistry.getBuiltIn());
  }

  /**
   * Compiles a scalar expression.
   *
   * @param sql the SQL text
   * @param scope the fields that {@code sql} can refer to
   * @param functions the functions that {@code sql} can call
   * @throws ExpressionException if {@code sql} has a syntax, name or type error, or exceeds a limit
   */
  public static Expression compile(String sql, Scope scope, ScalarFunctionRegistry functions) {
    return ExpressionCompiler.compile(ExpressionParser.parse(sql, functions), scope, functions);
  }

  /**
   * Splits an aggregate call into its function name and argument texts, and validates neither.
   *
   * @param sql the SQL text, such as {@code sum(amount)}
   * @throws ExpressionException if {@code sql} is not exactly one call
   */
  public static ParsedAggregateCall parseCall(String sql) {
    return AggregateCallParser.parse(sql);
  }

  /** Returns whether {@code text} is a keyword of the grammar, in any letter case. Never throws. */
  public static boolean isKeyword(String text) {
    return ExpressionLexer.isKeyword(text);
  }
}

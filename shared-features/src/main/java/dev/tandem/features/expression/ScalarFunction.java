package dev.tandem.features.expression;

/**
 * A function that computes one value per row. Register it in a {@link ScalarFunctionRegistry}:
 *
 * {@snippet :
 * builder.register("twice", call -> NullPropagation.bind(
 *     LONG, call.getSingleArgument(LONG), (Long x) -> Math.multiplyExact(x, 2L)));
 * }
 *
 * <p>An implementation and its evaluators must be thread-safe and deterministic: every layer must
 * compute the same value, and a call with constant arguments is evaluated once, at compile time.
 */
@FunctionalInterface
public interface ScalarFunction {
  /**
   * Type-checks one call and builds its evaluator. Called at compile time, not per row.
   *
   * @param call the name and the typed arguments; not null
   * @return the result type and an evaluator that never throws; not null
   * @throws ExpressionException if the number or the types of the arguments are invalid
   */
  TypedExpression bind(Invocation call);
}

package dev.tandem.features.aggregate;

/**
 * A function that computes one value from the events in a window. Register it in an {@link
 * AggregateFunctionRegistry}. Implementations must be thread-safe.
 */
@FunctionalInterface
public interface AggregateFunction {
  /**
   * Type-checks one call and selects its accumulator. Called when a definition is compiled.
   *
   * @param input the column that holds the first argument; not null
   * @param parameter the SQL text of the second argument; empty if the function has none
   * @return the accumulator factory, the result type and the function that evaluates an {@link
   *     Accumulator}; not null
   * @throws dev.tandem.features.value.InvalidValueException if {@code parameter} or the type of
   *     {@code input} is invalid
   */
  Aggregate bind(AggregateInput input, String parameter);
}

package dev.tandem.features.aggregate;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import java.util.Collections;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Maps names to aggregate functions. {@link Aggregates#getBuiltInRegistry} returns the built-in
 * ones. Immutable and thread-safe; no parameter or result is null.
 */
public final class AggregateFunctionRegistry {
  private static final Pattern NAME = Pattern.compile("[a-z_][a-z0-9_]*");

  /** A function and the name of its second argument, which is empty if it has none. */
  private record Registration(String parameterName, AggregateFunction function) {}

  private final SortedMap<String, Registration> registrations;

  private AggregateFunctionRegistry(SortedMap<String, Registration> registrations) {
    this.registrations = new TreeMap<>(registrations);
  }

  /** Returns the registered names in alphabetical order. Unmodifiable. */
  public Set<String> getNames() {
    return Collections.unmodifiableSet(registrations.keySet());
  }

  /**
   * Validates a call before its arguments are compiled.
   *
   * @throws InvalidValueException if {@code name} is unknown or {@code argumentCount} is wrong
   */
  public void validateCall(String name, int argumentCount) {
    String parameterName = getRegistration(name).parameterName();
    if (argumentCount != (parameterName.isEmpty() ? 1 : 2)) {
      throw new InvalidValueException(
          "write it as " + name + (parameterName.isEmpty() ? "(x)" : "(x, " + parameterName + ")"));
    }
  }

  /**
   * Binds a call that has passed {@link #validateCall}. If it has a {@code by} column, the result
   * maps each value of that column to the aggregate of the events with that value.
   *
   * @throws InvalidValueException if the function is unknown, or rejects the input type or
   *     parameter
   */
  public Aggregate bind(AggregateCall call) {
    AggregateInput input = call.input();
    Aggregate aggregate =
        input == null
            ? Aggregates.bindCount(null)
            : getRegistration(call.function()).function().bind(input, call.parameter());
    AggregateInput groupColumn = call.by();
    if (groupColumn == null) {
      return aggregate;
    }
    return new Aggregate(
        new GroupedAccumulator.Factory(groupColumn, aggregate.accumulatorFactory()),
        new Type.MapOf(groupColumn.type(), aggregate.type()),
        accumulator -> ((GroupedAccumulator) accumulator).evaluate(aggregate.evaluator()));
  }

  /** Returns a new builder that contains this registry's functions. */
  public Builder toBuilder() {
    Builder builder = new Builder();
    builder.registrations.putAll(registrations);
    return builder;
  }

  private Registration getRegistration(String name) {
    Registration registration = registrations.get(name);
    if (registration == null) {
      throw new InvalidValueException(
          name,
          "is not an aggregate. "
              + NameSuggestions.suggest(name.equals("mean") ? "avg" : name, getNames()));
    }
    return registration;
  }

  /** Collects the functions of a registry. Not thread-safe. */
  public static final class Builder {
    private final SortedMap<String, Registration> registrations = new TreeMap<>();

    Builder() {}

    /**
     * Adds a function that is called as {@code name(x)}, and returns this builder.
     *
     * @param function an {@link AggregateFunction} without the parameter
     * @throws IllegalArgumentException if {@code name} is not a lower-case identifier, or is
     *     already registered
     */
    public Builder register(String name, Function<AggregateInput, Aggregate> function) {
      return register(name, "", (input, _) -> function.apply(input));
    }

    /**
     * Adds a function that is called as {@code name(x, parameter)}, and returns this builder.
     *
     * @param parameterName names the second argument in error messages; empty if there is none
     * @throws IllegalArgumentException if {@code name} is not a lower-case identifier, or is
     *     already registered
     */
    public Builder register(String name, String parameterName, AggregateFunction function) {
      if (!NAME.matcher(name).matches()) {
        throw new IllegalArgumentException(
            "Aggregate name '" + name + "' does not match " + NAME + ".");
      }
      if (registrations.putIfAbsent(name, new Registration(parameterName, function)) != null) {
        throw new IllegalArgumentException("Aggregate '" + name + "' is already registered.");
      }
      return this;
    }

    /** Returns a registry that later changes to this builder do not affect. */
    public AggregateFunctionRegistry build() {
      return new AggregateFunctionRegistry(registrations);
    }
  }
}

package dev.tandem.features.aggregate;

import dev.tandem.features.aggregate.TopNAccumulator.Order;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The built-in aggregate functions. To add one, register it in {@link #createBuiltInRegistry}.
 * Thread-safe.
 */
public final class Aggregates {
  /** The maximum number of distinct values of {@code by} in one key's window. */
  public static final int MAX_GROUPS = 1_000;

  private static final int MAX_LIST_SIZE = 10_000;
  private static final BigDecimal HALF = new BigDecimal("0.5");
  private static final AggregateFunctionRegistry BUILT_IN = createBuiltInRegistry();

  private Aggregates() {}

  /** Returns the registry of the built-in aggregate functions. */
  public static AggregateFunctionRegistry getBuiltInRegistry() {
    return BUILT_IN;
  }

  /** Calls {@link AggregateFunctionRegistry#getNames} on the built-in registry. */
  public static Set<String> getNames() {
    return BUILT_IN.getNames();
  }

  /** Calls {@link AggregateFunctionRegistry#validateCall} on the built-in registry. */
  public static void validateCall(String name, int argumentCount) {
    BUILT_IN.validateCall(name, argumentCount);
  }

  /** Calls {@link AggregateFunctionRegistry#bind} on the built-in registry. */
  public static Aggregate bind(AggregateCall call) {
    return BUILT_IN.bind(call);
  }

  private static AggregateFunctionRegistry createBuiltInRegistry() {
    AggregateFunctionRegistry.Builder registry = new AggregateFunctionRegistry.Builder();
    registry.register("count", Aggregates::bindCount);
    registry.register(
        "sum",
        input ->
            bindPowerSums(
                input,
                1,
                input.type() instanceof Type.Decimal decimal
                    ? new Type.Decimal(Type.Decimal.MAX_PRECISION, decimal.scale())
                    : input.type(),
                accumulator -> ((PowerSumAccumulator) accumulator).getSum()));
    registry.register(
        "avg",
        input ->
            bindPowerSums(
                input,
                1,
                Type.Simple.DOUBLE,
                accumulator -> ((PowerSumAccumulator) accumulator).getAverage()));
    registry.register(
        "variance",
        input ->
            bindPowerSums(
                input,
                2,
                Type.Simple.DOUBLE,
                accumulator -> ((PowerSumAccumulator) accumulator).getVariance()));
    registry.register(
        "stddev",
        input ->
            bindPowerSums(
                input,
                2,
                Type.Simple.DOUBLE,
                accumulator -> ((PowerSumAccumulator) accumulator).getStandardDeviation()));
    Function<AggregateInput, Aggregate> skewness =
        input ->
            bindPowerSums(
                input,
                3,
                Type.Simple.DOUBLE,
                accumulator -> ((PowerSumAccumulator) accumulator).getSkewness());
    registry.register("skew", skewness);
    registry.register("skewness", skewness);
    registry.register(
        "kurtosis",
        input ->
            bindPowerSums(
                input,
                4,
                Type.Simple.DOUBLE,
                accumulator -> ((PowerSumAccumulator) accumulator).getKurtosis()));
    registry.register(
        "min",
        input ->
            new Aggregate(
                new MinMaxAccumulator.Factory(input, false),
                input.type(),
                accumulator -> ((MinMaxAccumulator) accumulator).getValue()));
    registry.register(
        "max",
        input ->
            new Aggregate(
                new MinMaxAccumulator.Factory(input, true),
                input.type(),
                accumulator -> ((MinMaxAccumulator) accumulator).getValue()));
    registry.register(
        "first",
        input ->
            new Aggregate(
                new TopNAccumulator.Factory(input, Order.EARLIEST, 1),
                input.type(),
                accumulator -> ((TopNAccumulator) accumulator).getFirstValue()));
    registry.register(
        "last",
        input ->
            new Aggregate(
                new TopNAccumulator.Factory(input, Order.LATEST, 1),
                input.type(),
                accumulator -> ((TopNAccumulator) accumulator).getFirstValue()));
    registry.register(
        "collect_list", input -> bindTopN(input, Order.LATEST, Accumulator.MAX_VALUES + 1));
    registry.register("last_n", "n", (input, n) -> bindTopN(input, Order.LATEST, parseListSize(n)));
    registry.register("max_k", "k", (input, k) -> bindTopN(input, Order.LARGEST, parseListSize(k)));
    registry.register(
        "min_k", "k", (input, k) -> bindTopN(input, Order.SMALLEST, parseListSize(k)));
    registry.register(
        "count_distinct",
        input ->
            bindFrequencies(
                input,
                Type.Simple.LONG,
                "approx_count_distinct",
                accumulator -> ((FrequencyAccumulator) accumulator).getDistinctCount()));
    registry.register(
        "histogram",
        input ->
            bindFrequencies(
                input,
                new Type.MapOf(input.type(), Type.Simple.LONG),
                "approx_count_distinct or approx_percentile",
                accumulator -> ((FrequencyAccumulator) accumulator).getHistogram()));
    registry.register("top_k", "k", (input, k) -> bindTopK(input, parseListSize(k)));
    registry.register("median", input -> bindPercentile(input, HALF));
    registry.register("percentile", "p", (input, p) -> bindPercentile(input, parseFraction(p)));
    registry.register(
        "approx_count_distinct",
        input ->
            new Aggregate(
                new DistinctSketchAccumulator.Factory(input),
                Type.Simple.LONG,
                accumulator -> ((DistinctSketchAccumulator) accumulator).getEstimate()));
    registry.register(
        "approx_percentile", "p", (input, p) -> bindApproximatePercentile(input, parseFraction(p)));
    return registry.build();
  }

  /** Counts the non-null values of {@code input}, or all events if {@code input} is null. */
  static Aggregate bindCount(@Nullable AggregateInput input) {
    return new Aggregate(
        new CountAccumulator.Factory(input),
        Type.Simple.LONG,
        accumulator -> ((CountAccumulator) accumulator).getCount());
  }

  private static Aggregate bindPowerSums(
      AggregateInput input, int maxPower, Type type, Aggregate.ResultEvaluator evaluator) {
    return new Aggregate(
        new PowerSumAccumulator.Factory(requireNumeric(input), maxPower), type, evaluator);
  }

  private static Aggregate bindTopN(AggregateInput input, Order order, int maxSize) {
    return new Aggregate(
        new TopNAccumulator.Factory(input, order, maxSize),
        new Type.ListOf(input.type()),
        accumulator -> {
          List<Object> values = ((TopNAccumulator) accumulator).getValues();
          if (values == null) {
            return createLimitError(
                "values", maxSize > Accumulator.MAX_VALUES ? "last_n" : "a smaller n or k");
          }
          return order == Order.LATEST ? values.reversed() : values;
        });
  }

  private static Aggregate bindFrequencies(
      AggregateInput input, Type type, String alternative, Aggregate.ResultEvaluator evaluator) {
    return new Aggregate(
        new FrequencyAccumulator.Factory(input),
        type,
        accumulator ->
            accumulator.isOverflowed()
                ? createLimitError("distinct values", alternative)
                : evaluator.evaluate(accumulator));
  }

  private static Aggregate bindTopK(AggregateInput input, int k) {
    return bindFrequencies(
        input,
        new Type.ListOf(input.type()),
        "a coarser argument, or approx_count_distinct,",
        accumulator -> ((FrequencyAccumulator) accumulator).getMostFrequent(k));
  }

  private static Aggregate bindPercentile(AggregateInput input, BigDecimal fraction) {
    return bindFrequencies(
        requireNumeric(input),
        Type.Simple.DOUBLE,
        "approx_percentile",
        accumulator -> ((FrequencyAccumulator) accumulator).getPercentile(fraction));
  }

  private static Aggregate bindApproximatePercentile(AggregateInput input, BigDecimal fraction) {
    return new Aggregate(
        new QuantileSketchAccumulator.Factory(requireNumeric(input)),
        Type.Simple.DOUBLE,
        accumulator -> ((QuantileSketchAccumulator) accumulator).getPercentile(fraction));
  }

  private static EvaluationError createLimitError(String valueKind, String alternative) {
    return new EvaluationError(
        "the window holds more than "
            + Accumulator.MAX_VALUES
            + " "
            + valueKind
            + " or more than "
            + (Accumulator.MAX_BYTES >> 20)
            + " MiB of them, the limits of an exact aggregate. Use "
            + alternative
            + " or a shorter window");
  }

  private static AggregateInput requireNumeric(AggregateInput input) {
    if (!input.type().isNumeric()) {
      throw new InvalidValueException(
          "this aggregate needs a number, and its argument is a "
              + input.type()
              + ". Declare the column as a number, or cast it");
    }
    return input;
  }

  private static int parseListSize(String text) {
    if (!text.matches("[1-9]\\d{0,4}") || Integer.parseInt(text) > MAX_LIST_SIZE) {
      throw new InvalidValueException(text, "is not an integer from 1 to " + MAX_LIST_SIZE);
    }
    return Integer.parseInt(text);
  }

  private static BigDecimal parseFraction(String text) {
    if (!text.matches("0|1|1\\.0*|0?\\.\\d+")) {
      throw new InvalidValueException(
          text, "is not a number from 0 to 1; the 90th percentile is 0.9");
    }
    return new BigDecimal(text);
  }
}

package dev.tandem.parity.internal.naive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.aggregate.Aggregate;
import dev.tandem.features.aggregate.AggregateCall;
import dev.tandem.features.aggregate.AggregateInput;
import dev.tandem.features.aggregate.Aggregates;
import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Computes aggregates from plain lists in exact decimal arithmetic, without accumulators, merges or
 * tiles.
 */
final class NaiveAggregates {
  /** Enough digits to hold any point halfway between two doubles. */
  private static final MathContext EXACT = new MathContext(800);

  private static final EvaluationError LIMIT_ERROR = new EvaluationError("past a limit");
  private static final Set<String> DISTINCT_VALUE_FUNCTIONS =
      Set.of("count_distinct", "histogram", "top_k", "median", "percentile");

  private static final Set<String> SELECTION_FUNCTIONS =
      Set.of("min", "max", "first", "last", "last_n", "min_k", "max_k");
  private static final int MIN_VALUE_BYTES = 16;

  private NaiveAggregates() {}

  static @Nullable Object evaluate(
      AggregationSchema schema, AggregateCall call, List<NaiveModel.Event> events) {
    AggregateInput by = call.by();
    if (by != null) {
      Map<Object, List<NaiveModel.Event>> groups = new TreeMap<>(Values::compare);
      for (NaiveModel.Event event : events) {
        Object group = event.inputs()[by.index()];
        if (group != null) {
          groups.computeIfAbsent(group, _ -> new ArrayList<>()).add(event);
        }
      }
      Map<Object, @Nullable Object> values = new LinkedHashMap<>();
      groups.forEach((group, members) ->
          values.put(
              group,
              evaluate(
                  schema,
                  new AggregateCall(call.function(), call.input(), call.parameter(), null),
                  members)));
      return groups.size() > Aggregates.MAX_GROUPS
              || values.containsValue(LIMIT_ERROR)
              || exceedsByteLimit(call, groups, values)
          ? LIMIT_ERROR
          : values;
    }
    Object value = evaluateUngrouped(schema, call, events);
    boolean fits =
        switch (value) {
          case Double real -> Double.isFinite(real);
          case BigDecimal decimal -> decimal.precision() <= Type.Decimal.MAX_PRECISION;
          case List<?> list -> countBytes(list) <= Accumulator.MAX_BYTES;
          case null, default -> true;
        };
    return fits ? value : LIMIT_ERROR;
  }

  /**
   * Applies the byte limit of {@code by} to the {@code groups} and their computed {@code values}.
   */
  private static boolean exceedsByteLimit(
      AggregateCall call,
      Map<Object, List<NaiveModel.Event>> groups,
      Map<Object, @Nullable Object> values) {
    AggregateInput input = call.input();
    long total = countBytes(groups.keySet());
    for (Map.Entry<Object, List<NaiveModel.Event>> group : groups.entrySet()) {
      if (input != null && SELECTION_FUNCTIONS.contains(call.function())) {
        long bytes = countBytes(values.get(group.getKey()));
        if (input.type() != Type.Simple.STRING) {
          total += bytes;
        } else if (bytes * groups.size() > Accumulator.MAX_BYTES) {
          return true;
        }
      } else if (input != null) {
        total += countBytes(getRetainedValues(call, listArguments(input, group.getValue())));
      }
    }
    return total > Accumulator.MAX_BYTES;
  }

  /** Returns the values that an aggregate which never replaces a value retains. */
  private static Collection<Object> getRetainedValues(AggregateCall call, List<Object> values) {
    return call.function().equals("collect_list")
        ? values
        : DISTINCT_VALUE_FUNCTIONS.contains(call.function()) ? Set.copyOf(values) : List.of();
  }

  private static long countBytes(@Nullable Object value) {
    return switch (value) {
      case null -> 0;
      case Collection<?> items -> items.stream().mapToLong(NaiveAggregates::countBytes).sum();
      case String text -> Math.max(MIN_VALUE_BYTES, text.getBytes(UTF_8).length);
      default -> MIN_VALUE_BYTES;
    };
  }

  /** Returns the non-null values of {@code input}, ordered by event time and then by value. */
  private static List<Object> listArguments(AggregateInput input, List<NaiveModel.Event> events) {
    Function<NaiveModel.Event, Object> argument =
        event -> requireNonNull(event.inputs()[input.index()]);
    return events.stream()
        .filter(event -> event.inputs()[input.index()] != null)
        .sorted(
            Comparator.comparingLong(NaiveModel.Event::time)
                .thenComparing(argument, Values::compare))
        .map(argument)
        .toList();
  }

  private static @Nullable Object evaluateUngrouped(
      AggregationSchema schema, AggregateCall call, List<NaiveModel.Event> events) {
    AggregateInput input = call.input();
    if (input == null) {
      return (long) events.size();
    }
    List<Object> values = listArguments(input, events);
    Collection<Object> retained = getRetainedValues(call, values);
    if (retained.size() > Accumulator.MAX_VALUES || countBytes(retained) > Accumulator.MAX_BYTES) {
      return LIMIT_ERROR;
    }
    String parameter = call.parameter();
    return switch (call.function()) {
      case "count" -> (long) values.size();
      case "sum" -> computeSum(input.type(), values);
      case "avg" ->
          values.isEmpty()
              ? null
              : divideToDouble(sumExactly(values), BigDecimal.valueOf(values.size()));
      case "variance" -> computeVariance(values);
      case "stddev" -> Optional.ofNullable(computeVariance(values)).map(Math::sqrt).orElse(null);
      case "skew", "skewness" -> computeSkewness(values);
      case "kurtosis" -> computeKurtosis(values);
      case "min" -> values.stream().min(Values::compare).orElse(null);
      case "max" -> values.stream().max(Values::compare).orElse(null);
      case "first" -> values.isEmpty() ? null : values.getFirst();
      case "last" -> values.isEmpty() ? null : values.getLast();
      case "collect_list" -> values;
      case "last_n" ->
          values.subList(Math.max(0, values.size() - Integer.parseInt(parameter)), values.size());
      case "min_k" -> sortValues(values).stream().limit(Long.parseLong(parameter)).toList();
      case "max_k" ->
          sortValues(values).reversed().stream().limit(Long.parseLong(parameter)).toList();
      case "count_distinct" -> (long) computeHistogram(values).size();
      case "histogram" -> computeHistogram(values);
      case "top_k" ->
          computeHistogram(values).entrySet().stream()
              .sorted(Map.Entry.<Object, Long>comparingByValue().reversed())
              .limit(Long.parseLong(parameter))
              .map(Map.Entry::getKey)
              .toList();
      case "median" -> computePercentile(values, new BigDecimal("0.5"));
      case "percentile" -> computePercentile(values, new BigDecimal(parameter));
      default -> evaluateSketch(schema, call, events);
    };
  }

  /**
   * Evaluates a sketch, which has no simpler form than one accumulator that receives every event.
   */
  private static @Nullable Object evaluateSketch(
      AggregationSchema schema, AggregateCall call, List<NaiveModel.Event> events) {
    Aggregate aggregate = Aggregates.bind(call);
    Accumulator accumulator = aggregate.accumulatorFactory().createAccumulator();
    List<EventBlock.Event> singles = new ArrayList<>();
    events.forEach(event ->
        singles.add(
            new EventBlock.Event(
                event.time(), ValueCodec.writeRow(schema.inputs(), event.inputs()))));
    accumulator.add(EventBlock.of(schema.inputs(), singles), 0, singles.size());
    return aggregate.evaluator().evaluate(accumulator);
  }

  private static Object computeSum(Type type, List<Object> values) {
    BigDecimal total = sumExactly(values);
    return switch (type) {
      case Type.Decimal decimal -> total.setScale(decimal.scale());
      case Type.Simple.LONG ->
          total.toBigInteger().bitLength() < Long.SIZE ? total.longValue() : LIMIT_ERROR;
      default -> total.doubleValue() + 0.0;
    };
  }

  private static @Nullable Double computeVariance(List<Object> values) {
    BigDecimal n = BigDecimal.valueOf(values.size());
    return values.size() < 2
        ? null
        : divideToDouble(sumDeviations(values, 2), n.pow(2).multiply(n.subtract(BigDecimal.ONE)));
  }

  private static @Nullable Double computeSkewness(List<Object> values) {
    BigDecimal second = sumDeviations(values, 2);
    BigDecimal third = sumDeviations(values, 3);
    return second.signum() == 0
        ? null
        : third.signum()
                * Math.sqrt(
                    divideToDouble(
                        third.pow(2).multiply(BigDecimal.valueOf(values.size())), second.pow(3)))
            + 0.0;
  }

  private static @Nullable Double computeKurtosis(List<Object> values) {
    BigDecimal square = sumDeviations(values, 2).pow(2);
    return square.signum() == 0
        ? null
        : divideToDouble(
            sumDeviations(values, 4)
                .multiply(BigDecimal.valueOf(values.size()))
                .subtract(square.multiply(BigDecimal.valueOf(3))),
            square);
  }

  /** Returns the sum of {@code (n * (value - mean))^power}. The factor n avoids a division. */
  private static BigDecimal sumDeviations(List<Object> values, int power) {
    BigDecimal total = sumExactly(values);
    return values.stream()
        .map(value ->
            toExactDecimal(value)
                .multiply(BigDecimal.valueOf(values.size()))
                .subtract(total)
                .pow(power))
        .reduce(BigDecimal.ZERO, BigDecimal::add);
  }

  private static @Nullable Double computePercentile(List<Object> values, BigDecimal ratio) {
    if (values.isEmpty()) {
      return null;
    }
    List<Object> sorted = sortValues(values);
    BigDecimal rank = ratio.multiply(BigDecimal.valueOf(values.size() - 1L));
    BigDecimal weight = rank.remainder(BigDecimal.ONE);
    BigDecimal below =
        toExactDecimal(sorted.get(rank.intValue())).multiply(BigDecimal.ONE.subtract(weight));
    return below
            .add(
                toExactDecimal(sorted.get(rank.setScale(0, RoundingMode.CEILING).intValue()))
                    .multiply(weight))
            .doubleValue()
        + 0.0;
  }

  private static Map<Object, Long> computeHistogram(List<Object> values) {
    Map<Object, Long> counts = new LinkedHashMap<>();
    sortValues(values).forEach(value -> counts.merge(value, 1L, Long::sum));
    return counts;
  }

  private static List<Object> sortValues(List<Object> values) {
    return values.stream().sorted(Values::compare).toList();
  }

  private static double divideToDouble(BigDecimal dividend, BigDecimal divisor) {
    return dividend.divide(divisor, EXACT).doubleValue() + 0.0;
  }

  private static BigDecimal sumExactly(List<Object> values) {
    return values.stream()
        .map(NaiveAggregates::toExactDecimal)
        .reduce(BigDecimal.ZERO, BigDecimal::add);
  }

  private static BigDecimal toExactDecimal(Object number) {
    return number instanceof Double real ? new BigDecimal(real) : new BigDecimal(number.toString());
  }
}

package dev.tandem.features.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class AggregatesTest {
  private static final List<Type> NUMERIC_TYPES =
      List.of(
          Type.Simple.LONG, Type.Simple.DOUBLE, new Type.Decimal(12, 2), new Type.Decimal(30, 4));
  private static final List<Type> NON_NUMERIC_TYPES =
      List.of(Type.Simple.STRING, Type.Simple.TIMESTAMP, Type.Simple.BOOLEAN);
  private static final Set<String> NUMERIC_AGGREGATES =
      Set.of(
          "sum",
          "avg",
          "variance",
          "stddev",
          "skew",
          "skewness",
          "kurtosis",
          "median",
          "percentile",
          "approx_percentile");

  static Set<String> listAggregateNames() {
    return Aggregates.getNames();
  }

  @ParameterizedTest
  @MethodSource("listAggregateNames")
  void valueIsIndependentOfOrderGroupingAndSerialization(String name) {
    Random random = new Random(name.hashCode());
    for (int round = 0; round < 60; round++) {
      List<Type> choices =
          NUMERIC_AGGREGATES.contains(name) || random.nextBoolean()
              ? NUMERIC_TYPES
              : NON_NUMERIC_TYPES;
      List<Type> types = List.of(choices.get(random.nextInt(choices.size())), Type.Simple.LONG);
      String parameter = name.endsWith("percentile") ? "0.37" : "3";
      Aggregate aggregate =
          Aggregates.bind(
              new AggregateCall(
                  name,
                  new AggregateInput(0, types.getFirst()),
                  parameter,
                  round % 3 == 0 ? new AggregateInput(1, Type.Simple.LONG) : null));
      List<EventBlock.Event> events = new ArrayList<>();
      for (int remaining = round % 10 == 0 ? 3_000 : random.nextInt(40);
          remaining > 0;
          remaining--) {
        Object[] row = {
          random.nextInt(8) == 0 ? null : generateEdgeValue(types.getFirst(), random),
          (long) random.nextInt(3)
        };
        events.add(new EventBlock.Event(random.nextInt(12), ValueCodec.writeRow(types, row)));
      }
      Object expected = aggregate.evaluator().evaluate(accumulate(aggregate, types, events));
      Collections.shuffle(events, random);
      Accumulator merged = accumulateInRandomParts(aggregate, types, events, random);
      merged.merge(aggregate.accumulatorFactory().createAccumulator());
      assertThat(aggregate.evaluator().evaluate(merged))
          .as("round %d over %s", round, types)
          .isEqualTo(expected);
      assertThat(
              ValueCodec.readRow(
                  List.of(aggregate.type()),
                  ValueCodec.writeRow(List.of(aggregate.type()), new Object[] {expected}))[0])
          .isEqualTo(expected);
    }
  }

  @Test
  void sumsAreExact() {
    assertThat(evaluate("sum", "", 1e16, 0.1, -1e16)).isEqualTo(0.1);
    assertThat(evaluate("sum", "", 1.7e308, 1.7e308, -1.7e308, Double.MIN_VALUE, -1.7e308))
        .isEqualTo(Double.MIN_VALUE);
    assertThat(evaluate("sum", "", Long.MAX_VALUE, 5L, -6L)).isEqualTo(Long.MAX_VALUE - 1);
    assertThat(evaluate("avg", "", 0.1, 0.1, 0.1)).isEqualTo(0.1);
    assertThat(evaluate("avg", "", 1.7e308, 1.7e308)).isEqualTo(1.7e308);
    assertThat(evaluate("variance", "", 1e9 + 1, 1e9 + 2, 1e9 + 3)).isEqualTo(1.0);
  }

  @Test
  void sumOverflowIsAnEvaluationError() {
    assertThat(evaluate("sum", "", Long.MAX_VALUE, 1L)).isInstanceOf(EvaluationError.class);
    assertThat(evaluate("sum", "", 1.7e308, 1.7e308)).isInstanceOf(EvaluationError.class);
  }

  @Test
  void aQuotientIsRoundedOnce() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      double a = Math.scalb(random.nextGaussian(), random.nextInt(-1074, 1000));
      double b = 1 + random.nextInt(1000) / 8.0;
      assertThat(ExactDivision.divideToDouble(new BigDecimal(a), new BigDecimal(b)))
          .isEqualTo(a / b + 0.0);
    }
  }

  @Test
  void momentsAndRanksMatchKnownValues() {
    assertThat(evaluate("skew", "", 0L, 0L, 0L, 4L)).isEqualTo(Math.sqrt(4.0 / 3));
    assertThat(evaluate("kurtosis", "", 1L, 2L, 3L, 4L, 5L)).isEqualTo(-1.3);
    assertThat(evaluate("skew", "", 2L, 2L)).isNull();
    assertThat(evaluate("percentile", "0.9", 10L, 20L, 30L)).isEqualTo(28.0);
    assertThat(evaluate("max_k", "2", 3L, 9L, 9L, 1L)).isEqualTo(List.of(9L, 9L));
    assertThat(evaluate("min_k", "2", 3L, 9L, 9L, 1L)).isEqualTo(List.of(1L, 3L));
    assertThat(evaluate("top_k", "2", 5L, 9L, 9L, 1L)).isEqualTo(List.of(9L, 1L));
  }

  @ParameterizedTest
  @CsvSource({
    "count_distinct, approx_count_distinct",
    "median, approx_percentile",
    "collect_list, last_n",
    "histogram, approx_"
  })
  void exactAggregateSuggestsAlternativePastItsLimit(String name, String alternative) {
    Object[] atLimit = LongStream.range(0, Accumulator.MAX_VALUES).boxed().toArray();
    assertThat(evaluate(name, "", atLimit)).isNotInstanceOf(EvaluationError.class);
    Aggregate aggregate =
        Aggregates.bind(new AggregateCall(name, new AggregateInput(0, Type.Simple.LONG), "", null));
    Accumulator merged =
        accumulateInRandomParts(
            aggregate,
            List.of(Type.Simple.LONG),
            createEvents(LongStream.rangeClosed(0, Accumulator.MAX_VALUES).boxed().toArray()),
            new Random(1));
    assertThat(((EvaluationError) aggregate.evaluator().evaluate(merged)).reason())
        .contains("100000", alternative);
  }

  @Test
  void groupCountIsLimited() {
    AggregateInput input = new AggregateInput(0, Type.Simple.LONG);
    Aggregate aggregate = Aggregates.bind(new AggregateCall("count", null, "", input));
    List<EventBlock.Event> events =
        createEvents(LongStream.rangeClosed(0, Aggregates.MAX_GROUPS).boxed().toArray());
    assertThat(
            aggregate
                .evaluator()
                .evaluate(
                    accumulateInRandomParts(
                        aggregate, List.of(input.type()), events, new Random(1))))
        .isInstanceOf(EvaluationError.class);
    assertThat(
            (Map<?, ?>)
                aggregate
                    .evaluator()
                    .evaluate(
                        accumulate(
                            aggregate, List.of(input.type()), events.subList(1, events.size()))))
        .hasSize(Aggregates.MAX_GROUPS);
  }

  @Test
  void sketchesAreWithinTheirErrorBounds() {
    Object[] values = LongStream.rangeClosed(1, 300_000).boxed().toArray();
    assertThat((Long) evaluate("approx_count_distinct", "", values)).isBetween(294_000L, 306_000L);
    assertThat(evaluate("approx_count_distinct", "", Arrays.copyOf(values, 500))).isEqualTo(500L);
    assertThat((Double) evaluate("approx_percentile", "0.9", values))
        .isBetween(267_300.0, 272_700.0);
    assertThat((Double) evaluate("approx_percentile", "0.5", -100.0, -2.0))
        .isBetween(-51.51, -50.49);
    assertThat(evaluate("approx_percentile", "0", 0.0)).isEqualTo(0.0);
  }

  private static Object evaluate(String name, String parameter, Object... values) {
    Type type = values[0] instanceof Long ? Type.Simple.LONG : Type.Simple.DOUBLE;
    Aggregate aggregate =
        Aggregates.bind(new AggregateCall(name, new AggregateInput(0, type), parameter, null));
    return aggregate
        .evaluator()
        .evaluate(accumulate(aggregate, List.of(type), createEvents(values)));
  }

  static List<EventBlock.Event> createEvents(Object[] values) {
    List<Type> types = List.of(values[0] instanceof Long ? Type.Simple.LONG : Type.Simple.DOUBLE);
    return Arrays.stream(values)
        .map(value -> new EventBlock.Event(0, ValueCodec.writeRow(types, new Object[] {value})))
        .toList();
  }

  private static Accumulator accumulate(
      Aggregate aggregate, List<Type> types, List<EventBlock.Event> events) {
    ByteWriter stored = new ByteWriter();
    EventBlock.of(types, new ArrayList<>(events)).write(stored);
    Accumulator accumulator = aggregate.accumulatorFactory().createAccumulator();
    accumulator.add(EventBlock.read(types, new ByteReader(stored.takeBytes())), 0, events.size());
    return accumulator;
  }

  /**
   * Merges along a random tree, with a serialization round trip of each left operand, and checks
   * that merging does not modify its argument.
   */
  private static Accumulator accumulateInRandomParts(
      Aggregate aggregate, List<Type> types, List<EventBlock.Event> events, Random random) {
    if (events.size() < 2 || random.nextInt(3) == 0) {
      return accumulate(aggregate, types, events);
    }
    int splitIndex = random.nextInt(events.size());
    ByteWriter stored = new ByteWriter();
    accumulateInRandomParts(aggregate, types, events.subList(0, splitIndex), random).write(stored);
    ByteReader in = new ByteReader(stored.takeBytes());
    Accumulator leftAccumulator = aggregate.accumulatorFactory().createAccumulator();
    leftAccumulator.read(in);
    assertThat(in.hasRemaining()).isFalse();
    Accumulator rightAccumulator =
        accumulateInRandomParts(
            aggregate, types, events.subList(splitIndex, events.size()), random);
    Object before = aggregate.evaluator().evaluate(rightAccumulator);
    leftAccumulator.merge(rightAccumulator);
    assertThat(Objects.equals(aggregate.evaluator().evaluate(rightAccumulator), before)).isTrue();
    return leftAccumulator;
  }

  private static Object generateEdgeValue(Type type, Random random) {
    long integer =
        random.nextBoolean() ? random.nextInt(-3, 4) : random.nextLong() >> random.nextInt(8, 60);
    return switch (type) {
      case Type.Simple.LONG -> integer;
      case Type.Simple.DOUBLE ->
          Math.scalb(
              (double) integer,
              random.nextInt(20) == 0 ? random.nextInt(-400, 400) : random.nextInt(-30, 30));
      case Type.Decimal decimal ->
          BigDecimal.valueOf(integer % 1_000_000_000_000L, decimal.scale());
      case Type.Simple.TIMESTAMP -> Micros.toInstant(integer);
      case Type.Simple.BOOLEAN -> integer > 0;
      default -> List.of("a", "\uFF5E", "\uD83D\uDE00").get(random.nextInt(3)) + integer;
    };
  }
}

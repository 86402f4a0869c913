package dev.tandem.features.aggregate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AggregateFunctionRegistryTest {
  private static final AggregateInput INPUT = new AggregateInput(0, Type.Simple.LONG);

  /** {@code at_least(x, n)}: whether the window has at least n non-null values of x. */
  private static final AggregateFunction AT_LEAST =
      (input, parameter) -> {
        long minCount = Long.parseLong(parameter);
        return new Aggregate(
            new CountAccumulator.Factory(input),
            Type.Simple.BOOLEAN,
            accumulator -> ((CountAccumulator) accumulator).getCount() >= minCount);
      };

  private final AggregateFunctionRegistry registry =
      Aggregates.getBuiltInRegistry().toBuilder().register("at_least", "n", AT_LEAST).build();

  @Test
  void evaluatesRegisteredFunction() {
    registry.validateCall("at_least", 2);

    assertThat(evaluate(new AggregateCall("at_least", INPUT, "3", null), 5L, 5L, 7L))
        .isEqualTo(true);
    assertThat(evaluate(new AggregateCall("at_least", INPUT, "3", null), 5L, 7L)).isEqualTo(false);
    assertThat(evaluate(new AggregateCall("sum", INPUT, "", null), 5L, 7L)).isEqualTo(12L);
  }

  @Test
  void groupsRegisteredFunction() {
    assertThat(evaluate(new AggregateCall("at_least", INPUT, "2", INPUT), 5L, 5L, 7L))
        .isEqualTo(Map.of(5L, true, 7L, false));
  }

  @Test
  void reportsInvalidCallsOfRegisteredFunction() {
    assertThatThrownBy(() -> registry.validateCall("at_least", 1))
        .hasMessageContaining("at_least(x, n)");
    assertThatThrownBy(() -> registry.validateCall("at_lest", 2))
        .hasMessageContaining("Did you mean 'at_least'?");
  }

  @Test
  void leavesBuiltInRegistryUnchanged() {
    assertThatThrownBy(() -> Aggregates.validateCall("at_least", 2))
        .isInstanceOf(InvalidValueException.class);
  }

  @Test
  void rejectsDuplicateAndInvalidNames() {
    for (String name : List.of("sum", "at_least", "Sum")) {
      assertThatThrownBy(() -> registry.toBuilder().register(name, "n", AT_LEAST))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("'" + name + "'");
    }
  }

  private Object evaluate(AggregateCall call, Object... values) {
    Aggregate aggregate = registry.bind(call);
    Accumulator accumulator = aggregate.accumulatorFactory().createAccumulator();
    accumulator.add(
        EventBlock.of(List.of(INPUT.type()), new ArrayList<>(AggregatesTest.createEvents(values))),
        0,
        values.length);
    return aggregate.evaluator().evaluate(accumulator);
  }
}

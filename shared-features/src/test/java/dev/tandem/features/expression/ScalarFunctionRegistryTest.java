package dev.tandem.features.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.value.Type;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScalarFunctionRegistryTest {
  private static final Type LONG = Type.Simple.LONG;
  private static final ScalarFunction TWICE =
      call ->
          NullPropagation.bind(
              LONG, call.getSingleArgument(LONG), (Long x) -> Math.multiplyExact(x, 2L));

  // The name ends in "cast" to verify that only cast and try_cast are compiled as casts.
  private final ScalarFunctionRegistry registry =
      ScalarFunctionRegistry.getBuiltIn().toBuilder().register("forecast", TWICE).build();

  @Test
  void evaluatesRegisteredFunction() {
    Expression expression = compile("FORECAST(abs(n)) + 1");

    assertThat(expression.sql()).isEqualTo("forecast(abs(n)) + 1");
    assertThat(expression.type()).isEqualTo(LONG);
    assertThat(expression.evaluate(new Object[] {null, -7L})).isEqualTo(15L);
    assertThat(expression.evaluate(new Object[] {null, null})).isNull();
    assertThat(expression.evaluate(new Object[] {null, Long.MAX_VALUE})).isNull();
  }

  @Test
  void reportsInvalidCallsOfRegisteredFunction() {
    assertThatThrownBy(() -> compile("forecast(1, 2)")).hasMessageContaining("takes 1 argument");
    assertThatThrownBy(() -> compile("forecast(ts)")).hasMessageContaining("needs a number");
    assertThatThrownBy(() -> compile("forcast(n)"))
        .hasMessageContaining("Did you mean 'forecast'?");
  }

  @Test
  void leavesBuiltInRegistryUnchanged() {
    assertThat(PaymentFixture.getCompileError("forecast(n)").getReason())
        .contains("Unknown function");
  }

  @Test
  void rejectsDuplicateReservedAndInvalidNames() {
    for (String name : List.of("abs", "forecast", "cast", "not", "Upper", "a b")) {
      assertThatThrownBy(() -> registry.toBuilder().register(name, TWICE))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("'" + name + "'");
    }
  }

  private Expression compile(String sql) {
    return Expressions.compile(sql, PaymentFixture.SCOPE, registry);
  }
}

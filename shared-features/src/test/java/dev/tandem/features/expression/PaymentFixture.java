package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;
import static dev.tandem.features.value.Type.Simple.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/** A test row and its scope. */
final class PaymentFixture {
  static final Scope SCOPE =
      new Scope(
          List.of(
              new Field("amount", new Type.Decimal(12, 2)),
              new Field("n", LONG),
              new Field("risk", DOUBLE),
              new Field("Country", STRING),
              new Field("ts", TIMESTAMP),
              new Field("device.os", STRING),
              new Field("unit-price", LONG),
              new Field("recent", new Type.ListOf(STRING)),
              new Field("counts", new Type.MapOf(new Type.Decimal(12, 2), LONG)),
              new Field("absent", LONG),
              new Field("id", LONG),
              new Field("ID", LONG)),
          ZoneId.of("America/New_York"));

  private PaymentFixture() {}

  static Expression compile(String sql) {
    return Expressions.compile(sql, SCOPE);
  }

  static Object evaluate(String sql) {
    Object[] row = {
      new BigDecimal("12.50"),
      7L,
      0.5,
      "FI",
      Instant.parse("2024-03-09T17:00:00Z"),
      "linux",
      3L,
      List.of("a", "b"),
      Map.of(new BigDecimal("2.00"), 4L),
      null,
      1L,
      2L
    };
    return compile(sql).evaluate(row);
  }

  static ExpressionException getCompileError(String sql) {
    ExpressionException error = catchThrowableOfType(ExpressionException.class, () -> compile(sql));
    assertThat(error).as("compile error for %s", sql).isNotNull();
    return error;
  }
}

package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.value.Field;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Evaluation cases that {@code ExpressionsAgainstSparkTest} does not cover. */
class EvaluationTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          n / 2; double; 3.5
          amount / 2; double; 6.25
          amount * 2; decimal(14,2); 25.00
          amount * n; decimal(33,2); 87.50
          coalesce(amount, 0); decimal(12,2); 12.50
          amount * hour(ts); decimal(33,2); 150.00
          2147483647 + 1; long; 2147483648
          -(risk - risk); double; 0.0
          - - n; long; 7
          -(0.99999999999999999999999999999999999999); decimal(38,38); -0.99999999999999999999999999999999999999
          coalesce(n % 0, 5); long; 5
          'it''s' || "a\\u00e4\\101\\'"; string; it'saäA'
          upper('i'); string; I
          date_format(ts, 'MMMM HH'); string; March 12
          date '2024-03-09'; timestamp; 2024-03-09T05:00:00Z
          ts + interval 24 hours; timestamp; 2024-03-10T16:00:00Z
          timestampadd(hour, 24, ts); timestamp; 2024-03-10T17:00:00Z
          COUNTRY || device.os || `device`.`os`; string; FIlinuxlinux
          `unit-price` * 2; long; 6
          id * 10 + ID; long; 12
          Country like 'F_' escape '!' and n > 7; boolean; false
          Country like 'F!_' escape '!' or n = 7; boolean; true
          n = 7 and Country not ilike 'f!%' escape '!' and risk < 1; boolean; true
          element_at(recent, -1); string; b
          element_at(counts, 2); long; 4
          element_at(counts, 2.0); long; 4
          """)
  void evaluatesToExpectedTypeAndValue(String sql, String expectedType, String expectedValue) {
    assertThat(PaymentFixture.compile(sql).type()).hasToString(expectedType);
    assertThat(PaymentFixture.evaluate(sql)).hasToString(expectedValue);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "n / 0",
        "amount / 0.0",
        "n % 0",
        "amount % 0",
        "n * 9223372036854775807",
        "risk * 1e308 * 1e308",
        "sqrt(-risk)",
        "ln(0)",
        "floor(1e19)",
        "9223372036854775807 div 0.5",
        "cast(Country as long)",
        "cast('NaN' as double)",
        "cast('Infinity' as double) > 0",
        "cast('٣' as decimal)",
        "cast('1e999999999' as decimal)",
        "cast('10:00:00' as timestamp)",
        "cast(amount as decimal(3,2))",
        "ts + interval 8000 years",
        "timestampadd(year, 9223372036854775807, ts)",
        "timestamp_seconds(1e300)",
        "element_at(recent, 0)",
        "element_at(recent, 3)",
        "element_at(counts, 2.001)",
        "lpad(Country, 2000000000)",
        "replace(lpad('', 2000), ' ', lpad('', 2000))",
        "absent + 1",
        "null"
      })
  void evaluatesToNull(String sql) {
    assertThat(PaymentFixture.evaluate(sql)).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "at",
        "user",
        "action",
        "time",
        "value",
        "key",
        "end",
        "top",
        "first",
        "last",
        "date",
        "timestamp",
        "count",
        "returns",
        "offset",
        "interval",
        "select",
        "from",
        "in",
        "is",
        "order",
        "left",
        "cast",
        "current_date",
        "größe"
      })
  void acceptsKeywordAsColumnName(String name) {
    Scope scope = new Scope(List.of(new Field(name, LONG)), ZoneOffset.UTC);
    String sql = "case when # - 1 > 0 and # in (#) then abs(#) + # else # end".replace("#", name);

    assertThat(Expressions.compile(sql, scope).evaluate(new Object[] {4L})).isEqualTo(8L);
  }

  @Test
  void reportsReferencedSlots() {
    assertThat(PaymentFixture.compile("if(n > 1, risk, n)").slots()).containsExactly(1, 2);
  }

  @Test
  @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void likeDoesNotBacktrackWithoutBound() {
    assertThat(
            PaymentFixture.evaluate("lpad(Country, 50000, 'a') like '" + "%a".repeat(200) + "b'"))
        .isEqualTo(false);
  }

  @Test
  @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void evaluatesEachNestedOperandOnce() {
    String subject = "(".repeat(31) + "n > 0" + ") between true and true".repeat(31);

    assertThat(PaymentFixture.evaluate(subject)).isEqualTo(true);
    assertThat(PaymentFixture.evaluate("nullif(".repeat(32) + "n" + ", 0)".repeat(32)))
        .isEqualTo(7L);
  }
}

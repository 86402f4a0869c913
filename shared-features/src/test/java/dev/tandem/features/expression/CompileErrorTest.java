package dev.tandem.features.expression;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompileErrorTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          ~ ~; 0; is empty
          n + amuont; 4; Did you mean 'amount'?
          unit-price > 1; 0; `unit-price`, with the backticks
          Id; 0; could be id or ID
          1 + lenght(Country); 4; Did you mean 'length'?
          sum(amount) / 2; 0; under 'derived'
          ts < now(); 5; training and serving would differ
          ts < current_timestamp; 5; 'at' is the time
          unix_timestamp(); 0; is nondeterministic
          n +; 3; A value is missing before the end
          n 5; 2; operator or a comma is missing before '5'
          coalesce(n; 8; If YAML cut the expression at a comma
          n); 1; Unmatched
          Country = 'FI; 10; never closed
          case when n > 1 then 2; 0; has no 'end'
          case when n > 1 else 2 end; 16; Write case when
          1 < n < 9; 6; join comparisons with 'and'
          n, risk; 1; A comma separates
          (n, risk); 4; A list of values
          n > 1 && n < 5; 6; and, or and not
          '😀' || #; 8; Unexpected character '#'
          extract(hour from ts); 0; as in hour(x)
          count(*); 0; is an aggregate
          abs(case when n > 1 then 2, 3); 4; has no 'end'
          pow((n, 2); 3; never closed
          abs(n escape 1); 6; Syntax error at 'escape'
          n not 1; 2; not between
          n --1; 2; comment
          device.; 7; missing after '.'
          n in 1; 2; list in parentheses
          n in (); 6; A value is missing
          n is 5; 2; To compare, use =
          ts - 5m; 5; interval 5 minutes
          ts - 5; 0; needs a number here, not a timestamp
          ts > 5; 5; timestamp_seconds(x)
          ts > 'yesterday'; 5; is not a timestamp
          n = "Country"; 4; `backticks`
          ts + interval 1 month 2 days; 5; a separate interval
          ts + interval 1.5 hours; 5; integer amounts
          interval 1 day; 0; added to a timestamp
          timestampadd(huor, 1, ts); 13; Did you mean 'hour'?
          timestampadd(hour + 1, 1, ts); 13; takes a unit
          date_trunc(Country, ts); 11; needs a constant unit
          date_format(ts, 'YYYY'); 16; is not a time pattern
          Country + 'x'; 0; Join strings with ||
          n > 1 and risk; 10; needs a condition
          risk div 2; 0; floor(a / b)
          round(); 0; takes 1 or 2 arguments, not 0
          cast(n as strnig); 10; Did you mean 'string'?
          cast(n as decimal(40,2)); 10; 1 to 38 digits
          cast(n, 'long'); 0; cast(x as long)
          cast(ts as boolean); 5; cannot be cast
          1e999; 0; too large
          Country like 'a!' escape '!'; 13; Double it
          recent = recent; 0; size, array_contains, element_at
          length(recent); 7; size, array_contains, element_at
          size(Country); 5; needs a list or a map
          """)
  void reportsOffsetAndReason(String sql, int offset, String reason) {
    ExpressionException error = PaymentFixture.getCompileError(sql);

    assertThat(error.getReason()).contains(reason);
    assertThat(error.getOffset()).isEqualTo(offset);
  }

  @Test
  void enforcesLengthDepthAndOperatorLimits() {
    assertThat(PaymentFixture.evaluate("n" + " ".repeat(19_999))).isEqualTo(7L);
    assertThat(PaymentFixture.getCompileError("n" + " ".repeat(20_000)).getReason())
        .contains("20000 characters");
    assertThat(PaymentFixture.evaluate("(".repeat(32) + "n" + ")".repeat(32))).isEqualTo(7L);
    assertThat(PaymentFixture.getCompileError("(".repeat(33) + "n" + ")".repeat(33)).getReason())
        .contains("32 deep");
    assertThat(PaymentFixture.getCompileError("not (".repeat(4_000)).getReason())
        .contains("32 deep");
    assertThat(PaymentFixture.evaluate("n" + " + n".repeat(500))).isEqualTo(7L * 501);
    assertThat(PaymentFixture.evaluate("not ".repeat(499) + "n > 0")).isEqualTo(false);
    assertThat(PaymentFixture.getCompileError("n" + " + n".repeat(501)).getReason())
        .contains("500 operators");
    assertThat(PaymentFixture.evaluate("n in (" + "-1, ".repeat(4_000) + "7)")).isEqualTo(true);
  }

  @Test
  void randomInputIsRejectedOrEqualsItsNormalForm() {
    String[] fragments =
        ("n;n;n;ts;Country;recent;amount;1;0.5;'a';null;true;(;(;);););,;+;-;*;/;%;||;=;<;<=>;div;and;or;not;is"
             + " null;is not;in (;between;like;escape;case;case when;when;then;else;end;as"
             + " long;cast(;abs(;if(;coalesce(;interval 1 day;timestampadd(hour,;is distinct from")
            .split(";", -1);
    Random random = new Random(1);
    int acceptedCount = 0;
    for (int i = 0; i < 100_000; i++) {
      String sql =
          random
              .ints(1 + random.nextInt(8), 0, fragments.length)
              .mapToObj(index -> fragments[index])
              .collect(Collectors.joining(" "));
      String normalForm;
      try {
        normalForm = PaymentFixture.compile(sql).sql();
      } catch (ExpressionException error) {
        assertThat(error.getOffset()).as(sql).isBetween(0, sql.length());
        continue;
      } catch (RuntimeException failure) {
        throw new AssertionError(sql, failure);
      }
      acceptedCount++;
      assertThat(PaymentFixture.evaluate(normalForm))
          .as(sql)
          .isEqualTo(PaymentFixture.evaluate(sql));
    }
    assertThat(acceptedCount).isGreaterThan(1_000);
  }
}

package dev.tandem.features.expression;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NormalFormTest {
  /** Stored fingerprints hash these normal forms. */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          ((AMOUNT>1))AND country!="FI"; (amount > 1) and (Country <> 'FI')
          n NOT IN(1,2L); not (n in (1, 2L))
          TRY_CAST(n AS BIGINT)+ABS(-1e0); cast(n as long) + abs(-1.0D)
          CASE `n` WHEN 1 THEN device.os END; case n when 1 then `device.os` else null end
          n || n + n * n; (n || n) + (n * n)
          NOT n == 1 OR true = NOT false; (not (n = 1)) or (true = (not false))
          - + - n - - + 1; (+(n)) - -1
          n IS NOT DISTINCT FROM 1 and n is not null; (n <=> 1) and (not (n is null))
          case -n when 1 then 2 end; case -(n) when 1 then 2 else null end
          pow((n, 2)); pow(n, 2)
          ts + interval '1 hour -59 minutes'; ts + interval 60000000 microsecond
          ts-INTERVAL '1' SECOND; ts - interval 1000000 microsecond
          TimestampAdd(HOUR,1,TIMESTAMP'2024-01-01'); timestampadd(hour, 1, timestamp '2024-01-01')
          """)
  void normalizesEquivalentSyntax(String sql, String expected) {
    assertThat(PaymentFixture.compile(sql).sql()).isEqualTo(expected);
  }

  @Test
  void isIndependentOfSlotOrder() {
    Scope reversed =
        new Scope(PaymentFixture.SCOPE.fields().reversed(), PaymentFixture.SCOPE.zone());

    assertThat(Expressions.compile("n * risk", reversed).sql())
        .isEqualTo(PaymentFixture.compile("n * risk").sql());
  }

  @Test
  void distinguishesDifferentExpressions() {
    Stream<String> texts =
        Stream.of(
            "1",
            "1L",
            "1.0",
            "1.00",
            "1D",
            "1BD",
            "'1'",
            "-1",
            "-(1)",
            "n",
            "'n'",
            "'N'",
            "id",
            "ID",
            "n - n - n",
            "n - (n - n)",
            "concat('a', 'b')",
            "concat('a'', ''b')",
            "'a b'",
            "'a  b'",
            "Country like 'a'",
            "Country ilike 'a'",
            "Country not like 'a'",
            "Country like 'a' escape '!'",
            "ts + interval 1 month",
            "ts + interval 1 microsecond");

    assertThat(texts.map(sql -> PaymentFixture.compile(sql).sql())).doesNotHaveDuplicates();
  }
}

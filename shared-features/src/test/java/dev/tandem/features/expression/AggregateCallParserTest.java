package dev.tandem.features.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AggregateCallParserTest {
  @Test
  void splitsAtTheOutermostCommas() {
    assertThat(Expressions.parseCall("Percentile( amount * 2 ,0.9 )"))
        .isEqualTo(new ParsedAggregateCall("percentile", List.of("amount * 2", "0.9")));
    assertThat(Expressions.parseCall("top_k(concat(a, ',)'), 3)"))
        .isEqualTo(new ParsedAggregateCall("top_k", List.of("concat(a, ',)')", "3")));
    assertThat(Expressions.parseCall("count(*)"))
        .isEqualTo(new ParsedAggregateCall("count", List.of("*")));
    assertThat(Expressions.parseCall("last()"))
        .isEqualTo(new ParsedAggregateCall("last", List.of()));
  }

  @Test
  void distinctIsAKeywordOnlyBeforeAnOperand() {
    assertThat(Expressions.parseCall("COUNT(DISTINCT x)"))
        .isEqualTo(new ParsedAggregateCall("count_distinct", List.of("x")));
    assertThat(Expressions.parseCall("count(distinct)"))
        .isEqualTo(new ParsedAggregateCall("count", List.of("distinct")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          sum(a)/2; 6; 'derived'
          sum(a) + sum(b); 7; 'derived'
          2 * sum(a); 0; 'derived'
          amount; 0; 'derived'
          percentile(amount; 10; If YAML cut
          top_k(a,); 8; An argument is missing
          sum(distinct a); 4; Only count
          """)
  void reportsOffsetAndReason(String sql, int offset, String reason) {
    ExpressionException error =
        catchThrowableOfType(ExpressionException.class, () -> Expressions.parseCall(sql));

    assertThat(error.getReason()).contains(reason);
    assertThat(error.getOffset()).isEqualTo(offset);
  }
}

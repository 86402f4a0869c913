package dev.tandem.features.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.UsageException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Error messages for invalid alerts, gate checks and feature services. */
class RuleValidationTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          when: n > 1         | when: n                  | must be a boolean
          when: n > 1         | when: m > 1              | only the features and the key of its own view
          when: n > 1         | when: n > offer          | no input
          every: 1m           | every: 10ms              | once a second at most
          for: 2              | for: 5m                  | five minutes is 'for: 5'
          for: 2              | fro: 2                   | Did you mean 'for'?
          measure: mean(x)    | measure: meen(x)         | Did you mean 'mean'?
          measure: mean(x)    | measure: mean(k)         | mean takes a number
          measure: mean(x)    | measure: rows(x)         | takes no column
          measure: mean(x)    | measure: null_rate(x)    | is not a percentage
          max: 5              | else: warn               | needs a 'min', a 'max'
          [n, w]              | [nn]                     | Did you mean 'n'?
          [n, w]              | ["w:n"]                  | is of the view v
          """)
  void invalidRuleIsReportedWithItsPosition(String original, String replacement, String message) {
    String text =
        """
        name: t
        sources: {s: {time: ts, columns: {k: string, x: long, ts: timestamp}, gate: {g: {measure: mean(x), max: 5}}}}
        views:
          v: {source: s, key: [k], inputs: {offer: long}, features: {n: {agg: count(*), window: lifetime}}, alerts: {a: {when: n > 1, every: 1m, for: 2}}}
          w: {source: s, key: [], features: {m: {agg: count(*), window: lifetime}}}
        feature_services: {both: [n, w]}
        """;
    assertThat(DefinitionCompiler.compile(text).services())
        .isEqualTo(Map.of("both", List.of("n", "m")));

    assertThatThrownBy(() -> DefinitionCompiler.compile(text.replace(original, replacement)))
        .isInstanceOf(UsageException.class)
        .hasMessageMatching("(?s)tandem.yaml:\\d+:\\d+: .*")
        .hasMessageContaining(message);
  }
}

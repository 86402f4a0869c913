package dev.tandem.storage.report;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuarantineSummaryTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          x: 'it's' is not a long               | x: the value is not a long
          'a;b' is not a record                 | the value is not a record
          it fails check c (k = 'a' is true)    | it fails check c (k = 'a' is true)
          it is not valid JSON: Unexpected 'x'  | it is not valid JSON
          """)
  void groupsReasonsWithoutTheirValues(String reason, String expected) {
    QuarantineSummary.Builder builder = new QuarantineSummary.Builder(1);
    builder.add(1, "origin", reason, null);

    assertThat(builder.build().reasons().getFirst().reason()).isEqualTo(expected);
  }
}

package dev.tandem.features.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FieldTest {
  private static final ZoneId NEW_YORK = ZoneId.of("America/New_York");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          long | 7.0 | 7
          long | 1e3 | 1000
          long | -9223372036854775808 | -9223372036854775808
          string | 007 | 007
          string | NA | NA
          double | -0.0 | 0.0
          decimal(5,2) | 1.5 | 1.50
          decimal(5,2) | 1.500 | 1.50
          boolean | TRUE | true
          timestamp | 2025-03-10T15:30:00+05:30 | 2025-03-10T10:00:00Z
          timestamp | 2025-03-10 10:00:00+00 | 2025-03-10T10:00:00Z
          timestamp | 2025-03-10 10:00:00 -0400 | 2025-03-10T14:00:00Z
          timestamp | 2025-03-10T10:00:00.123456789Z | 2025-03-10T10:00:00.123456Z
          timestamp | 2025-01-10 | 2025-01-10T05:00:00Z
          timestamp | 2025-11-02 01:30:00 | 2025-11-02T05:30:00Z
          timestamp | 2025-03-09 02:30 | 2025-03-09T07:30:00Z
          timestamp(s) | -0.5 | 1969-12-31T23:59:59.500Z
          timestamp(ms) | 1741600800000 | 2025-03-10T10:00:00Z
          timestamp(M/d/yyyy H:mm) | 1/2/2025 8:05 | 2025-01-02T13:05:00Z
          timestamp(d MMM yyyy h:mm a) | 2 mar 2025 1:00 pm | 2025-03-02T18:00:00Z
          """)
  void parsesTextByType(String type, String text, String value) {
    assertThat(Values.format(Field.declare("x", type).parse(text, NEW_YORK))).isEqualTo(value);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", "NA", "N/A", "NaN", "null"})
  void parsesNullLiteralsInNonStringColumns(String text) {
    assertThat(Field.declare("x", "double").parse(text, NEW_YORK)).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          long | 1.5
          long | 9223372036854775808
          long | 1e999999999
          double | Infinity
          double | 1e999
          double | 1d
          double | 0x10
          decimal(5,2) | 1.505
          decimal(5,2) | 1000
          boolean | maybe
          timestamp | 01/02/2025
          timestamp | 2025-02-30T00:00:00Z
          timestamp | 1741600800
          timestamp(s) | 1741600800000
          """)
  void rejectsInvalidValue(String type, String text) {
    assertThatThrownBy(() -> Field.declare("x", type).parse(text, NEW_YORK))
        .isInstanceOf(InvalidValueException.class)
        .hasMessageContaining(text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"yyyy-MM-dd hh:mm", "yyyy-mm-dd", "HH:mm", "{"})
  void rejectsIncompleteTimePattern(String pattern) {
    assertThatThrownBy(() -> Field.declare("x", "timestamp(" + pattern + ")"))
        .hasMessageContaining("not a complete time pattern");
  }

  @Test
  void comparesStringsByCodePoint() {
    assertThat(Values.compare("\uFF5E", "\uD83D\uDE00")).isNegative();
  }
}

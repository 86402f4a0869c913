package dev.tandem.batch.training;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormulaEscaperTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "=SUM(1,2)",
        "=A1",
        "=5",
        "+1+1",
        "-2-3",
        "-2+3+cmd|' /C x'!A0",
        "@SUM(A1)",
        "-A1:B2",
        "\t=1",
        "\r=1",
        " =1",
        "\uFF1D1+1"
      })
  void detectsAFormula(String cell) {
    assertThat(FormulaEscaper.isFormula(cell)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        " ",
        "-",
        "-5",
        " -5",
        "+1.5e3",
        "-1.0E-5",
        "-.5",
        "-1.234,5",
        "-5%",
        "+49 30 1234",
        "007",
        "a=b",
        "@alice",
        "-x_1-y",
        "-Infinity",
        "[-1,2]"
      })
  void ignoresNumbersIdentifiersAndOtherText(String cell) {
    assertThat(FormulaEscaper.isFormula(cell)).isFalse();
  }
}

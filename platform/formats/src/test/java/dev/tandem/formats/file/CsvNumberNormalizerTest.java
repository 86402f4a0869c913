package dev.tandem.formats.file;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CsvNumberNormalizerTest {
  @TempDir Path directory;

  @Test
  void rewritesDecimalCommasInNumericColumnsOnly() throws IOException {
    assertThat(
            readAmounts(';', ',', "1.234", "1.234,56", "-12,5", "1 234,5", "1,5E3", "NA", "1,2,3"))
        .containsExactly("1234", "1234.56", "-12.5", "1234.5", "1.5E3", "NA", "1,2,3");
    assertThat(
            RecordFileFixture.readAsText(directory.resolve("in.csv"), new CsvSettings(null, ',')))
        .allMatch(record -> record.contains("\"card_id\":\"1,5\""));
  }

  @Test
  void rejectsDecimalCommaWithoutTheSetting() {
    assertThatThrownBy(() -> readAmounts(';', null, "3", "12,5"))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("in.csv:3", "'12,5'", "'amount'", "csv: {decimal: \",\"}");
  }

  @Test
  void rejectsDecimalPointIfCommaIsConfigured() {
    assertThatThrownBy(() -> readAmounts(';', ',', "1.234", "12.5"))
        .hasMessageContainingAll("in.csv:3", "'12.5'", "decimal point");
  }

  @Test
  void removesGroupSeparatorsOnceTheDecimalPointIsConfirmed() throws IOException {
    assertThat(readAmounts(',', null, "1,234", "1,234.56", "1,234,567"))
        .containsExactly("1234", "1234.56", "1234567");
    assertThat(readAmounts(';', null, "1.234", "0.125")).containsExactly("1.234", "0.125");
  }

  @Test
  void rejectsAmbiguousNumber() throws IOException {
    assertThatThrownBy(() -> readAmounts(';', null, "7", "1.234"))
        .hasMessageContainingAll("in.csv:3", "1.234 or 1234", "csv: {decimal: \".\"}");
    assertThatThrownBy(() -> readAmounts(',', null, "1,234")).hasMessageContaining("1234 or 1.234");
    assertThat(readAmounts(';', '.', "1.234", "1,234")).containsExactly("1.234", "1234");
    assertThat(readAmounts(',', null, "1.234")).containsExactly("1.234");
  }

  private List<String> readAmounts(char delimiter, Character decimal, String... cells)
      throws IOException {
    String rows =
        Stream.of(cells).map(cell -> "\"1,5\"|\"" + cell + "\"|2025-01-01\n").collect(joining());
    Path file = directory.resolve("in.csv");
    Files.writeString(file, ("card_id|amount|ts\n" + rows).replace('|', delimiter));
    return RecordFileFixture.readAsText(file, new CsvSettings(null, decimal)).stream()
        .map(record -> record.replaceAll(".*\"amount\":\"([^\"]*)\".*", "$1"))
        .toList();
  }
}

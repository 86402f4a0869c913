package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvRecordReaderTest {
  private static final String HEADER = "card_id,amount,ts\n";
  private static final String CLEAN = HEADER + "c1,1.5,2025-01-01\nc2,,2025-01-02\n";
  private static final List<String> RECORDS =
      List.of(
          "{\"card_id\":\"c1\",\"amount\":\"1.5\",\"ts\":\"2025-01-01\"}",
          "{\"card_id\":\"c2\",\"amount\":\"\",\"ts\":\"2025-01-02\"}");

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        CLEAN,
        "\uFEFF\"card_id\",amount,ts\r\nc1,1.5,2025-01-01\r\nc2,,2025-01-02",
        "card_id,amount,ts\rc1,1.5,2025-01-01\rc2,,2025-01-02\r",
        "card_id;amount;ts\nc1;1.5;2025-01-01\n;;\n \nc2;;2025-01-02\n",
        "card_id\tamount\tts\nc1\t1.5\t2025-01-01\nc2\t\t2025-01-02\n",
        "card_id|amount|ts\nc1|1.5|2025-01-01\nc2||2025-01-02\n",
        "sep=~\ncard_id~amount~ts\nc1~1.5~2025-01-01\nc2~~2025-01-02\n",
        "Card-ID , AMOUNT,Ts\nc1,1.5,2025-01-01\nc2,,2025-01-02\n",
        "\"Card\nId\",amount,ts\nc1,1.5,2025-01-01\nc2,,2025-01-02\n",
        "card_id, amount, ts\nc1, 1.5, \"2025-01-01\"\nc2, , 2025-01-02\n",
        "\"Big\" report; all cards\r\n\r\nAmount,in euros\r\n" + CLEAN,
        HEADER + "c1,1.5,2025-01-01\n\uFEFFCARD_ID,Amount,ts\nc2,,2025-01-02\n"
      })
  void readsEachDialectToTheSameRecords(String content) throws IOException {
    assertThat(read(content)).isEqualTo(RECORDS);
  }

  @Test
  void keepsQuotedTextAndCountsItsLines() throws IOException {
    assertThat(read("Title\n\n" + HEADER + "\"a,\n\"\"é\"\"\\\",1,2025-01-01\n\nc2,2,2025-01-02\n"))
        .first()
        .isEqualTo("{\"card_id\":\"a,\\n\\\"é\\\"\\\\\",\"amount\":\"1\",\"ts\":\"2025-01-01\"}");
    assertThat(RecordFileFixture.readLineNumbers(getFile())).containsExactly(4L, 7L);
  }

  @Test
  void assignsUniqueNamesAndPrefersExactMatch() throws IOException {
    assertThat(read(",card_id,Card ID,ts,note,note,note_2\n0,a,b,t,x,y,z\n"))
        .containsExactly(
            "{\"column_1\":\"0\",\"card_id\":\"a\",\"Card"
                + " ID\":\"b\",\"ts\":\"t\",\"note\":\"x\",\"note_3\":\"y\",\"note_2\":\"z\"}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Card ID,card-id,ts", "card_id,ts,card_id"})
  void refusesTwoHeadersForOneField(String header) {
    assertThatThrownBy(() -> read(header + "\na,b,c\n"))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("in.csv:1", "has both", "'card_id'");
  }

  @Test
  void reportsMissingColumnWithSuggestion() {
    assertThatThrownBy(() -> read("Report\ncart_id,amount,ts\nc1,1,2025-01-01\n"))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll(
            "in.csv:2", "no column 'card_id'", "cart_id, amount, ts", "Did you mean 'cart_id'?");
  }

  @Test
  void takesAnUnusualDelimiterFromTheSetting() throws IOException {
    assertThatThrownBy(() -> read(CLEAN.replace(',', '^'))).hasMessageContaining("csv: {delimiter");
    assertThat(RecordFileFixture.readAsText(getFile(), new CsvSettings('^', null)))
        .isEqualTo(RECORDS);
  }

  @Test
  void returnsRejectionForWrongCellCount() throws IOException {
    assertThat(read(HEADER + "\"a,b\",1,5,2025-01-01\nc1,1.5,2025-01-01\nc2,2\n"))
        .containsExactly(
            "\"has 4 cells where the header has 3: \\\"a,b\\\",1,5,2025-01-01\"",
            RECORDS.getFirst(),
            "\"has 2 cells where the header has 3: c2,2\"");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"c3,1,2025-01-03\nc4,1,2025-01-04\n",
        "\"c3,1,2025-01-03\n\"c4\",1,2025-01-04\n",
        "\"c3,1,2025-01-03\nc4\",1,2025-01-04\n"
      })
  void rejectsQuotedCellThatContainsRows(String rows) {
    assertThatThrownBy(() -> read(CLEAN + "\n" + rows))
        .isInstanceOf(TandemException.class)
        .hasMessageContainingAll("in.csv:5", "quote", "not closed");
  }

  @Test
  void reportsTheLineOfARowAfterBlankLinesAndQuotedLineBreaks() {
    String precedingRows = CLEAN + "\"a\r\nb\rc\n\",1,2025-01-03\r\n\r\n\n";
    assertThatThrownBy(() -> read(precedingRows + "\"c3,1"))
        .hasMessageContainingAll("in.csv:10", "not closed where its cell ends");
    assertThatThrownBy(() -> read(precedingRows + "x,".repeat(16_384) + "x"))
        .hasMessageContainingAll("in.csv:10", "over 16,384 cells");
  }

  @Test
  void rejectsOversizedCell() {
    assertThatThrownBy(() -> read(CLEAN + "\"" + "x".repeat(17 << 20)))
        .hasMessageContainingAll("in.csv:4", "16 million characters");
  }

  @Test
  void refusesDataAboveTheHeaderAndASecondOrderOfColumns() {
    assertThatThrownBy(() -> read("c0,1,2024-12-31\n" + CLEAN))
        .hasMessageContainingAll("in.csv:1", "looks like data");
    assertThatThrownBy(() -> read(CLEAN + "amount,card_id,ts\n1,7,2025-01-03\n"))
        .hasMessageContainingAll("in.csv:4", "second header");
  }

  @Test
  void reportsLineWithInvalidUtf8() throws IOException {
    String rows = "c1,1,2025-01-01\n".repeat(2000);
    Files.writeString(getFile(), HEADER + rows + "Zoë,1,2025-01-01\n" + rows, ISO_8859_1);
    assertThatThrownBy(() -> RecordFileFixture.readLineNumbers(getFile()))
        .hasMessageContainingAll("in.csv:2002", "not UTF-8");
    Files.writeString(getFile(), CLEAN, UTF_16);
    assertThatThrownBy(() -> RecordFileFixture.readLineNumbers(getFile()))
        .hasMessageContaining("not UTF-8");
  }

  @Test
  void readsGzipAndRejectsTruncatedGzip() throws IOException {
    Path zipped = directory.resolve("in.CSV.GZ");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(zipped))) {
      out.write(("\uFEFF" + CLEAN).getBytes(UTF_8));
    }
    assertThat(RecordFileFixture.readAsText(zipped, CsvSettings.DEFAULT)).isEqualTo(RECORDS);
    byte[] compressed = Files.readAllBytes(zipped);
    Files.write(zipped, Arrays.copyOf(compressed, compressed.length - 12));
    assertThatThrownBy(() -> RecordFileFixture.readLineNumbers(zipped))
        .hasMessageContaining("cut short");
  }

  @Test
  void anEmptyFileHasNoRecords() throws IOException {
    assertThat(read("")).isEmpty();
    assertThat(read(HEADER)).isEmpty();
  }

  private Path getFile() {
    return directory.resolve("in.csv");
  }

  private List<String> read(String content) throws IOException {
    return RecordFileFixture.writeAndRead(getFile(), content);
  }
}

package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.TandemException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonFilesTest {
  private static final String VALID_RECORD = "{\"amount\": 1.50}";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"[1, 2]", "[1,", "[{\"a\": 1}]", "{", "{\"Amount\": 1", "\"x\\", "[]"})
  void returnsMalformedFirstLineAndFollowingRecords(String malformed) throws IOException {
    assertThat(read("\uFEFF" + malformed + "\r\n \r\n" + VALID_RECORD + "\r\n" + VALID_RECORD))
        .containsExactly(malformed, VALID_RECORD, VALID_RECORD);
    assertThat(RecordFileFixture.readLineNumbers(getFile())).containsExactly(1L, 3L, 4L);
  }

  @Test
  void replacesALineOverTheLimitByItsReason() throws IOException {
    String longest = "x".repeat(1 << 20);
    List<String> records = read(longest + "\n" + longest + "y\n" + VALID_RECORD);
    assertThat(records.get(0).length()).isEqualTo(longest.length());
    assertThat(records.get(1)).startsWith("\"is over the limit of 1 MiB").hasSizeLessThan(300);
    assertThat(records.get(2)).isEqualTo(VALID_RECORD);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[{\"amount\": 1.50, \"n\": [1e400, -0.0]}, {\"card_id\": \"é😀\"}]",
        "[{\"amount\": 1.50, \"n\": [1e400, -0.0]},\n {\"card_id\": \"é😀\"}]\n",
        "\uFEFF[\r\n {\r\n \"Amount\": 1.50,\r\n \"n\": [1e400, -0.0]},\n{\"card_id\": \"é😀\"}\n]",
        "{\n \"amount\": 1.50,\n \"n\": [1e400, -0.0]\n}\n{\n \"card_id\": \"é😀\"\n}\n"
      })
  void compactsEachElementAndKeepsItsNumbers(String content) throws IOException {
    assertThat(read(content))
        .containsExactly("{\"amount\":1.50,\"n\":[1e400,-0.0]}", "{\"card_id\":\"é😀\"}");
  }

  @Test
  void returnsNonObjectElementsAsSeparateRecords() throws IOException {
    String huge = "{\"a\":\"" + "x".repeat(2 << 20) + "\",\"b\":[1]}";
    List<String> records = read("[\n[1, 2],\nnull,\n" + huge + ",\n" + VALID_RECORD + "]");
    assertThat(records).hasSize(4).startsWith("[1,2]", "null").endsWith("{\"amount\":1.50}");
    assertThat(records.get(2)).startsWith("\"is over the limit");
    assertThat(RecordFileFixture.readLineNumbers(getFile())).containsExactly(2L, 3L, 4L, 5L);
  }

  @Test
  void rejectsTruncatedOrDeeplyNestedArray() {
    assertThatThrownBy(() -> read("[\n" + VALID_RECORD + ",\n" + VALID_RECORD))
        .isInstanceOf(TandemException.class)
        .hasMessageContainingAll("in.json:3", "broken")
        .hasMessageNotContaining("Source");
    assertThatThrownBy(() -> read("[".repeat(100_000))).hasMessageContaining("200 deep");
  }

  @Test
  void normalizesOnlyKeysOnEveryLine() throws IOException {
    assertThat(
            read(
                """
                {"amount": 1, "Amount": 2, "_ts": 3}
                {"é": "\\"Amount\\":", "Card ID" : 7.0, "Device": {"OS": "x", "Amount": 1}}
                {"DEVICE.os": "x", "\\u0054s": 1}
                """))
        .containsExactly(
            "{\"amount\": 1, \"Amount\": 2, \"_ts\": 3}",
            "{\"é\": \"\\\"Amount\\\":\", \"card_id\" : 7.0, \"device\": {\"os\": \"x\","
                + " \"Amount\": 1}}",
            "{\"device.os\": \"x\", \"ts\": 1}");
  }

  @Test
  void passesAmbiguousKeysToTheDecoderUnchanged() throws IOException {
    String record = "{\"Amount\": 1, \"AMOUNT\": 2}";
    assertThat(read(record)).containsExactly(record);
  }

  @Test
  void refusesUtf16() throws IOException {
    Files.writeString(getFile(), "\uFEFF" + VALID_RECORD, UTF_16LE);
    assertThatThrownBy(() -> RecordFileFixture.readLineNumbers(getFile()))
        .hasMessageContaining("not UTF-8");
  }

  private Path getFile() {
    return directory.resolve("in.json");
  }

  private List<String> read(String content) throws IOException {
    return RecordFileFixture.writeAndRead(getFile(), content);
  }
}

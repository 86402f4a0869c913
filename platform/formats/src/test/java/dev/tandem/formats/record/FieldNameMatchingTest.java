package dev.tandem.formats.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.file.RecordFiles;
import dev.tandem.formats.file.RecordReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FieldNameMatchingTest {
  private static final Source SOURCE =
      DefinitionCompiler.compile(
              """
              name: t
              sources:
                s:
                  time: ts
                  columns: {user_id: string, amount: double, device.os: string, a_b: long, ab: long, ts: timestamp}
              views:
                v: {source: s, key: [user_id], features: {n: {agg: count(*), window: lifetime}}}
              """)
          .getSource("s");

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'userId': 'u', 'Amount': 5                    | [u, 5.0, null, null, null]
          'User ID': 1.50, 'AMOUNT': NaN                | [1.50, null, null, null, null]
          'user-id': -0, 'Amount': null                 | [-0, null, null, null, null]
          'userId': NaN, '_amount': 1                   | [null, null, null, null, null]
          'userId': true                                | [true, null, null, null, null]
          'Amount': 'many', 'amount': 2                 | [null, 2.0, null, null, null]
          'amount': null, 'Amount': 1, 'AMOUNT': [2]    | [null, null, null, null, null]
          'Device': {'x': [{}], 'OS': 1e2, 'Amount': 1} | [null, null, 1e2, null, null]
          'DEVICE.os': 'ios'                            | [null, null, ios, null, null]
          'Device': {'os': 'a'}, 'device': {'Os': 'b'}  | [null, null, b, null, null]
          'AB': 1, 'ab': 2                              | [null, null, null, 1, 2]
          'Amount': 'many'                              | amount: 'many' is not a number
          'AB': 1 | it has 'AB', which could be 'a_b' or 'ab'; spell it as declared
          'Amount': 1, 'AMOUNT': 2 | it has both 'Amount' and 'AMOUNT' for the column 'amount'; rename or remove one
          """)
  void decodesARecordTheSameFromAFileAndFromAStream(String fields, String expected)
      throws IOException {
    byte[] record = createRecord(fields);
    Path file = Files.write(directory.resolve("events.jsonl"), record);

    assertThat(decodeToText(record)).as("from a stream").isEqualTo(expected);
    try (RecordReader reader = RecordFiles.open(file, FileReadSchema.of(SOURCE))) {
      assertThat(decodeToText(reader.next().json())).as("from a file").isEqualTo(expected);
    }
  }

  private static byte[] createRecord(String fields) {
    return ("{" + fields + ", 'ts': '2025-01-01'}").replace('\'', '"').getBytes(UTF_8);
  }

  private static String decodeToText(byte[] record) {
    return switch (new RecordDecoder(SOURCE).decode(record)) {
      case DecodeResult.Malformed(String reason) -> reason;
      case DecodeResult.Parsed parsed -> Arrays.toString(Arrays.copyOf(parsed.row(), 5));
    };
  }
}

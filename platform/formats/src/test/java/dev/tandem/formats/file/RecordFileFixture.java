package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.value.Field;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Reads small files with the schema of a payments source. */
final class RecordFileFixture {
  private RecordFileFixture() {}

  static FileReadSchema createSchema(CsvSettings settings) {
    return new FileReadSchema(
        List.of(
            Field.declare("card_id", "string"),
            Field.declare("amount", "double"),
            Field.declare("ts", "timestamp"),
            Field.declare("device.os", "string")),
        Set.of("card_id", "ts"),
        settings,
        ZoneOffset.UTC);
  }

  static List<FileRecord> readRecords(Path file, CsvSettings settings) {
    List<FileRecord> records = new ArrayList<>();
    try (RecordReader reader = RecordFiles.open(file, createSchema(settings))) {
      for (FileRecord record = reader.next(); record != null; record = reader.next()) {
        records.add(record);
      }
    }
    return records;
  }

  static List<String> readAsText(Path file, CsvSettings settings) {
    return readRecords(file, settings).stream()
        .map(record -> new String(record.json(), UTF_8))
        .toList();
  }

  static List<String> writeAndRead(Path file, String content) throws IOException {
    return readAsText(Files.writeString(file, content), CsvSettings.DEFAULT);
  }

  static List<Long> readLineNumbers(Path file) {
    return readRecords(file, CsvSettings.DEFAULT).stream().map(FileRecord::line).toList();
  }
}

package dev.tandem.formats.draft;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import dev.tandem.formats.file.FileFormat;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.file.FileRecord;
import dev.tandem.formats.file.RecordFiles;
import dev.tandem.formats.file.RecordReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Profiles every column of a file. It reads the entire file, so that the inferred types hold for
 * every row.
 */
final class FileProfiler {
  private static final int MAX_COLUMNS = 500;
  private static final int MAX_NAME_LENGTH = 150;
  private static final JsonFactory JSON =
      JsonFactory.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  private final Path file;
  private final boolean isCsv;
  private final @Nullable TimestampFormat requestedFormat;
  private final Map<String, ColumnProfile> columns = new LinkedHashMap<>();
  private final Set<String> nestedNames = new HashSet<>();
  private long recordCount;
  private long readableCount;
  private boolean incomplete;

  FileProfiler(Path file, @Nullable TimestampFormat requestedFormat) {
    this.file = file;
    this.isCsv = FileFormat.of(file) == FileFormat.CSV;
    this.requestedFormat = requestedFormat;
    try (RecordReader reader = open(List.of())) {
      for (FileRecord record = reader.next(); record != null; record = reader.next()) {
        recordCount++;
        add(record.json());
      }
    }
  }

  long getRecordCount() {
    return recordCount;
  }

  /**
   * Returns the number of records that are JSON objects, or CSV rows with the header's cell count.
   */
  long getReadableCount() {
    return readableCount;
  }

  /** Returns whether fields were omitted, because they are lists or exceed the limits. */
  boolean isIncomplete() {
    return incomplete || getColumns().size() < columns.size();
  }

  List<ColumnProfile> getColumns() {
    return columns.values().stream().filter(column -> !nestedNames.contains(column.name)).toList();
  }

  boolean hasDecimalCommas() {
    long commaColumnCount =
        getColumns().stream().filter(column -> column.requiresDecimalMark(true)).count();
    return commaColumnCount > 0
        && commaColumnCount
            >= getColumns().stream().filter(column -> column.requiresDecimalMark(false)).count();
  }

  /**
   * Returns whether an import would reject numbers such as 1.234 unless the decimal mark is
   * configured.
   */
  boolean hasAmbiguousNumbers() {
    if (hasDecimalCommas() || getColumns().stream().noneMatch(ColumnProfile::isAmbiguousNumber)) {
      return false;
    }
    List<Field> numeric = new ArrayList<>();
    for (ColumnProfile column : getColumns()) {
      Type type = column.inferNumberType(false);
      if (type != null) {
        numeric.add(new Field(column.name, type));
      }
    }
    try (RecordReader reader = open(numeric)) {
      FileRecord record = reader.next();
      while (record != null) {
        record = reader.next();
      }
      return false;
    } catch (UsageException _) {
      return true;
    }
  }

  private RecordReader open(List<Field> fields) {
    return RecordFiles.open(
        file, new FileReadSchema(fields, Set.of(), CsvSettings.DEFAULT, ZoneOffset.UTC));
  }

  private void add(byte[] json) {
    Map<String, String> values = new LinkedHashMap<>();
    try (JsonParser parser = JSON.createParser(json)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return;
      }
      flatten(parser, "", values);
      if (parser.nextToken() != null) {
        return;
      }
    } catch (IOException _) {
      return;
    }
    readableCount++;
    values.forEach((name, text) -> {
      if (columns.containsKey(name) || canAddColumn(name)) {
        columns
            .computeIfAbsent(name, _ -> new ColumnProfile(name, isCsv, requestedFormat))
            .add(text);
      } else {
        incomplete = true;
      }
    });
  }

  private boolean canAddColumn(String name) {
    return columns.size() < MAX_COLUMNS && !name.isBlank() && name.length() <= MAX_NAME_LENGTH;
  }

  private void flatten(JsonParser parser, String parent, Map<String, String> values)
      throws IOException {
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = parent + parser.currentName();
      JsonToken token = parser.nextToken();
      if (token.isStructStart()
          && (columns.containsKey(name) || nestedNames.size() < MAX_COLUMNS)) {
        nestedNames.add(name);
      }
      switch (token) {
        case START_OBJECT -> flatten(parser, name + ".", values);
        case START_ARRAY -> {
          incomplete = true;
          parser.skipChildren();
        }
        case VALUE_NULL -> values.put(name, "");
        default -> values.put(name, parser.getText());
      }
    }
  }
}

package dev.tandem.batch.training;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Values;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes rows with their features as CSV, TSV or JSON Lines. */
final class TextPartWriter implements PartWriter {
  private final OutputLayout layout;
  private final List<String> header;
  private final Map<String, Integer> columnIndexes = new HashMap<>();
  private final @Nullable CsvWriter csv;
  private final JsonGenerator json;

  TextPartWriter(OutputLayout layout, OutputStream out) throws IOException {
    this.layout = layout;
    this.header = layout.getHeader();
    header.forEach(name -> columnIndexes.put(name, columnIndexes.size()));
    this.csv =
        layout.format().isDelimited()
            ? CsvWriter.builder()
                .fieldSeparator(layout.format() == OutputFormat.TSV ? '\t' : ',')
                .lineDelimiter(LineDelimiter.LF)
                .build(out)
            : null;
    this.json = Json.FACTORY.createGenerator(out).setRootValueSeparator(null);
  }

  void writeHeader() {
    if (csv != null) {
      csv.writeRecord(escapeFormulas(header.toArray(String[]::new)));
    }
  }

  @Override
  public void writeRow(byte[] row, @Nullable Object[] requestValues, @Nullable Object[] values)
      throws IOException {
    try (JsonParser parser = Json.FACTORY.createParser(row)) {
      parser.nextToken();
      if (csv != null) {
        csv.writeRecord(escapeFormulas(formatCells(parser, values)));
      } else {
        writeObject(parser, requestValues, values);
      }
    }
  }

  @Override
  public void close() throws IOException {
    if (csv != null) {
      csv.close();
    }
    json.close();
  }

  /** Modifies {@code cells} in place, and returns it. */
  private String[] escapeFormulas(String[] cells) {
    FormulaEscaper escaper = layout.escaper();
    if (escaper != null) {
      Arrays.setAll(cells, i -> escaper.escapeCell(cells[i]));
    }
    return cells;
  }

  private String[] formatCells(JsonParser row, @Nullable Object[] values) throws IOException {
    String[] cells = new String[header.size()];
    Arrays.fill(cells, "");
    for (String name = row.nextFieldName(); name != null; name = row.nextFieldName()) {
      row.nextToken();
      cells[requireNonNull(columnIndexes.get(name))] = Json.readCellText(row);
    }
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      cells[cells.length - values.length + i] =
          value == null
              ? ""
              : value instanceof List || value instanceof Map
                  ? Json.toText(value)
                  : Values.format(value);
    }
    return cells;
  }

  private void writeObject(
      JsonParser row, @Nullable Object[] requestValues, @Nullable Object[] values)
      throws IOException {

    json.writeStartObject();
    for (String name = row.nextFieldName(); name != null; name = row.nextFieldName()) {
      row.nextToken();
      json.writeFieldName(name);
      int requestIndex = layout.columns().isFromCsv() ? layout.requestColumns().indexOf(name) : -1;
      if (requestIndex >= 0) {
        Json.write(json, requestValues[requestIndex]);
      } else if (layout.columns().isFromCsv()) {
        writeCell(layout.columns().getKind(name), row.getText());
      } else {
        Json.copyValue(row, json);
      }
    }
    for (int i = 0; i < values.length; i++) {
      json.writeFieldName(header.get(header.size() - values.length + i));
      Json.write(json, values[i]);
    }
    json.writeEndObject();
    json.writeRaw('\n');
  }

  private void writeCell(RowColumns.Kind kind, String cell) throws IOException {
    switch (cell.isEmpty() ? RowColumns.Kind.EMPTY : kind) {
      case EMPTY -> json.writeNull();
      case BOOLEAN -> json.writeBoolean(cell.equalsIgnoreCase("true"));
      case LONG, DOUBLE -> json.writeNumber(cell);
      case STRING -> json.writeString(cell);
    }
  }
}

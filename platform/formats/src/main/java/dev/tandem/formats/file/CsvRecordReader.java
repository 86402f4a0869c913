package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import de.siegmar.fastcsv.reader.CsvRecord;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads each row of a CSV file as a JSON object of strings. */
final class CsvRecordReader implements RecordReader {
  private static final JsonStringEncoder ENCODER = JsonStringEncoder.getInstance();

  private final Path file;
  private final String delimiter;
  private final CsvColumns columns;
  private final CsvNumberNormalizer numbers;
  private final String[] keys;
  private final CsvRowReader rows;
  private final StringBuilder json = new StringBuilder();
  private boolean pastHeader;

  private CsvRecordReader(Path file, CsvHeader header, CsvColumns columns, CsvSettings settings) {
    this.file = file;
    this.delimiter = String.valueOf(header.dialect().delimiter());
    this.columns = columns;
    this.numbers = new CsvNumberNormalizer(file, header, columns, settings);
    this.keys =
        columns.getNames().stream()
            .map(name -> '"' + new String(ENCODER.quoteAsString(name)) + "\":\"")
            .toArray(String[]::new);
    this.rows = new CsvRowReader(file, header);
  }

  static RecordReader open(Path file, FileReadSchema schema) {
    ColumnNames names = new ColumnNames(schema);
    CsvHeaderDetector detector = new CsvHeaderDetector(file, schema.csv());
    CsvHeader header = detector.find(names);
    if (header == null) {
      return new EmptyReader();
    }
    // Parse the header first, so that invalid UTF-8 or CSV is reported instead of missing columns.
    try (CsvRowReader rows = new CsvRowReader(file, header)) {
      rows.next();
    }
    CsvColumns columns = new CsvColumns(file, header, schema, names);
    for (CsvHeader above : detector.getRowsAbove(header)) {
      if (columns.looksLikeData(above.cells())) {
        throw new UsageException(
            TextFile.formatLocation(file, above.line())
                + "this row looks like data, but the header is below it, on line "
                + header.line()
                + ". Move the header to the top, or remove the row.");
      }
    }
    return new CsvRecordReader(file, header, columns, schema.csv());
  }

  @Override
  public @Nullable FileRecord next() {
    if (!pastHeader) {
      pastHeader = true;
      rows.next();
    }
    CsvRecord row = rows.next();
    while (row != null && isRepeatedHeader(row)) {
      row = rows.next();
    }
    if (row == null) {
      return null;
    }
    return (row.getFieldCount() == keys.length ? toObject(row) : toRejection(row))
        .rejectIfTooLarge();
  }

  @Override
  public void close() {
    rows.close();
  }

  private boolean isRepeatedHeader(CsvRecord row) {
    if (!columns.mayStartHeader(row.getField(0))) {
      return false;
    }
    if (columns.isSameHeader(row.getFields())) {
      return true;
    }
    if (columns.isOtherHeader(row.getFields()) && !columns.looksLikeData(row.getFields())) {
      throw new UsageException(
          TextFile.formatLocation(file, row.getStartingLineNumber())
              + "a second header has other columns than the first, or another order. Split the"
              + " file at this line.");
    }
    return false;
  }

  private FileRecord toObject(CsvRecord row) {
    long line = row.getStartingLineNumber();
    json.setLength(0);
    for (int column = 0; column < keys.length; column++) {
      String cell = numbers.normalize(line, column, row.getField(column));
      json.append(column == 0 ? '{' : ',').append(keys[column]);
      if (needsEscapes(cell)) {
        requireNoEmbeddedRows(row, cell);
        ENCODER.quoteAsString(cell, json);
      } else {
        json.append(cell);
      }
      json.append('"');
    }
    return new FileRecord(line, json.append('}').toString().getBytes(UTF_8));
  }

  private static boolean needsEscapes(String cell) {
    for (int i = 0; i < cell.length(); i++) {
      char c = cell.charAt(i);
      if (c < ' ' || c == '"' || c == '\\') {
        return true;
      }
    }
    return false;
  }

  private FileRecord toRejection(CsvRecord row) {
    row.getFields().forEach(cell -> requireNoEmbeddedRows(row, cell));
    int count = row.getFieldCount();
    return FileRecord.createRejection(
        row.getStartingLineNumber(),
        "has "
            + count
            + (count == 1 ? " cell" : " cells")
            + " where the header has "
            + keys.length
            + ": "
            + row.getFields().stream().map(this::quoteCell).collect(Collectors.joining(delimiter)));
  }

  private String quoteCell(String cell) {
    return cell.contains(delimiter) || cell.chars().anyMatch(c -> "\"\r\n".indexOf(c) >= 0)
        ? '"' + cell.replace("\"", "\"\"") + '"'
        : cell;
  }

  /**
   * Throws if {@code cell} contains data rows. Two stray quotes are valid CSV, and turn the rows
   * between them into one cell.
   */
  private void requireNoEmbeddedRows(CsvRecord row, String cell) {
    if (!cell.contains(delimiter) || (cell.indexOf('\n') < 0 && cell.indexOf('\r') < 0)) {
      return;
    }
    Pattern split = Pattern.compile(delimiter, Pattern.LITERAL);
    long embeddedRowCount =
        String.join(delimiter, row.getFields())
            .lines()
            .filter(line -> columns.looksLikeData(List.of(split.split(line, -1))))
            .count();
    if (embeddedRowCount > 1) {
      throw new TandemException(
          ErrorCode.INVALID_DATA,
          TextFile.formatLocation(file, row.getStartingLineNumber())
              + "a quote in this row is not closed until a later row, so the rows between would"
              + " be read as one cell. Close it; inside a quoted cell, write a quote as \"\".");
    }
  }

  private record EmptyReader() implements RecordReader {
    @Override
    public @Nullable FileRecord next() {
      return null;
    }

    @Override
    public void close() {}
  }
}

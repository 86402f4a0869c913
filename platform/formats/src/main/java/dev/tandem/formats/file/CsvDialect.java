package dev.tandem.formats.file;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.FieldModifier;
import java.io.Reader;
import java.io.StringReader;
import java.util.List;

/**
 * How the cells of a CSV file are separated.
 *
 * @param spaced whether a space follows each delimiter, as in {@code a, b, c}
 */
record CsvDialect(char delimiter, boolean spaced) {
  static final int MAX_CELLS = 16_384;
  static final int MAX_CHARACTERS = 16 << 20;

  /** Thrown, as the cause of the parser's exception, for a row of too many cells. */
  static final class TooManyCellsException extends RuntimeException {}

  /** Opens {@code text}. An empty line is a row of one empty cell. */
  CsvReader<CsvRecord> open(Reader text) {
    var handler =
        CsvRecordHandler.builder()
            .maxFields(MAX_CELLS + 1)
            .maxFieldSize(MAX_CHARACTERS)
            .maxRecordSize(MAX_CHARACTERS)
            .fieldModifier(new CellChecker(spaced));
    return CsvReader.builder()
        .fieldSeparator(delimiter)
        .skipEmptyLines(false)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
        .allowUnclosedQuote(false)
        .trimWhitespacesAroundQuotes(spaced)
        .maxBufferSize(MAX_CHARACTERS)
        .build(handler.build(), text);
  }

  /**
   * Returns the cells of the first row of {@code text}; empty if it is not valid in this dialect.
   */
  List<String> parseFirstRow(String text) {
    try {
      var rows = open(new StringReader(text)).iterator();
      return rows.hasNext() ? rows.next().getFields() : List.of();
    } catch (CsvParseException _) {
      return List.of();
    }
  }

  /** Enforces the cell limit, and drops the space after each delimiter if {@code spaced}. */
  private record CellChecker(boolean spaced) implements FieldModifier {
    @Override
    public String modify(long line, int index, boolean quoted, String cell) {
      if (index == MAX_CELLS) {
        throw new TooManyCellsException();
      }
      return spaced && index > 0 && !quoted && cell.startsWith(" ") ? cell.substring(1) : cell;
    }
  }
}

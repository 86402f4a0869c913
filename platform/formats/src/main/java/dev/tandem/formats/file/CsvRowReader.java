package dev.tandem.formats.file;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Reads the non-blank rows of a CSV file, starting with its header. */
final class CsvRowReader implements AutoCloseable {
  /** An upper bound on how many characters the parser buffers past the end of a row. */
  private static final int MAX_READ_AHEAD = 1 << 16;

  private final Path file;
  private final CsvReader<CsvRecord> reader;
  private final Iterator<CsvRecord> rows;
  private int linesToSkip;
  private final long headerLine;
  private @Nullable CsvRecord lastRow;
  private long charactersSinceLastRow;

  CsvRowReader(Path file, CsvHeader header) {
    this.file = file;
    this.reader = header.dialect().open(new CountingReader(TextFile.openReader(file)));
    this.headerLine = header.line();
    this.rows = reader.iterator();
    this.linesToSkip = header.line() - 1;
  }

  @Nullable CsvRecord next() {
    try {
      if (linesToSkip > 0) {
        reader.skipLines(linesToSkip);
        linesToSkip = 0;
      }
      while (rows.hasNext()) {
        CsvRecord row = rows.next();
        lastRow = row;
        charactersSinceLastRow = 0;
        for (int i = 0; i < row.getFieldCount(); i++) {
          if (!row.getField(i).isBlank()) {
            return row;
          }
        }
      }
      return null;
    } catch (UncheckedIOException | CsvParseException e) {
      throw translateFailure(e);
    }
  }

  @Override
  public void close() {
    TextFile.close(file, reader);
  }

  private TandemException translateFailure(RuntimeException failure) {
    Throwable cause = failure.getCause() == null ? failure : failure.getCause();
    if (cause instanceof IOException unreadable) {
      return TextFile.createReadError(file, getNextLineNumber(), unreadable);
    }
    String location = TextFile.formatLocation(file, getNextLineNumber());
    if (cause instanceof CsvDialect.TooManyCellsException
        || charactersSinceLastRow > CsvDialect.MAX_CHARACTERS - MAX_READ_AHEAD) {
      return new TandemException(
          ErrorCode.INVALID_DATA,
          location
              + "the row has over 16,384 cells or 16 million characters. Look for a quote that is"
              + " never closed.",
          failure);
    }
    return new TandemException(
        ErrorCode.INVALID_DATA,
        location
            + "a quote in this row is not closed where its cell ends. Close it; inside a quoted"
            + " cell, write a quote as \"\".",
        failure);
  }

  /** Returns the line on which the row after {@code lastRow} starts. */
  private long getNextLineNumber() {
    return lastRow == null
        ? headerLine
        : lastRow.getStartingLineNumber()
            + (String.join(",", lastRow.getFields()) + ",").lines().count();
  }

  private final class CountingReader extends FilterReader {
    CountingReader(Reader text) {
      super(text);
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
      int count = super.read(buffer, offset, Math.min(length, MAX_READ_AHEAD / 2));
      charactersSinceLastRow += Math.max(0, count);
      return count;
    }
  }
}

package dev.tandem.formats.file;

import de.siegmar.fastcsv.reader.CsvRecord;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Converts localized numbers in numeric columns to plain numbers, and throws if one is ambiguous or
 * contradicts the decimal mark.
 */
final class CsvNumberNormalizer {
  private final Path file;
  private final CsvHeader header;
  private final CsvColumns columns;
  private final boolean isMarkConfigured;
  private final char decimalMark;
  private final char otherMark;
  private final boolean[] numeric;
  private boolean isMarkConfirmed;

  CsvNumberNormalizer(Path file, CsvHeader header, CsvColumns columns, CsvSettings settings) {
    this.file = file;
    this.header = header;
    this.columns = columns;
    this.isMarkConfigured = settings.decimal() != null;
    this.decimalMark = settings.hasDecimalComma() ? ',' : '.';
    this.otherMark = settings.hasDecimalComma() ? '.' : ',';
    this.numeric = new boolean[columns.getNames().size()];
    for (int column = 0; column < numeric.length; column++) {
      Field field = columns.findField(column);
      numeric[column] =
          field != null
              && (field.type().isNumeric()
                  || field.timestampFormat() instanceof TimestampFormat.Epoch);
    }
  }

  /**
   * Returns the normalized cell. Text that is not a number is returned unchanged, for the decoder
   * to reject.
   */
  String normalize(long line, int column, String cell) {
    if (!numeric[column] || isAlreadyPlain(column, cell)) {
      return cell;
    }
    String plain = LocalizedNumbers.normalize(cell, decimalMark);
    String alternative = LocalizedNumbers.normalize(cell, otherMark);
    if (plain == null && alternative != null) {
      throw createWrongMarkError(line, column, cell);
    }
    if (plain != null && alternative != null && !plain.equals(alternative) && !isMarkConfirmed) {
      if (!isMarkConfirmedByFile() && !isMarkConfigured) {
        throw FileLayoutException.forDecimalMark(
            describeCell(line, column, cell)
                + "could be %s or %s, and no other number in the file tells which. Set the source's decimal mark: csv: {decimal: \".\"} for the first, or csv: {decimal: \",\"} for the second."
                    .formatted(plain, alternative));
      }
      isMarkConfirmed = true;
    }
    return plain == null ? cell : plain;
  }

  /**
   * A fast path without a regular expression: returns whether the cell has only digits, minus signs
   * and an unambiguous point.
   */
  private boolean isAlreadyPlain(int column, String cell) {
    for (int i = 0; i < cell.length(); i++) {
      char c = cell.charAt(i);
      if ((c < '0' || c > '9') && c != '-' && !(c == '.' && isPointUnambiguous(column))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns whether a point is certainly a decimal mark. It may be a group separator in a
   * semicolon-delimited file, and in a long column, where 1.000 rarely means 1.
   */
  private boolean isPointUnambiguous(int column) {
    char delimiter = header.dialect().delimiter();
    return decimalMark == '.'
        && (isMarkConfirmed
            || isMarkConfigured
            || delimiter == ','
            || (delimiter != ';' && !isLongColumn(column)));
  }

  private boolean isLongColumn(int column) {
    Field field = columns.findField(column);
    return field != null && field.type() == Type.Simple.LONG;
  }

  /** Scans the file for a number that is valid with only one decimal mark. */
  private boolean isMarkConfirmedByFile() {
    try (CsvRowReader rows = new CsvRowReader(file, header)) {
      for (CsvRecord row = rows.next(); row != null; row = rows.next()) {
        if (row.getFieldCount() == numeric.length && confirmsDecimalMark(row)) {
          return true;
        }
      }
      return false;
    }
  }

  private boolean confirmsDecimalMark(CsvRecord row) {
    for (int column = 0; column < numeric.length; column++) {
      String cell = row.getField(column);
      Character mark = numeric[column] ? findOnlyValidMark(cell) : null;
      if (mark != null) {
        if (mark != decimalMark) {
          throw createWrongMarkError(row.getStartingLineNumber(), column, cell);
        }
        return true;
      }
    }
    return false;
  }

  private static @Nullable Character findOnlyValidMark(String cell) {
    boolean point = LocalizedNumbers.normalize(cell, '.') != null;
    boolean comma = LocalizedNumbers.normalize(cell, ',') != null;
    return point == comma ? null : Character.valueOf(point ? '.' : ',');
  }

  private UsageException createWrongMarkError(long line, int column, String cell) {
    return FileLayoutException.forDecimalMark(
        describeCell(line, column, cell)
            + (decimalMark == '.'
                ? "is written for a decimal comma. If the file's numbers are, set csv: {decimal:"
                    + " \",\"} in the source; otherwise fix the cell."
                : "is written for a decimal point, but the source sets csv: {decimal: \",\"}."
                    + " Remove the setting, or fix the cell."));
  }

  private String describeCell(long line, int column, String cell) {
    return "%s'%s' in the column '%s' "
        .formatted(TextFile.formatLocation(file, line), cell, columns.getNames().get(column));
  }
}

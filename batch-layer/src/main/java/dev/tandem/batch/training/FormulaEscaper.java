package dev.tandem.batch.training;

import java.io.Serializable;
import java.util.regex.Pattern;
import org.apache.spark.util.LongAccumulator;

/**
 * Prefixes an apostrophe to each CSV or TSV cell that a spreadsheet would evaluate as a formula.
 *
 * @param escapedCells counts the cells that were changed, on the driver and in tasks
 */
record FormulaEscaper(LongAccumulator escapedCells) implements Serializable {
  /** The characters that start a formula, and their full-width forms. */
  private static final String FORMULA_PREFIXES = "=+-@\uFF1D\uFF0B\uFF0D\uFF20";

  private static final Pattern SIGNED_NUMBER =
      Pattern.compile("[+-](?:\\d[\\d.,' ]*+|[.,]\\d++)(?:[eE][+-]?\\d++)?%?");

  /** A name such as {@code @alice} or {@code -x_1}, which can call no function. */
  private static final Pattern PREFIXED_IDENTIFIER =
      Pattern.compile("[-+@](?:[\\p{L}_][\\p{L}\\p{N}_.-]*+|[\\p{L}\\p{N}_.]*+)");

  String escapeCell(String cell) {
    if (!isFormula(cell)) {
      return cell;
    }
    escapedCells.add(1);
    return "'" + cell;
  }

  /** Leading whitespace is ignored, because spreadsheets may trim it. */
  static boolean isFormula(String cell) {
    String text = cell.strip();
    return !text.isEmpty()
        && FORMULA_PREFIXES.indexOf(text.charAt(0)) >= 0
        && !SIGNED_NUMBER.matcher(text).matches()
        && !PREFIXED_IDENTIFIER.matcher(text).matches();
  }
}

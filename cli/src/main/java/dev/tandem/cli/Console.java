package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.runtime.ProgressListener;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A command's output. Progress and errors go to {@code err}, and the result to {@code out}, as JSON
 * if {@code json} is set and otherwise as text.
 */
record Console(PrintStream out, PrintStream err, boolean json) implements ProgressListener {
  @Override
  public void onProgress(String message) {
    err.println(sanitize(message));
  }

  /**
   * Returns a text console for an intermediate report. It writes to {@code err} if the result is
   * JSON.
   */
  Console toTextConsole() {
    return new Console(json ? err : out, err, false);
  }

  /** Prints a line of the result; does nothing in JSON mode. */
  void printLine(String line) {
    if (!json) {
      out.println(sanitize(line));
    }
  }

  /** Prints the result as one JSON object; does nothing in text mode. */
  void printJson(Map<String, ? extends @Nullable Object> fields) {
    if (json) {
      out.println(Json.toText(fields));
    }
  }

  void printError(String message) {
    err.println(sanitize(message));
    printJson(Json.createObject("error", message));
  }

  /** Prints rows of cells in aligned columns; does nothing in JSON mode. */
  void printTable(String indent, List<List<String>> rows) {
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder(indent);
      for (int i = 0; i < row.size(); i++) {
        int column = i;
        int width =
            rows.stream()
                .mapToInt(other -> column < other.size() - 1 ? other.get(column).length() : 0)
                .max()
                .orElse(0);
        line.append(row.get(i)).repeat(' ', Math.max(0, width - row.get(i).length()) + 2);
      }
      printLine(line.toString().stripTrailing());
    }
  }

  /** Returns "1 record" or "1,200 records". */
  static String formatCount(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** Returns {@code value} to four significant digits, or a dash for null. */
  static String formatNumber(@Nullable Double value) {
    return value == null
        ? "-"
        : BigDecimal.valueOf(value).round(new MathContext(4)).stripTrailingZeros().toPlainString();
  }

  /**
   * Replaces control characters, so that quoted user data cannot inject terminal escape sequences.
   */
  private static String sanitize(String text) {
    return text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "?");
  }
}

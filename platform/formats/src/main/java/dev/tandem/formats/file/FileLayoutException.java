package dev.tandem.formats.file;

import dev.tandem.features.error.UsageException;
import java.util.List;

/**
 * A file that does not fit its {@link FileReadSchema}: it lacks columns, or needs other CSV
 * settings.
 */
public final class FileLayoutException extends UsageException {
  private final String problem;
  private final List<String> missingColumns;
  private final boolean suggestsCsvSettings;

  /** The message is {@code problem} followed by {@code advice}. */
  FileLayoutException(
      String problem, String advice, List<String> missingColumns, boolean suggestsCsvSettings) {
    super(problem + advice);
    this.problem = problem;
    this.missingColumns = List.copyOf(missingColumns);
    this.suggestsCsvSettings = suggestsCsvSettings;
  }

  /** Creates the error for a number that needs another decimal mark. */
  static FileLayoutException forDecimalMark(String message) {
    return new FileLayoutException(message, "", List.of(), true);
  }

  /** Returns the message without the advice on missing columns. */
  public String getProblem() {
    return problem;
  }

  /** Returns the required columns that the file lacks; empty for any other problem. */
  public List<String> getMissingColumns() {
    return missingColumns;
  }

  /** Returns whether the message names a source's {@code csv} settings. */
  public boolean suggestsCsvSettings() {
    return suggestsCsvSettings;
  }
}

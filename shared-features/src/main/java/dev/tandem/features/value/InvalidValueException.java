package dev.tandem.features.value;

import org.jspecify.annotations.Nullable;

/**
 * Thrown when a value is invalid for its type or setting. The caller adds the location. It has no
 * stack trace, because it is thrown for every malformed record.
 */
public final class InvalidValueException extends RuntimeException {
  private static final int MAX_QUOTED = 60;

  private final String problem;
  private final @Nullable String formatAdvice;
  private final @Nullable String fieldName;

  public InvalidValueException(String reason) {
    this(null, reason, null);
  }

  private InvalidValueException(
      @Nullable String fieldName, String problem, @Nullable String formatAdvice) {
    super(
        (fieldName == null ? "" : fieldName + ": ")
            + problem
            + (formatAdvice == null ? "" : "; " + formatAdvice),
        null,
        false,
        false);
    this.fieldName = fieldName;
    this.problem = problem;
    this.formatAdvice = formatAdvice;
  }

  /**
   * Creates an exception whose message is {@code text}, quoted and truncated, followed by {@code
   * reason}.
   */
  public InvalidValueException(String text, String reason) {
    this(
        "'"
            + (text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text)
            + "' "
            + reason);
  }

  /** Returns this error with {@code name} as the field that has the value. */
  public InvalidValueException withFieldName(String name) {
    return new InvalidValueException(name, problem, formatAdvice);
  }

  /** Returns this error with {@code advice}, which says how to set a timestamp's format. */
  public InvalidValueException withFormatAdvice(String advice) {
    return new InvalidValueException(fieldName, problem, advice);
  }

  /** Returns whether a value of the field {@code name} does not match its timestamp format. */
  public boolean isFormatMismatchIn(String name) {
    return formatAdvice != null && name.equals(fieldName);
  }

  /** Returns the message; never null. */
  public String getReason() {
    return String.valueOf(getMessage());
  }
}

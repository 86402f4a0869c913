package dev.tandem.features.expression;

/**
 * Thrown when an expression cannot be compiled. The caller adds the expression's location in the
 * definition.
 */
public final class ExpressionException extends RuntimeException {
  private final String reason;
  private final int offset;

  /**
   * Creates an exception.
   *
   * @param reason the cause and the likely fix; not null
   * @param offset see {@link #getOffset()}
   */
  public ExpressionException(String reason, int offset) {
    super(reason);
    this.reason = reason;
    this.offset = offset;
  }

  /** Returns the cause and the likely fix; never null. */
  public String getReason() {
    return reason;
  }

  /** Returns the zero-based UTF-16 index of the error in the SQL text; 0 if it has no position. */
  public int getOffset() {
    return offset;
  }
}

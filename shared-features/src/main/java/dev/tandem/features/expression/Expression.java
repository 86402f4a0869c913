package dev.tandem.features.expression;

import dev.tandem.features.value.Type;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A typed SQL scalar expression. It is immutable, and safe to share between threads. */
public interface Expression {
  /** Returns the type of the non-null values that {@link #evaluate} returns. */
  Type type();

  /**
   * Evaluates the expression. Never throws.
   *
   * @param row one value, or null, for each field of the {@link Scope}; not modified or retained
   * @return the value; null for SQL null or if the computation fails, as in a division by zero
   */
  @Nullable Object evaluate(@Nullable Object[] row);

  /**
   * Returns the row indexes that {@link #evaluate} reads, as an unmodifiable set in ascending
   * order.
   */
  Set<Integer> slots();

  /**
   * Returns the SQL text in normal form, which fingerprints hash. It is independent of whitespace,
   * letter case and redundant parentheses.
   */
  String sql();

  /**
   * Returns whether the value for {@code row} is true, as opposed to false or null. Never throws.
   */
  default boolean isTrue(@Nullable Object[] row) {
    return evaluate(row) instanceof Boolean value && value;
  }
}

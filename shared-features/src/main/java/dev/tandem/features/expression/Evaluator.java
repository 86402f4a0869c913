package dev.tandem.features.expression;

import org.jspecify.annotations.Nullable;

/** Computes a value from a row. Implementations are thread-safe and never throw. */
@FunctionalInterface
public interface Evaluator {
  /** Returns the value for {@code row}, or null for SQL null. Must not modify {@code row}. */
  @Nullable Object evaluate(@Nullable Object[] row);
}

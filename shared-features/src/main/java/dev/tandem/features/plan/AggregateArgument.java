package dev.tandem.features.plan;

import dev.tandem.features.expression.Expression;
import org.jspecify.annotations.Nullable;

/**
 * The expression that an aggregate reads from each event. Its value is null where the filter is not
 * true.
 *
 * @param where the feature's filter; null if it has none
 */
public record AggregateArgument(Expression value, @Nullable Expression where) {
  @Nullable Object evaluate(@Nullable Object[] row) {
    return where == null || where.isTrue(row) ? value.evaluate(row) : null;
  }

  /** Returns the normalized SQL. Arguments with equal SQL share one input column. */
  public String toSql() {
    return value.sql() + (where == null ? "" : " where " + where.sql());
  }
}

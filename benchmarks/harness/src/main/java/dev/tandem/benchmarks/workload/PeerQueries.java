package dev.tandem.benchmarks.workload;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.function.Function;

/**
 * The twelve features in SQL that Spark and DuckDB both run, over {@code events} and {@code
 * queries}.
 */
public final class PeerQueries {
  private PeerQueries() {}

  public static String buildTrainingSetQuery() {
    return """
    SELECT row_id, card, ts, %s FROM (
      SELECT row_id, card, ts, %s FROM (
        SELECT row_id, card, ts, CAST(NULL AS DOUBLE) AS amount FROM queries
        UNION ALL SELECT CAST(NULL AS BIGINT), card, ts, amount FROM events) mixed) framed
    WHERE row_id IS NOT NULL\
    """
        .formatted(
            formatFeatureColumns(),
            formatAggregates(length ->
                "OVER (PARTITION BY card ORDER BY ts RANGE BETWEEN %s PRECEDING AND 1 PRECEDING)"
                    .formatted(length.toMillis())));
  }

  /**
   * Returns the query for the values at {@code time}, for cards with an event in the longest
   * window.
   */
  public static String buildSnapshotQuery(long time) {
    return """
    SELECT card, %s FROM (
      SELECT card, %s FROM events WHERE ts >= %s AND ts < %s GROUP BY card) grouped\
    """
        .formatted(
            formatFeatureColumns(),
            formatAggregates(length -> "FILTER (WHERE ts >= " + (time - length.toMillis()) + ")"),
            time - FeatureSpec.WINDOW_LENGTHS.getLast().toMillis(),
            time);
  }

  /**
   * Omits the mean, which is derived as sum / count. This saves the peers a quarter of the
   * aggregates.
   */
  private static String formatAggregates(Function<Duration, String> scope) {
    return forEachLength(length ->
        "count(amount) %1$s AS n%2$s, sum(amount) %1$s AS s%2$s, max(amount) %1$s AS m%2$s"
            .formatted(scope.apply(length), length.toMinutes()));
  }

  private static String formatFeatureColumns() {
    return forEachLength(length ->
        "n%1$s AS %2$s, coalesce(s%1$s, 0) AS %3$s, s%1$s / nullif(n%1$s, 0) AS %4$s, m%1$s AS %5$s"
            .formatted(
                length.toMinutes(),
                FeatureSpec.formatName(AggregateSpec.COUNT, length),
                FeatureSpec.formatName(AggregateSpec.SUM, length),
                FeatureSpec.formatName(AggregateSpec.AVG, length),
                FeatureSpec.formatName(AggregateSpec.MAX, length)));
  }

  private static String forEachLength(Function<Duration, String> columns) {
    return FeatureSpec.WINDOW_LENGTHS.stream().map(columns).collect(joining(", "));
  }
}

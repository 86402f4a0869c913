package dev.tandem.benchmarks.flink;

import java.time.Duration;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** The twelve features as Flink SQL's hopping windows. */
public final class HoppingSql {
  private HoppingSql() {}

  public static void main(String[] arguments) throws Exception {
    JobArguments jobArguments = JobArguments.parse(arguments);
    StreamTableEnvironment tables = StreamTableEnvironment.create(jobArguments.createEnvironment());
    tables.executeSql(
        """
        CREATE TABLE events (
          card STRING, amount DOUBLE, ts BIGINT,
          event_time AS TO_TIMESTAMP_LTZ(ts, 3),
          WATERMARK FOR event_time AS event_time - INTERVAL '0.001' SECOND
        ) WITH (
          'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
          'properties.bootstrap.servers' = '%s', 'topic' = '%s',
          'properties.isolation.level' = 'read_committed')
        """
            .formatted(jobArguments.brokers(), jobArguments.topic()));
    tables.executeSql("CREATE TABLE results (line STRING) WITH ('connector' = 'print')");
    tables
        .createStatementSet()
        .addInsertSql(
            formatWindowQuery(jobArguments, "'1' HOUR", "'5' MINUTE", Duration.ofHours(1)))
        .addInsertSql(formatWindowQuery(jobArguments, "'1' DAY", "'1' HOUR", Duration.ofDays(1)))
        .addInsertSql(formatWindowQuery(jobArguments, "'7' DAY", "'1' DAY", Duration.ofDays(7)))
        .execute()
        .await();
  }

  /**
   * {@code total < 0} is never true. It stops the planner from pushing the card filter below the
   * aggregation.
   */
  private static String formatWindowQuery(
      JobArguments jobArguments, String size, String slide, Duration length) {
    return """
    INSERT INTO results
    SELECT CONCAT_WS(' ', 'window', card,
      CAST(TIMESTAMPDIFF(SECOND, TIMESTAMP '1970-01-01 00:00:00', window_end) AS STRING), '%d',
      CAST(uses AS STRING), CAST(total AS STRING), CAST(mean AS STRING), CAST(most AS STRING), '')
    FROM (
      SELECT card, window_end,
        COUNT(*) AS uses, SUM(amount) AS total, AVG(amount) AS mean, MAX(amount) AS most
      FROM TABLE(HOP(TABLE events, DESCRIPTOR(event_time), INTERVAL %s, INTERVAL %s))
      GROUP BY card, window_start, window_end)
    WHERE card IN ('%s') OR total < 0
    """
        .formatted(length.toSeconds(), slide, size, String.join("', '", jobArguments.cards()));
  }
}

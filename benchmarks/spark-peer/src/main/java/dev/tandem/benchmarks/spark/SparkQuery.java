package dev.tandem.benchmarks.spark;

import java.io.IOException;
import org.apache.spark.sql.SparkSession;

/**
 * Runs a query in Spark SQL. Arguments: the SQL, the output directory, the comma-separated event
 * files and, optionally, the query rows file.
 */
public final class SparkQuery {
  private static final String SEGMENT_TREE = "spark.sql.window.segmentTree";

  private SparkQuery() {}

  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark =
        SparkSession.builder()
            .master("local[*]")
            .config("spark.log.level", "WARN")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.adaptive.enabled", false)
            .config("spark.sql.shuffle.partitions", 4L * Runtime.getRuntime().availableProcessors())
            // Without the segment tree, a hot key takes quadratic time. Using it for every key
            // slows down the keys with few rows.
            .config(SEGMENT_TREE + ".enabled", true)
            .config(SEGMENT_TREE + ".minPartitionRows", 2048)
            .config("spark.sql.windowExec.buffer.in.memory.threshold", 1 << 24)
            .getOrCreate()) {
      if (!spark.conf().isModifiable(SEGMENT_TREE + ".minPartitionRows")) {
        throw new IllegalStateException("Spark " + spark.version() + " has no " + SEGMENT_TREE);
      }
      spark.read().parquet(arguments[2].split(",", -1)).createOrReplaceTempView("events");
      if (arguments.length > 3) {
        spark.read().parquet(arguments[3]).createOrReplaceTempView("queries");
      }
      spark.sql(arguments[0]).write().mode("overwrite").parquet(arguments[1]);
    }
  }
}

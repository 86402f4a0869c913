package dev.tandem.benchmarks.workload;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Reads and compares Parquet files, with DuckDB. */
public final class ParquetQueries {
  private static final ObjectReader READER =
      new ObjectMapper().readerFor(new TypeReference<Map<String, Object>>() {});

  private ParquetQueries() {}

  public static void execute(String... statements) throws SQLException {
    try (Connection duckDb = connect();
        Statement statement = duckDb.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    }
  }

  public static String toSqlLiteral(Path path) {
    return "'" + path.toString().replace("'", "''") + "'";
  }

  /** Returns the SQL table expression for a Parquet file or a directory of Parquet files. */
  public static String toTableExpression(Path parquet) {
    return "read_parquet("
        + toSqlLiteral(Files.isDirectory(parquet) ? parquet.resolve("*.parquet") : parquet)
        + ")";
  }

  /** Returns the rows of {@code query}, in the same representation as parsed JSON responses. */
  public static List<Map<String, @Nullable Object>> queryRows(String query)
      throws SQLException, IOException {
    List<Map<String, @Nullable Object>> all = new ArrayList<>();
    try (Connection duckDb = connect();
        Statement statement = duckDb.createStatement();
        ResultSet rows =
            statement.executeQuery("SELECT to_json(r)::VARCHAR FROM (" + query + ") r")) {
      while (rows.next()) {
        Map<String, @Nullable Object> row = READER.readValue(rows.getString(1));
        all.add(row);
      }
    }
    return all;
  }

  /** Returns the feature columns of the first {@code count} rows of a training set. */
  public static List<Map<String, @Nullable Object>> readFeatures(Path trainingSet, int count)
      throws SQLException, IOException {
    return queryRows(
        "SELECT * EXCLUDE (row_id, card, ts) FROM %s WHERE row_id < %s ORDER BY row_id"
            .formatted(toTableExpression(trainingSet), count));
  }

  public static void requireCount(Path parquet, int count) throws SQLException, IOException {
    Values.requireEqual(
        parquet.toString(),
        List.of(Map.of("size", count)),
        queryRows("SELECT count(*) AS size FROM " + toTableExpression(parquet)));
  }

  /** Compares the numeric {@code features} in every row of two training sets. */
  public static void requireSame(Path first, Path second, List<FeatureSpec> features)
      throws SQLException, IOException {
    String same =
        features.stream()
            .map(feature ->
                "coalesce(abs(a.%1$s - b.%1$s) <= %2$s * abs(a.%1$s), coalesce(a.%1$s, b.%1$s) IS NULL)"
                    .formatted(feature.name(), Values.TOLERANCE))
            .collect(joining(" AND "));
    var differing =
        queryRows(
            """
            SELECT a, b FROM %s a FULL JOIN %s b ON a.row_id = b.row_id
            WHERE a.row_id IS NULL OR b.row_id IS NULL OR NOT (%s) LIMIT 1\
            """
                .formatted(toTableExpression(first), toTableExpression(second), same));
    if (!differing.isEmpty()) {
      throw new Values.Mismatch("The training sets differ: " + differing.getFirst());
    }
  }

  private static Connection connect() throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("autoinstall_known_extensions", "false");
    return DriverManager.getConnection("jdbc:duckdb:", settings);
  }
}

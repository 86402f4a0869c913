package dev.tandem.benchmarks.peer;

import dev.tandem.benchmarks.workload.ParquetQueries;
import java.nio.file.Path;
import java.sql.SQLException;

/**
 * Runs a query in DuckDB. Arguments: the SQL, the output Parquet file, the events file and the
 * query rows file.
 */
public final class DuckDbQuery {
  private DuckDbQuery() {}

  public static void main(String[] arguments) throws SQLException {
    ParquetQueries.execute(
        "SET preserve_insertion_order = false",
        "CREATE VIEW events AS FROM " + ParquetQueries.toTableExpression(Path.of(arguments[2])),
        "CREATE VIEW queries AS FROM " + ParquetQueries.toTableExpression(Path.of(arguments[3])),
        "COPY (%s) TO %s (FORMAT parquet)"
            .formatted(arguments[0], ParquetQueries.toSqlLiteral(Path.of(arguments[1]))));
  }
}

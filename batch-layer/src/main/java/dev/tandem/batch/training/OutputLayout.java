package dev.tandem.batch.training;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The format and columns of a training set's output.
 *
 * @param requestColumns the name of the input column for each request column
 * @param schema the input columns, followed by the features
 * @param typedColumns the input columns whose type comes from a Parquet or Delta schema
 * @param escaper null to write the cells of CSV and TSV verbatim
 */
record OutputLayout(
    OutputFormat format,
    RowColumns columns,
    List<String> requestColumns,
    StructType schema,
    Set<String> typedColumns,
    @Nullable FormulaEscaper escaper)
    implements Serializable {
  List<String> getHeader() {
    return List.of(schema.fieldNames());
  }
}

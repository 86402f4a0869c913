package dev.tandem.batch.training;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.batch.file.ParquetFiles;
import dev.tandem.batch.file.SparkParquet;
import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.features.codec.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Writes rows with their features as Parquet. */
final class ParquetPartWriter implements PartWriter {
  /** Reads the parser's current JSON value as a Catalyst value. */
  private interface CellReader {
    @Nullable Object read(JsonParser parser) throws IOException;
  }

  /** An input column that is copied to the output, and that no feature reads. */
  private record PassThroughColumn(int index, CellReader reader) {}

  private final Map<String, PassThroughColumn> passThroughColumns = new HashMap<>();
  private final List<UnaryOperator<Object>> converters = new ArrayList<>();

  /** For each input column, the index of its request column, or -1 if it is not one. */
  private final int[] requestIndexes;

  private final ParquetWriter<@Nullable Object[]> writer;

  ParquetPartWriter(OutputLayout layout, ParquetFiles.OutputOpener part) {
    StructType schema = layout.schema();
    List<String> names = List.copyOf(layout.columns().getNames());
    requestIndexes = names.stream().mapToInt(layout.requestColumns()::indexOf).toArray();
    for (StructField column : schema.fields()) {
      int index = converters.size();
      converters.add(SparkInternals.createCatalystConverter(column.dataType()));
      if (index < requestIndexes.length && requestIndexes[index] < 0) {
        passThroughColumns.put(
            column.name(), new PassThroughColumn(index, createCellReader(layout, column)));
      }
    }
    writer = SparkParquet.openWriter(part, schema);
  }

  @Override
  public void writeRow(byte[] row, @Nullable Object[] requestValues, @Nullable Object[] values)
      throws IOException {
    @Nullable Object[] cells = new @Nullable Object[converters.size()];
    for (int i = 0; i < cells.length; i++) {
      Object value =
          i >= requestIndexes.length
              ? values[i - requestIndexes.length]
              : requestIndexes[i] < 0 ? null : requestValues[requestIndexes[i]];
      cells[i] =
          value == null || value instanceof Double || value instanceof Long
              ? value
              : converters.get(i).apply(value);
    }
    if (!passThroughColumns.isEmpty()) {
      try (JsonParser parser = Json.FACTORY.createParser(row)) {
        parser.nextToken();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          PassThroughColumn column = passThroughColumns.get(name);
          if (parser.nextToken() != JsonToken.VALUE_NULL && column != null) {
            cells[column.index()] = column.reader().read(parser);
          }
          parser.skipChildren();
        }
      }
    }
    writer.write(cells);
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }

  private static CellReader createCellReader(OutputLayout layout, StructField column) {
    if (layout.typedColumns().contains(column.name())) {
      return SparkInternals.createJsonConverter(column.dataType())::apply;
    }
    RowColumns.Kind kind = layout.columns().getKind(column.name());
    return parser -> {
      String text = Json.readCellText(parser);
      if (text.isEmpty() && (layout.columns().isFromCsv() || kind != RowColumns.Kind.STRING)) {
        return null;
      }
      return switch (kind) {
        case BOOLEAN -> text.equalsIgnoreCase("true");
        case LONG -> Long.valueOf(text);
        case DOUBLE -> Double.valueOf(text);
        case EMPTY, STRING -> SparkInternals.toCatalystString(text);
      };
    };
  }
}

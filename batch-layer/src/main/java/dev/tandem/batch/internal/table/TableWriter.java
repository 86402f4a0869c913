package dev.tandem.batch.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tandem.batch.file.ParquetFiles;
import dev.tandem.storage.io.Location;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows of one ingest batch of a flat table to durable Parquet files. Not thread-safe.
 */
public final class TableWriter implements AutoCloseable {
  private static final long MAX_FILE_BYTES = 24 << 20;
  private static final int ROWS_PER_SIZE_CHECK = 64;
  private static final int LARGE_VALUE_BYTES = 64 << 10;

  private final Location directory;
  private final long ingestBatch;
  private final MessageType schema;
  private final List<DataFile> files = new ArrayList<>();
  private @Nullable ParquetWriter<@Nullable Object[]> writer;
  private Location file;
  private long rowCount;

  public TableWriter(Location directory, long ingestBatch, StructType columns) {
    this.directory = directory;
    this.ingestBatch = ingestBatch;
    this.file = directory;
    this.schema =
        new MessageType("row", columns.fields().stream().map(TableWriter::toParquetType).toList());
  }

  /** Writes a row of one value for each column. Trailing nulls may be omitted. */
  public void write(@Nullable Object... row) {
    try {
      if (writer == null) {
        file = DataFile.allocatePath(directory, ingestBatch);
        ParquetWriter.Builder<@Nullable Object[], ?> builder =
            ParquetFiles.createWriterBuilder(file::create, new RowWriteSupport(schema));
        // No reader filters on a binary column.
        schema.getFields().stream()
            .filter(column ->
                column.asPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY)
            .forEach(column -> builder.withStatisticsEnabled(column.getName(), false));
        writer =
            builder
                .withDictionaryEncoding("load", true)
                .withDictionaryEncoding("origin", true)
                .build();
      }
      writer.write(row);
      if ((++rowCount % ROWS_PER_SIZE_CHECK == 0 || hasLargeValue(row))
          && writer.getDataSize() > MAX_FILE_BYTES) {
        finish();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + file, e);
    }
  }

  /** Closes and syncs the open file, and returns all files written. */
  public List<DataFile> finish() {
    if (writer != null) {
      try {
        close();
        file.sync();
        files.add(new DataFile(file, file.getSize()));
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot write " + file, e);
      }
    }
    return List.copyOf(files);
  }

  @Override
  public void close() throws IOException {
    try (var _ = writer) {
      writer = null;
    }
  }

  private static boolean hasLargeValue(@Nullable Object[] row) {
    for (Object value : row) {
      if (value instanceof byte[] bytes && bytes.length > LARGE_VALUE_BYTES) {
        return true;
      }
    }
    return false;
  }

  private static Type toParquetType(StructField field) {
    return (switch (field.getDataType()) {
          case LongType _ -> Types.optional(PrimitiveTypeName.INT64);
          case IntegerType _ -> Types.optional(PrimitiveTypeName.INT32);
          case BooleanType _ -> Types.optional(PrimitiveTypeName.BOOLEAN);
          case StringType _ ->
              Types.optional(PrimitiveTypeName.BINARY).as(LogicalTypeAnnotation.stringType());
          default -> Types.optional(PrimitiveTypeName.BINARY);
        })
        .named(field.getName());
  }

  private static final class RowWriteSupport extends WriteSupport<@Nullable Object[]> {
    private final MessageType schema;
    private @Nullable RecordConsumer consumer;

    RowWriteSupport(MessageType schema) {
      this.schema = schema;
    }

    @Override
    @SuppressWarnings("deprecation") // The deprecated overload is the abstract one.
    public WriteContext init(Configuration settings) {
      return new WriteContext(schema, Map.of());
    }

    @Override
    public void prepareForWrite(RecordConsumer next) {
      consumer = next;
    }

    @Override
    public void write(@Nullable Object[] row) {
      RecordConsumer out = requireNonNull(consumer);
      out.startMessage();
      for (int i = 0; i < row.length; i++) {
        Object value = row[i];
        if (value != null) {
          out.startField(schema.getFieldName(i), i);
          switch (value) {
            case Long number -> out.addLong(number);
            case byte[] bytes -> out.addBinary(Binary.fromConstantByteArray(bytes));
            case Integer number -> out.addInteger(number);
            case Boolean flag -> out.addBoolean(flag);
            default ->
                out.addBinary(Binary.fromConstantByteArray(value.toString().getBytes(UTF_8)));
          }
          out.endField(schema.getFieldName(i), i);
        }
      }
      out.endMessage();
    }
  }
}

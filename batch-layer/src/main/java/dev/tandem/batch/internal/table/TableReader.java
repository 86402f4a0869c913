package dev.tandem.batch.internal.table;

import dev.tandem.batch.file.ParquetFiles;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.spark.SparkInternals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.filter2.predicate.Operators;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over selected columns of a flat table's Parquet files. {@link #next} returns the cursor
 * itself, and the caller must read each column exactly once, in any order, before it calls {@link
 * #next} again. A column that a file lacks reads as null. Not thread-safe.
 */
public final class TableReader implements Iterator<TableReader>, AutoCloseable {
  /** The column that every table has: the number of the row's ingest batch. */
  public static final Operators.LongColumn INGEST_BATCH = FilterApi.longColumn("load");

  private final Iterator<DataFile> files;
  private final List<String> columnNames;
  private final FilterPredicate filter;
  private final @Nullable ColumnReader[] columns;
  private @Nullable ParquetFileReader file;
  private long remainingRows;

  private TableReader(List<DataFile> files, List<String> columnNames, FilterPredicate filter) {
    this.files = files.iterator();
    this.columnNames = columnNames;
    this.filter = filter;
    this.columns = new @Nullable ColumnReader[columnNames.size()];
  }

  /**
   * Reads the files that may hold an ingest batch after {@code afterBatch}. {@code filter} skips
   * whole Parquet pages, so the caller must still test each row.
   */
  public static PartitionedInput<TableReader> readFiltered(
      List<DataFile> files, long afterBatch, FilterPredicate filter, String... columns) {
    List<String> columnNames = List.of(columns);
    return DataFile.partitionFiles(
        files,
        afterBatch,
        group ->
            PartitionedInput.closeOnTaskCompletion(new TableReader(group, columnNames, filter)));
  }

  /** Reads every row of {@code files}. Call it in a task. */
  public static TableReader readAll(List<DataFile> files, List<String> columns) {
    return PartitionedInput.closeOnTaskCompletion(
        new TableReader(files, columns, FilterApi.gt(INGEST_BATCH, 0L)));
  }

  /** Reads every column of the current row, in the form that {@link TableWriter#write} takes. */
  public @Nullable Object[] readValues() {
    @Nullable Object[] row = new @Nullable Object[columns.length];
    for (int i = 0; i < row.length; i++) {
      ColumnReader values = columns[i];
      if (values == null) {
        continue;
      }
      row[i] =
          !hasValue(values)
              ? null
              : switch (values.getDescriptor().getPrimitiveType().getPrimitiveTypeName()) {
                case INT64 -> values.getLong();
                case INT32 -> values.getInteger();
                case BOOLEAN -> values.getBoolean();
                default -> values.getBinary().getBytes();
              };
      values.consume();
    }
    return row;
  }

  @Override
  public boolean hasNext() {
    try {
      while (remainingRows == 0 && (file != null || files.hasNext())) {
        readRowGroup(file == null ? openFile(files.next()) : file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return remainingRows > 0;
  }

  @Override
  public TableReader next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    remainingRows--;
    return this;
  }

  /** Reads the long column at index {@code column}. */
  public long readLong(int column, long ifNull) {
    ColumnReader values = columns[column];
    if (values == null) {
      return ifNull;
    }
    long value = hasValue(values) ? values.getLong() : ifNull;
    values.consume();
    return value;
  }

  public int readInt(int column, int ifNull) {
    ColumnReader values = columns[column];
    if (values == null) {
      return ifNull;
    }
    int value = hasValue(values) ? values.getInteger() : ifNull;
    values.consume();
    return value;
  }

  public boolean readBoolean(int column) {
    ColumnReader values = columns[column];
    if (values == null) {
      return false;
    }
    boolean value = hasValue(values) && values.getBoolean();
    values.consume();
    return value;
  }

  public byte @Nullable [] readBytes(int column) {
    ColumnReader values = columns[column];
    if (values == null) {
      return null;
    }
    byte[] value = hasValue(values) ? values.getBinary().getBytes() : null;
    values.consume();
    return value;
  }

  @Override
  public void close() throws IOException {
    try (var _ = file) {
      file = null;
    }
  }

  private static boolean hasValue(ColumnReader values) {
    return values.getCurrentDefinitionLevel() > 0;
  }

  private ParquetFileReader openFile(DataFile next) throws IOException {
    file =
        ParquetFileReader.open(
            ParquetFiles.toInputFile(next.path()),
            HadoopReadOptions.builder(new Configuration(false))
                .withRecordFilter(FilterCompat.get(filter))
                .useDictionaryFilter(false)
                .usePageChecksumVerification(true)
                .build());
    file.setRequestedSchema(getRequestedSchema(file));
    return file;
  }

  private MessageType getRequestedSchema(ParquetFileReader reader) {
    MessageType fileSchema = reader.getFileMetaData().getSchema();
    return new MessageType(
        fileSchema.getName(),
        columnNames.stream().filter(fileSchema::containsField).map(fileSchema::getType).toList());
  }

  private void readRowGroup(ParquetFileReader reader) throws IOException {
    PageReadStore pages = reader.readNextFilteredRowGroup();
    if (pages == null) {
      close();
      return;
    }
    MessageType schema = getRequestedSchema(reader);
    ColumnReadStore store =
        SparkInternals.createColumnReadStore(
            pages, schema, reader.getFileMetaData().getCreatedBy());
    List<ColumnDescriptor> descriptors = schema.getColumns();
    Arrays.setAll(
        columns,
        i ->
            schema.containsField(columnNames.get(i))
                ? store.getColumnReader(descriptors.get(schema.getFieldIndex(columnNames.get(i))))
                : null);
    remainingRows = pages.getRowCount();
  }
}

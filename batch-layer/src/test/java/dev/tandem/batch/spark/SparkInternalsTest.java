package dev.tandem.batch.spark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import dev.tandem.batch.file.ParquetFiles;
import dev.tandem.features.codec.Json;
import dev.tandem.storage.io.Location;
import io.delta.kernel.Operation;
import io.delta.kernel.Table;
import io.delta.kernel.Transaction;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.DataFileStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.conf.HadoopParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.api.ReadSupport;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the behaviour of each non-public API that {@link SparkInternals} calls. */
class SparkInternalsTest {
  private static final StructType SCHEMA =
      new StructType()
          .add("count", DataTypes.LongType)
          .add("name", DataTypes.StringType)
          .add("time", DataTypes.TimestampType)
          .add("parsed", DataTypes.TimestampType);

  /** Before 1582, so that a change of calendar would shift it. */
  private static final Instant TIME = Instant.parse("1500-01-01T00:00:00.000001Z");

  private static final io.delta.kernel.types.StructType DELTA_SCHEMA =
      new io.delta.kernel.types.StructType().add("count", LongType.LONG);

  private final Engine kernel = DefaultEngine.create(new Configuration());

  @TempDir Path directory;

  @Test
  void readsBackTheSchemaAndValuesThatItWrote() throws IOException {
    Location file = writeParquetFile();

    assertThat(SparkInternals.readParquetSchema(ParquetFiles.readFooter(file))).isEqualTo(SCHEMA);
    Object row =
        callWithSqlSettings(() ->
            readFirstRow(
                file, SparkInternals.createParquetReadSupport(ParquetFiles.readFooter(file))));
    assertThat(SparkInternals.createRowConverter(SCHEMA).apply(row))
        .isEqualTo(RowFactory.create(7L, "né", TIME, Instant.parse("2025-01-02T03:04:05Z")));
  }

  @Test
  void writesTimestampsAsProlepticMicroseconds() throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(ParquetFiles.toInputFile(writeParquetFile()))) {
      MessageType schema = reader.getFileMetaData().getSchema();
      ColumnReader column =
          SparkInternals.createColumnReadStore(
                  reader.readNextRowGroup(), schema, reader.getFileMetaData().getCreatedBy())
              .getColumnReader(schema.getColumns().get(2));

      assertThat(column.getLong()).isEqualTo(TIME.getEpochSecond() * 1_000_000 + 1);
    }
  }

  @Test
  void decodesHivePartitionDirectories() {
    assertThat(SparkInternals.unescapePartitionText("a%3Db+c")).isEqualTo("a=b+c");
    assertThat(SparkInternals.parsePartitionValue("10%3A30")).isEqualTo("10:30");
    assertThat(SparkInternals.parsePartitionValue("__HIVE_DEFAULT_PARTITION__")).isNull();
  }

  @Test
  void addsAndRemovesDeltaFilesWithoutADataChange() throws IOException {
    Transaction creation = beginTableCreation();
    Row state = creation.getTransactionState(kernel);
    DataFileStatus file = new DataFileStatus("a.parquet", 12, 0, Optional.empty());
    Row addition =
        Transaction.generateAppendActions(
                kernel,
                state,
                SparkInternals.toCloseableIterator(List.of(file)),
                Transaction.getWriteContext(kernel, state, Map.of()))
            .next();
    commit(creation, List.of(SparkInternals.withDataChange(addition, false)));

    Row scanFile = listScanFiles().getFirst();
    assertThat(SparkInternals.getFileStatus(scanFile).getPath()).endsWith("/a.parquet");
    assertThat(SparkInternals.getFileStatus(scanFile).getSize()).isEqualTo(12);

    commit(beginUpdate(), List.of(SparkInternals.createRemoveAction(scanFile, false)));
    assertThat(listScanFiles()).isEmpty();
    assertThat(readCommit(0)).contains("\"add\"", "\"dataChange\":false");
    assertThat(readCommit(1)).contains("\"remove\"", "\"dataChange\":false");
  }

  @Test
  void replacesTheSchemaOfADeltaTable() {
    commit(beginTableCreation(), List.of());
    var expected = DELTA_SCHEMA.add("name", StringType.STRING);

    commit(
        beginUpdate(),
        List.of(
            SparkInternals.createSchemaAction(
                getTable().getLatestSnapshot(kernel),
                SparkInternals.parseDeltaSchema(expected.toJson()))));

    assertThat(getTable().getLatestSnapshot(kernel).getSchema()).isEqualTo(expected);
  }

  private Location writeParquetFile() throws IOException {
    Location file = Location.of(directory.resolve("rows.parquet"));
    try (JsonParser parser = Json.FACTORY.createParser("\"2025-01-02T03:04:05\"");
        var writer =
            callWithSqlSettings(() ->
                ParquetFiles.createWriterBuilder(
                        file::create, SparkInternals.createParquetWriteSupport())
                    .withConf(SparkInternals.createParquetConfiguration(SCHEMA))
                    .build())) {
      parser.nextToken();
      writer.write(
          new Object[] {
            7L,
            SparkInternals.toCatalystString("né"),
            SparkInternals.createCatalystConverter(DataTypes.TimestampType).apply(TIME),
            SparkInternals.createJsonConverter(DataTypes.TimestampType).apply(parser)
          });
    }
    return file;
  }

  private static <T> T readFirstRow(Location file, ReadSupport<T> readSupport) throws IOException {
    try (ParquetReader<T> reader =
        new ParquetReader.Builder<T>(
            ParquetFiles.toInputFile(file),
            new HadoopParquetConfiguration(SparkInternals.createParquetConfiguration(SCHEMA))) {
          @Override
          protected ReadSupport<T> getReadSupport() {
            return readSupport;
          }
        }.build()) {
      return reader.read();
    }
  }

  private static <T> T callWithSqlSettings(Callable<T> action) {
    return SparkInternals.withSqlSettings(() -> {
      try {
        return action.call();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    });
  }

  private Table getTable() {
    return Table.forPath(kernel, directory.toString());
  }

  private Transaction beginTableCreation() {
    return getTable()
        .createTransactionBuilder(kernel, "test", Operation.WRITE)
        .withSchema(kernel, DELTA_SCHEMA)
        .build(kernel);
  }

  private Transaction beginUpdate() {
    return getTable()
        .createTransactionBuilder(kernel, "test", Operation.MANUAL_UPDATE)
        .build(kernel);
  }

  private void commit(Transaction transaction, List<Row> actions) {
    transaction.commit(
        kernel, CloseableIterable.inMemoryIterable(SparkInternals.toCloseableIterator(actions)));
  }

  private List<Row> listScanFiles() {
    return getTable()
        .getLatestSnapshot(kernel)
        .getScanBuilder()
        .build()
        .getScanFiles(kernel)
        .flatMap(FilteredColumnarBatch::getRows)
        .toInMemoryList();
  }

  private String readCommit(int version) throws IOException {
    return Files.readString(directory.resolve("_delta_log/" + "0".repeat(19) + version + ".json"));
  }
}

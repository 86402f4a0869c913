package dev.tandem.batch.spark;

import com.fasterxml.jackson.core.JsonParser;
import dev.tandem.features.annotation.Internal;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.Row;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.data.DelegateRow;
import io.delta.kernel.internal.types.DataTypeJsonSerDe;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.Footer;
import org.apache.parquet.hadoop.api.ReadSupport;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.json.JSONOptions;
import org.apache.spark.sql.catalyst.json.JacksonParser;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.SQLConf$;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.Option;

/**
 * Every use of Spark's, Parquet's and Delta Kernel's non-public APIs in the batch layer. No
 * signature here exposes a non-public type, so a library upgrade can break only this file, and
 * {@code SparkInternalsTest} then fails.
 *
 * <p>Spark's converters are used to read and write single Parquet files without a {@code
 * SparkSession}, which takes seconds to start. A <em>Catalyst value</em> is a value in Spark's
 * internal representation, such as a {@code UTF8String}.
 */
@Internal
public final class SparkInternals {
  /** The Spark SQL settings for reading users' tables, with or without a session. */
  public static final Map<String, String> READ_SETTINGS =
      Map.of(
          "spark.sql.datetime.java8API.enabled", "true",
          "spark.sql.legacy.parquet.nanosAsLong", "true",
          // The declared column type decides how a directory named shop=007 is parsed.
          "spark.sql.sources.partitionColumnTypeInference.enabled", "false");

  private SparkInternals() {}

  /** Runs {@code action} with the thread-local SQL settings that Spark's converters read. */
  public static <T> T withSqlSettings(Supplier<T> action) {
    return SQLConf.withExistingConf(SqlSettingsHolder.SQL, action::get);
  }

  /** Returns the Hadoop configuration to read or write a Parquet file of {@code schema}. */
  public static Configuration createParquetConfiguration(StructType schema) {
    Configuration configuration = new Configuration(SqlSettingsHolder.HADOOP);
    ParquetWriteSupport.setSchema(schema, configuration);
    configuration.set(ParquetReadSupport.SPARK_ROW_REQUESTED_SCHEMA(), schema.json());
    return configuration;
  }

  /** Returns the Spark schema of a Parquet file, with every column nullable. */
  @SuppressWarnings("deprecation") // Spark's method takes the deprecated Footer.
  public static StructType readParquetSchema(ParquetMetadata footer) {
    return ParquetFileFormat.readSchemaFromFooter(
            new Footer(new Path("file"), footer),
            new ParquetToSparkSchemaConverter(SqlSettingsHolder.SQL))
        .asNullable();
  }

  /**
   * Returns a reader of Catalyst rows, for {@link #createRowConverter}. Call it, and read the rows,
   * within {@link #withSqlSettings}.
   *
   * @param footer the file's footer, which states the calendar that its writer used
   */
  public static ReadSupport<?> createParquetReadSupport(ParquetMetadata footer) {
    Function1<String, String> metadata = footer.getFileMetaData().getKeyValueMetaData()::get;
    return new ParquetReadSupport(
        Option.empty(),
        false,
        DataSourceUtils.datetimeRebaseSpec(metadata, "CORRECTED"),
        DataSourceUtils.int96RebaseSpec(metadata, "CORRECTED"));
  }

  /**
   * Returns a writer of arrays that hold one Catalyst value for each column. Call it, and build the
   * Parquet writer, within {@link #withSqlSettings}.
   */
  public static WriteSupport<@Nullable Object[]> createParquetWriteSupport() {
    ParquetWriteSupport delegate = new ParquetWriteSupport();
    return new WriteSupport<@Nullable Object[]>() {
      @Override
      @SuppressWarnings("deprecation") // The deprecated overload is the abstract one.
      public WriteContext init(Configuration configuration) {
        return delegate.init(configuration);
      }

      @Override
      public void prepareForWrite(RecordConsumer consumer) {
        delegate.prepareForWrite(consumer);
      }

      @Override
      public void write(@Nullable Object[] values) {
        delegate.write(new GenericInternalRow(values));
      }

      @Override
      public FinalizedWriteContext finalizeWrite() {
        return delegate.finalizeWrite();
      }
    };
  }

  /** Returns a converter from Catalyst rows of {@code schema} to public rows. */
  public static Function<Object, org.apache.spark.sql.Row> createRowConverter(StructType schema) {
    Function1<Object, Object> converter =
        withSqlSettings(() -> CatalystTypeConverters.createToScalaConverter(schema));
    return row -> (org.apache.spark.sql.Row) converter.apply(row);
  }

  /** Returns a converter from Java values of {@code type} to Catalyst values. */
  public static UnaryOperator<Object> createCatalystConverter(DataType type) {
    return withSqlSettings(() -> CatalystTypeConverters.createToCatalystConverter(type))::apply;
  }

  /** Returns a function that reads a parser's current JSON value as a Catalyst value. */
  public static Function<JsonParser, @Nullable Object> createJsonConverter(DataType type) {
    Function1<JsonParser, Object> converter =
        withSqlSettings(() ->
            new JacksonParser(
                    new StructType(),
                    new JSONOptions(
                        scala.collection.immutable.Map$.MODULE$.<String, String>empty(), "UTC", ""),
                    false,
                    scala.collection.immutable.List$.MODULE$.empty())
                .makeConverter(type));
    return converter::apply;
  }

  /** Returns {@code text} as a Catalyst value. */
  public static Object toCatalystString(String text) {
    return UTF8String.fromString(text);
  }

  /** Decodes the percent escapes in the name or value of a Hive partition directory. */
  public static String unescapePartitionText(String escaped) {
    return ExternalCatalogUtils.unescapePathName(escaped);
  }

  /** Decodes the value of a Hive partition directory; null for Hive's default partition. */
  public static @Nullable String parsePartitionValue(String escaped) {
    return escaped.equals(ExternalCatalogUtils.DEFAULT_PARTITION_NAME())
        ? null
        : unescapePartitionText(escaped);
  }

  /**
   * Returns column readers over the {@code pages} of a row group. Parquet's public readers assemble
   * whole records, which is slower.
   *
   * @param createdBy the writer's version, from the file's footer
   */
  public static ColumnReadStore createColumnReadStore(
      PageReadStore pages, MessageType schema, String createdBy) {
    return new ColumnReadStoreImpl(
        pages, new GroupRecordConverter(schema).getRootConverter(), schema, createdBy);
  }

  /** Returns the path and size of a row of Delta Kernel's {@code Scan.getScanFiles}. */
  public static FileStatus getFileStatus(Row scanFile) {
    return InternalScanFileUtils.getAddFileStatus(scanFile);
  }

  /** Returns the Delta log action that removes a row of {@code Scan.getScanFiles}. */
  public static Row createRemoveAction(Row scanFile, boolean dataChange) {
    return SingleAction.createRemoveFileSingleAction(
        new AddFile(scanFile.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL))
            .toRemoveFileRow(dataChange, Optional.empty()));
  }

  /** Returns a copy of the Delta log action {@code addAction} with another dataChange flag. */
  public static Row withDataChange(Row addAction, boolean dataChange) {
    Row file = addAction.getStruct(addAction.getSchema().indexOf("add"));
    return SingleAction.createAddFileSingleAction(
        new DelegateRow(file, Map.of(file.getSchema().indexOf("dataChange"), dataChange)));
  }

  /** Returns the Delta log action that replaces the schema of {@code snapshot}. */
  public static Row createSchemaAction(Snapshot snapshot, io.delta.kernel.types.StructType schema) {
    return SingleAction.createMetadataSingleAction(
        snapshot.getMetadata().withNewSchema(schema).toRow());
  }

  /** Parses the result of {@code toJson()} of a Delta Kernel schema, which is not serializable. */
  public static io.delta.kernel.types.StructType parseDeltaSchema(String json) {
    return DataTypeJsonSerDe.deserializeStructType(json);
  }

  /** Adapts {@code elements} to Delta Kernel's iterator type. */
  public static <T> CloseableIterator<T> toCloseableIterator(List<T> elements) {
    return Utils.toCloseableIterator(elements.iterator());
  }

  /** Initialized on first use, because loading {@link SQLConf} is slow. */
  private static final class SqlSettingsHolder {
    static final SQLConf SQL = new SQLConf();
    static final Configuration HADOOP = new Configuration(false);

    static {
      READ_SETTINGS.forEach(SQL::setConfString);
      SQL.setConfString("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
      SQL.setConfString("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
      SQL.setConfString("spark.sql.session.timeZone", "UTC");
      // The Parquet converters require these settings, which a session would have copied.
      SQLConf$.MODULE$.getConfigEntries().stream()
          .filter(
              entry -> entry.key().contains(".parquet.") || entry.key().endsWith(".caseSensitive"))
          .forEach(entry ->
              HADOOP.set(entry.key(), String.valueOf(SQL.getConf((ConfigEntry<?>) entry))));
    }

    private SqlSettingsHolder() {}
  }
}

package dev.tandem.batch.file;

import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.features.annotation.Internal;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.HadoopParquetConfiguration;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.ReadSupport;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Reads and writes one Parquet file as Spark does, without starting a Spark session. */
@Internal
public final class SparkParquet {
  private SparkParquet() {}

  /**
   * Opens a writer of arrays that hold one Catalyst value (see {@link SparkInternals}) for each
   * column of {@code schema}. The caller closes it.
   */
  public static ParquetWriter<@Nullable Object[]> openWriter(
      ParquetFiles.OutputOpener file, StructType schema) {
    Configuration configuration = SparkInternals.createParquetConfiguration(schema);
    return SparkInternals.withSqlSettings(() ->
        callUnchecked(() ->
            ParquetFiles.createWriterBuilder(file, SparkInternals.createParquetWriteSupport())
                .withConf(configuration)
                .build()));
  }

  static StructType readSchema(Location file) throws IOException {
    return SparkInternals.readParquetSchema(ParquetFiles.readFooter(file));
  }

  /**
   * Streams the rows in file order. Call it, and consume the stream, within {@link
   * SparkInternals#withSqlSettings}. The caller closes the stream.
   */
  static Stream<Row> readRows(Location file, StructType schema) throws IOException {
    ParquetReader<?> reader =
        openReader(
            file, schema, SparkInternals.createParquetReadSupport(ParquetFiles.readFooter(file)));
    return Stream.generate(() -> callUnchecked(() -> Optional.<Object>ofNullable(reader.read())))
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .map(SparkInternals.createRowConverter(schema))
        .onClose(() ->
            callUnchecked(() -> {
              reader.close();
              return true;
            }));
  }

  private static <T> ParquetReader<T> openReader(
      Location file, StructType schema, ReadSupport<T> readSupport) throws IOException {
    return new ParquetReader.Builder<T>(
        ParquetFiles.toInputFile(file),
        new HadoopParquetConfiguration(SparkInternals.createParquetConfiguration(schema))) {
      @Override
      protected ReadSupport<T> getReadSupport() {
        return readSupport;
      }
    }.build();
  }

  private interface IoSupplier<T> {
    T get() throws IOException;
  }

  private static <T> T callUnchecked(IoSupplier<T> supplier) {
    try {
      return supplier.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

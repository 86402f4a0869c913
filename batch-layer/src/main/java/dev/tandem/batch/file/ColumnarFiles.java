package dev.tandem.batch.file;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.monotonically_increasing_id;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import dev.tandem.batch.internal.task.Interruption;
import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.storage.io.FileIO;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Converts a Parquet or Delta table to JSON Lines, so that all formats share one decoder. */
final class ColumnarFiles {
  private static final JsonFactory JSON =
      new JsonFactoryBuilder()
          .rootValueSeparator("")
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .build();

  private ColumnarFiles() {}

  /**
   * Writes the rows of {@code table} to {@code out}, ordered by file name and then by position in
   * the file. A failure leaves {@code out} unchanged.
   *
   * @return the schema with which {@code from_json} reads the lines back
   * @throws TandemException if the table is unreadable or lacks a required column
   */
  static StructType toJsonLines(
      SparkRuntime runtime, Location table, FileReadSchema readSchema, Path out) {
    boolean delta = table.resolve("_delta_log").exists();
    return runConversion(
        table,
        delta,
        () ->
            table.isDirectory()
                ? convertDirectory(runtime, table, delta, readSchema, out)
                : convertFile(table, _ -> Map.of(), readSchema, out));
  }

  /** Converts one file of a Parquet table, with its partition columns, without starting Spark. */
  static StructType toJsonLines(ParquetTableFile file, FileReadSchema readSchema, Path out) {
    Location path = Location.of(file.path());
    return runConversion(
        path,
        false,
        () ->
            convertFile(
                path, columns -> file.getPartitionValues(readSchema, columns), readSchema, out));
  }

  private static StructType runConversion(
      Location table, boolean delta, Callable<StructType> conversion) {
    try {
      return conversion.call();
    } catch (Exception e) {
      for (Throwable cause : TandemException.streamCauses(e).toList()) {
        if (cause instanceof InvalidValueException invalid) {
          throw new UsageException(table + ": the table " + invalid.getReason() + ".");
        }
        if (cause instanceof TandemException known) {
          throw known;
        }
        if (cause instanceof OutOfMemoryError error) {
          // A task ran out of memory, which does not mean that the table is unreadable.
          throw error;
        }
      }
      // Spark throws checked exceptions without declaring them.
      throw new TandemException(
          ErrorCode.INVALID_DATA,
          "%s: cannot be read as %s (%s). Check that it is complete, and that its files agree on each column's type."
              .formatted(table, delta ? "a Delta table" : "Parquet", describeRootCause(e)),
          e);
    }
  }

  /** {@code partitioning} maps the file's column names to the values of its partition columns. */
  private static StructType convertFile(
      Location file,
      Function<List<String>, Map<String, @Nullable String>> partitioning,
      FileReadSchema readSchema,
      Path out)
      throws IOException {
    StructType fileSchema = SparkParquet.readSchema(file);
    Map<String, @Nullable String> partitions = partitioning.apply(List.of(fileSchema.fieldNames()));
    Predicate<String> isPartition =
        name -> partitions.keySet().stream().anyMatch(name::equalsIgnoreCase);
    StructType schema =
        new StructType(
            Stream.of(fileSchema.fields())
                .filter(column -> !isPartition.test(column.name()))
                .toArray(StructField[]::new));
    StructType withPartitions = schema;
    for (String name : partitions.keySet()) {
      withPartitions = withPartitions.add(name, DataTypes.StringType);
    }
    var nanoseconds = NanosecondColumns.findKinds(List.of(file));
    nanoseconds.keySet().removeIf(column -> isPartition.test(column.getFirst()));
    JsonRowWriter writer = new JsonRowWriter(file, withPartitions, readSchema, nanoseconds);
    @Nullable Object[] partitionValues = partitions.values().toArray();
    return SparkInternals.withSqlSettings(() -> {
      try (Stream<Row> rows = SparkParquet.readRows(file, schema)) {
        replaceFile(
            out,
            lines ->
                writeRows(
                    rows.map(row -> appendValues(row, partitionValues)).iterator(), writer, lines));
        return writer.getSchema();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    });
  }

  private static Row appendValues(Row row, @Nullable Object[] extra) {
    @Nullable Object[] values = new @Nullable Object[row.length() + extra.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = i < row.length() ? row.get(i) : extra[i - row.length()];
    }
    return RowFactory.create(values);
  }

  private static StructType convertDirectory(
      SparkRuntime runtime, Location table, boolean delta, FileReadSchema readSchema, Path out)
      throws IOException {
    SparkSession spark = runtime.getSession();
    Location scratch = runtime.createScratchDirectory();
    SparkSession readSession = spark.newSession();
    SparkInternals.READ_SETTINGS.forEach(readSession.conf()::set);
    Option<SparkSession> previousSession = SparkSession.getActiveSession();
    // Spark selects the Java classes of row values from the thread's active session, not from the
    // Dataset's.
    SparkSession.setActiveSession(readSession);
    try {
      Dataset<Row> rows = readTable(readSession, table, delta);
      String root = new org.apache.hadoop.fs.Path(table.toHadoopPath()).toUri().getPath();
      Map<List<String>, NanosecondColumns.Kind> nanoseconds =
          NanosecondColumns.findKinds(
              delta
                  ? List.of()
                  : Stream.of(rows.inputFiles())
                      .map(file ->
                          table.resolve(URI.create(file).getPath().substring(root.length() + 1)))
                      .toList());
      StructType schema = rows.schema();
      StructType outputSchema =
          new JsonRowWriter(table, schema, readSchema, nanoseconds).getSchema();
      List<Location> parts =
          sortInFileOrder(rows)
              .javaRDD()
              .mapPartitions(partitionRows -> {
                Location part = scratch.resolve(UUID.randomUUID() + ".jsonl");
                try (OutputStream lines = part.create()) {
                  writeRows(
                      partitionRows,
                      new JsonRowWriter(table, schema, readSchema, nanoseconds),
                      lines);
                }
                return List.of(part).iterator();
              })
              .collect();
      replaceFile(
          out,
          lines -> {
            for (Location part : parts) {
              try (InputStream in = part.openStream()) {
                in.transferTo(lines);
              }
            }
          });
      return outputSchema;
    } finally {
      scratch.delete();
      SparkSession.setActiveSession(previousSession.isDefined() ? previousSession.get() : spark);
    }
  }

  private static Dataset<Row> readTable(SparkSession spark, Location table, boolean delta) {
    String path = table.toHadoopPath();
    return delta
        ? spark.read().options(table.getHadoopSettings()).format("delta").load(path)
        : spark
            .read()
            .options(table.getHadoopSettings())
            .option("mergeSchema", true)
            .parquet(path.replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0"));
  }

  /**
   * Sorts {@code rows} by file and position, because Spark scans the largest file first. The sort
   * columns are appended after the table's columns.
   */
  private static Dataset<Row> sortInFileOrder(Dataset<Row> rows) {
    Column file = rows.metadataColumn("_metadata");
    return rows.select(
            col("*"),
            file.getField("file_path").as("__tandem_file"),
            file.getField("file_block_start").as("__tandem_block"),
            monotonically_increasing_id().as("__tandem_row"))
        .orderBy("__tandem_file", "__tandem_block", "__tandem_row");
  }

  private static void writeRows(Iterator<Row> rows, JsonRowWriter writer, OutputStream out)
      throws IOException {
    try (JsonGenerator json = JSON.createGenerator(out)) {
      while (rows.hasNext()) {
        Interruption.throwIfInterrupted();
        writer.write(rows.next(), json);
        json.writeRaw('\n');
      }
    }
  }

  /** Replaces {@code out} by a rename. The file is temporary, so it is not synced to disk. */
  private static void replaceFile(Path out, FileIO.ContentWriter content) {
    Path partial = out.resolveSibling("." + out.getFileName() + ".partial");
    try {
      try {
        try (OutputStream lines = Files.newOutputStream(partial)) {
          content.writeTo(lines);
        }
        Files.move(partial, out, StandardCopyOption.REPLACE_EXISTING);
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException e) {
      throw new TandemException(
          ErrorCode.IO_FAILURE, out + ": cannot be written (" + e + "). Check the disk.", e);
    }
  }

  private static String describeRootCause(Throwable failure) {
    Throwable cause = failure;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    return String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
  }
}

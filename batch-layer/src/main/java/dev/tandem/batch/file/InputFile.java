package dev.tandem.batch.file;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.batch.internal.task.Interruption;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.concurrent.Batches;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.formats.file.FileFormat;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.file.FileRecord;
import dev.tandem.formats.file.RecordFiles;
import dev.tandem.formats.file.RecordReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A user's file or table in any supported format, readable as JSON records. A columnar table is
 * converted to a temporary text file and a remote file is downloaded; {@link #close} deletes those
 * copies. Not thread-safe.
 */
public final class InputFile implements AutoCloseable {
  private static final int MAX_RECORDS_PER_BATCH = 256;

  private final Location path;
  private final Path textFile;
  private final FileReadSchema readSchema;
  private final @Nullable StructType schema;

  private InputFile(
      Location path, Path textFile, FileReadSchema readSchema, @Nullable StructType schema) {
    this.path = path;
    this.textFile = textFile;
    this.readSchema = readSchema;
    this.schema = schema;
  }

  /**
   * Opens a local file or table. Only a Delta table or a directory of Parquet files starts Spark.
   *
   * @throws TandemException if a columnar table is unreadable or lacks a required column
   */
  public static InputFile of(
      SparkRuntime runtime, Project project, Path path, FileReadSchema readSchema) {
    return of(runtime, project, Location.of(path), readSchema);
  }

  /**
   * Opens a file or table on any file system.
   *
   * @throws TandemException if it cannot be downloaded or converted
   */
  public static InputFile of(
      SparkRuntime runtime, Project project, Location path, FileReadSchema readSchema) {
    if (detectFormat(path).isColumnar()) {
      return convertToJsonLines(
          project,
          path,
          readSchema,
          textFile -> ColumnarFiles.toJsonLines(runtime, path, readSchema, textFile));
    }
    return new InputFile(
        path,
        path.findLocalPath()
            .orElseGet(
                () -> downloadFile(path, project.createScratchDirectory().resolve(path.getName()))),
        readSchema,
        null);
  }

  /** Opens one file of a Parquet table, with its partition columns. It does not start Spark. */
  public static InputFile of(Project project, ParquetTableFile file, FileReadSchema readSchema) {
    return convertToJsonLines(
        project,
        Location.of(file.path()),
        readSchema,
        textFile -> ColumnarFiles.toJsonLines(file, readSchema, textFile));
  }

  /** {@code converter} writes JSON Lines to the given path, and returns their schema. */
  private static InputFile convertToJsonLines(
      Project project,
      Location path,
      FileReadSchema readSchema,
      Function<Path, StructType> converter) {
    Path scratch = project.createScratchDirectory();
    Path textFile = scratch.resolve("rows.jsonl");
    try {
      return new InputFile(path, textFile, readSchema, converter.apply(textFile));
    } catch (RuntimeException e) {
      LocalFiles.delete(scratch);
      throw e;
    }
  }

  /**
   * Returns the format of {@code path}. A directory on a remote file system is treated as one
   * columnar table.
   */
  public static FileFormat detectFormat(Location path) {
    return path.findLocalPath()
        .map(FileFormat::of)
        .orElseGet(() ->
            path.isDirectory() ? FileFormat.PARQUET : FileFormat.of(Path.of(path.toString())));
  }

  private static Path downloadFile(Location file, Path copy) {
    try (InputStream in = file.openStream()) {
      Files.copy(in, copy);
      return copy;
    } catch (IOException e) {
      throw new UsageException("Cannot read " + file + " (" + e + "). Check the URI.");
    }
  }

  /** Returns the original location. */
  public Location getPath() {
    return path;
  }

  /** Returns the local CSV or JSON file that has the records. */
  public Path getTextFile() {
    return textFile;
  }

  /** Returns the schema of a Parquet or Delta table; null for a text file. */
  public @Nullable StructType getSchema() {
    return schema;
  }

  /**
   * Passes each record to {@code action}, in file order.
   *
   * @throws TandemException if the file is malformed, or the thread is interrupted
   */
  public void forEach(Consumer<FileRecord> action) {
    try (RecordReader reader = RecordFiles.open(textFile, readSchema)) {
      for (FileRecord record = reader.next(); record != null; record = reader.next()) {
        Interruption.throwIfInterrupted();
        action.accept(record);
      }
    }
  }

  /**
   * Works as {@link #forEach(Consumer)}, and also passes the result of {@code prepare} for each
   * record. {@code prepare} runs concurrently on other threads, and must not return null; {@code
   * action} runs on the calling thread.
   */
  public <T> void forEach(Function<FileRecord, T> prepare, BiConsumer<FileRecord, T> action) {
    try (RecordReader reader = RecordFiles.open(textFile, readSchema)) {
      Stream.generate(() -> Optional.ofNullable(reader.next()))
          .takeWhile(Optional::isPresent)
          .map(Optional::orElseThrow)
          .gather(
              Batches.<FileRecord>gatherUpTo(MAX_RECORDS_PER_BATCH, record -> record.json().length))
          .gather(
              java.util.stream.Gatherers.mapConcurrent(
                  4,
                  records ->
                      records.stream()
                          .map(record -> Map.entry(record, prepare.apply(record)))
                          .toList()))
          .forEachOrdered(pairs -> {
            Interruption.throwIfInterrupted();
            pairs.forEach(pair -> action.accept(pair.getKey(), pair.getValue()));
          });
    }
  }

  /** Returns a hash of the text, which does not depend on the path or the compression. */
  public String computeDigest() {
    return finishHash(Hashing.xxh3_128().hashStream(), this::openText, path);
  }

  interface StreamOpener {
    InputStream open() throws IOException;
  }

  /** Adds a stream's bytes to {@code hash}, and returns it in hex. Errors name {@code origin}. */
  static String finishHash(HashStream128 hash, StreamOpener opener, Object origin) {
    try (InputStream in = opener.open()) {
      byte[] buffer = new byte[1 << 16];
      for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
        hash.putBytes(buffer, 0, read);
      }
    } catch (IOException e) {
      throw new TandemException(
          ErrorCode.IO_FAILURE,
          "Cannot read "
              + origin
              + ": "
              + e.getMessage()
              + ". Check that it is complete and readable.",
          e);
    }
    return HexFormat.of().formatHex(hash.get().toByteArray());
  }

  /** Opens the text, decompressed. The caller closes the stream. */
  public InputStream openText() throws IOException {
    InputStream in = Files.newInputStream(textFile);
    return textFile.toString().toLowerCase(Locale.ROOT).endsWith(".gz")
        ? new GZIPInputStream(in)
        : in;
  }

  @Override
  public void close() {
    if (schema != null || path.findLocalPath().isEmpty()) {
      LocalFiles.delete(requireNonNull(textFile.getParent()));
    }
  }
}

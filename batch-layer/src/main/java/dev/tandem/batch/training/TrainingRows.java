package dev.tandem.batch.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.internal.task.InputSpool;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.TimeGrid;
import dev.tandem.formats.file.FileFormat;
import dev.tandem.formats.file.FileLayoutException;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.record.FieldReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.time.Instant;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The input rows of a training set, validated and spooled. Each entry has the row's request column
 * values as its key, and the whole row, as JSON, as its value.
 */
public final class TrainingRows implements AutoCloseable {
  private static final long MAX_TIMES = 10_000_000;
  private static final long MAX_GRID_ROWS = 100_000_000;

  /** The source of the input rows. */
  public sealed interface Origin {}

  /**
   * Rows that are read from {@code files}.
   *
   * @param time the column that has each row's time
   * @param csv the settings for those files that are CSV
   */
  public record FromFiles(List<Location> files, Field time, CsvSettings csv) implements Origin {
    /**
     * Returns the reason of {@code error}, with advice on the command's options where they apply.
     */
    public String describeError(InvalidValueException error) {
      return error.isFormatMismatchIn(time.name())
          ? error
              .withFormatAdvice(
                  "give the format as in --time-format ms or --time-format 'd/M/yyyy H:mm'")
              .getReason()
          : error.getReason();
    }

    /** Returns {@code error} with advice on the command's options where they apply. */
    public UsageException adaptError(FileLayoutException error) {
      if (error.getMissingColumns().equals(List.of(time.name()))) {
        return new UsageException(error.getProblem() + "Name the time's column with --time.");
      }
      return error.suggestsCsvSettings()
          ? new UsageException(
              error.getMessage() + " For rows, these settings are --decimal and --delimiter.")
          : error;
    }
  }

  /**
   * Generated rows: one for each known key at {@code from} and at each later step of {@code every},
   * up to and including {@code to}. Both times are in epoch microseconds.
   */
  public record Grid(TimeGrid every, long from, long to) implements Origin {
    /**
     * Returns the number of rows for each key. A local day need not last {@code every.length()}.
     */
    long countTimes() {
      long rowCount = Math.max(0, (to - from) / every.length() - 1);
      while (every.plus(from, rowCount) <= to) {
        rowCount++;
      }
      return rowCount;
    }
  }

  /**
   * Rows that are already decoded: each has a value, or null, for each request column of the
   * feature query. The output has only their features.
   */
  public record Typed(List<@Nullable Object[]> rows) implements Origin {}

  private final FeatureQuery query;
  private final List<Field> fields;
  private final InputSpool spool;
  private final RowColumns columns;
  private final Map<String, DataType> declaredTypes = new HashMap<>();
  private final BitSet presentColumns = new BitSet();
  private long rowCount;
  private long minTime = Micros.MAX;
  private long maxTime = Micros.MIN;

  TrainingRows(Location scratch, FeatureQuery query, Origin origin) {
    this.query = query;
    this.fields =
        query.getRequestColumns().stream()
            .map(column ->
                column.equals(FeatureNode.RequestColumn.AT) && origin instanceof FromFiles from
                    ? from.time()
                    : column.field())
            .toList();
    this.columns =
        new RowColumns(
            origin instanceof FromFiles from
                && from.files().stream()
                    .allMatch(file -> InputFile.detectFormat(file) == FileFormat.CSV));
    this.spool = new InputSpool(scratch);
  }

  void readFiles(SparkRuntime runtime, Project project, FromFiles fileRows) {
    ZoneId zone = project.plan().zone();
    FieldReader reader = new FieldReader(fields, zone);
    List<Field> distinctFields =
        List.copyOf(
            fields.stream()
                .collect(
                    Collectors.toMap(
                        Field::name, field -> field, (first, _) -> first, LinkedHashMap::new))
                .values());
    FileReadSchema readSchema =
        new FileReadSchema(
            distinctFields,
            distinctFields.stream().map(Field::name).collect(Collectors.toSet()),
            fileRows.csv(),
            zone);
    for (Location file : fileRows.files()) {
      try (InputFile input = InputFile.of(runtime, project, file, readSchema)) {
        StructType schema = input.getSchema();
        if (schema != null) {
          for (StructField column : schema.fields()) {
            declaredTypes.put(column.name(), column.dataType());
            columns.declareColumn(column.name());
          }
        }
        input.forEach(record -> {
          try {
            addRow(reader.read(record.json(), presentColumns), record.json());
            if (schema == null) {
              columns.addRow(record.json());
            }
          } catch (InvalidValueException e) {
            throw new TandemException(
                ErrorCode.INVALID_DATA,
                file
                    + ":"
                    + record.line()
                    + ": "
                    + fileRows.describeError(e)
                    + ". No training set was written.",
                e);
          }
        });
      } catch (FileLayoutException e) {
        throw fileRows.adaptError(e);
      }
    }
    int missingIndex = presentColumns.nextClearBit(0);
    if (rowCount > 0 && missingIndex < fields.size()) {
      throw new UsageException(
          "No row has the column '"
              + fields.get(missingIndex).name()
              + "'. Add it, or choose with --features those that do not need it. "
              + NameSuggestions.suggest(fields.get(missingIndex).name(), columns.getNames()));
    }
    if (rowCount == 0) {
      distinctFields.forEach(field -> columns.declareColumn(field.name()));
    }
    for (FeatureNode output : query.getOutputs()) {
      if (columns.getNames().stream().anyMatch(output.name()::equalsIgnoreCase)) {
        throw new UsageException(
            "The rows already have a column '"
                + output.name()
                + "'. Rename it, or leave that feature out with --features.");
      }
    }
  }

  void addTypedRows(Typed typed) {
    typed.rows().forEach(row -> addRow(row, "{}".getBytes(UTF_8)));
  }

  /**
   * Returns the aggregation read that supplies the keys of {@code grid}: one whose key has all key
   * columns of the query.
   *
   * @throws UsageException if there is none, or the grid's time range is invalid
   */
  static FeatureQuery.AggregationRead selectGridRead(FeatureQuery query, Grid grid) {
    if (grid.from() > grid.to() || (grid.to() - grid.from()) / grid.every().length() > MAX_TIMES) {
      throw new UsageException(
          "--from must not be after --to, and at most 10,000,000 steps of --every may lie between"
              + " them.");
    }
    long keyColumns =
        query.getRequestColumns().stream().filter(FeatureNode.RequestColumn::isKey).count();
    return query.getReads().stream()
        .filter(read -> read.key().size() == keyColumns)
        .findFirst()
        .orElseThrow(() ->
            new UsageException(
                "--every makes rows for the keys of one view, and these features have different"
                    + " keys. Choose the features of one view with --features."));
  }

  /**
   * Adds the rows of {@code grid} for the keys in {@code keyFiles}, which are in the spool's
   * directory.
   *
   * @throws UsageException if there would be more than {@link #MAX_GRID_ROWS}
   */
  void generateGridRows(Grid grid, FeatureQuery.AggregationRead read, List<KeyValueFile> keyFiles) {
    long keyCount = keyFiles.stream().mapToLong(KeyValueFile::entryCount).sum();
    long timeCount = grid.countTimes();
    if (keyCount * timeCount > MAX_GRID_ROWS) {
      throw new UsageException(
          String.format(
              Locale.ROOT,
              "--every would make %,d rows (%,d times for each of %,d keys), and the limit is %,d."
                  + " Use a longer step, a shorter range from --from to --to, or a file of rows.",
              keyCount * timeCount,
              timeCount,
              keyCount,
              MAX_GRID_ROWS));
    }
    Iterator<byte[]> keys =
        keyFiles.stream()
            .flatMap(file -> file.read(spool.getDirectory()))
            .map(KeyValueFile.Entry::key)
            .iterator();
    read.key().forEach(slot -> columns.declareColumn(fields.get(slot).name()));
    columns.declareColumn(fields.getFirst().name());
    while (keys.hasNext()) {
      Iterator<@Nullable Object> key =
          read.aggregation().decodeKey(keys.next()).values().iterator();
      @Nullable Object[] row = new @Nullable Object[fields.size()];
      Map<String, @Nullable Object> valuesByName = new LinkedHashMap<>();
      for (int slot : read.key()) {
        row[slot] = key.next();
        valuesByName.put(fields.get(slot).name(), row[slot]);
      }
      for (long step = 0; step < timeCount; step++) {
        row[0] = Micros.toInstant(grid.every().plus(grid.from(), step));
        valuesByName.put(fields.getFirst().name(), row[0]);
        addRow(row, Json.toBytes(json -> Json.write(json, valuesByName)));
      }
    }
  }

  /**
   * Returns the time of a row in epoch microseconds.
   *
   * @param row the request column values, of which the first is the time
   * @param timeColumn the column that the error names
   * @throws InvalidValueException if the time is null
   */
  public static long requireTime(@Nullable Object[] row, Field timeColumn) {
    if (!(row[0] instanceof Instant at)) {
      throw new InvalidValueException(
          "the row has no time in '"
              + timeColumn.name()
              + "'. Add a value, or name the time's column with --time");
    }
    return Micros.of(at);
  }

  private void addRow(@Nullable Object[] row, byte[] json) {
    long at = requireTime(row, fields.getFirst());
    minTime = Math.min(minTime, at);
    maxTime = Math.max(maxTime, at);
    rowCount++;
    spool.put(ValueCodec.writeRow(query.getRequestTypes(), row), json);
  }

  /** Returns the output layout for the columns of the rows added so far. */
  OutputLayout createLayout(OutputFormat format, @Nullable FormulaEscaper escaper) {
    List<String> requestColumns = fields.stream().map(Field::name).toList();
    StructType schema = new StructType();
    for (String column : columns.getNames()) {
      schema =
          schema.add(
              column,
              requestColumns.contains(column)
                  ? SparkTypes.toDataType(fields.get(requestColumns.indexOf(column)).type())
                  : declaredTypes.getOrDefault(column, columns.getKind(column).toDataType()));
    }
    for (FeatureNode output : query.getOutputs()) {
      schema = schema.add(output.name(), SparkTypes.toDataType(output.type()));
    }
    return new OutputLayout(
        format, columns, requestColumns, schema, Set.copyOf(declaredTypes.keySet()), escaper);
  }

  InputSpool getSpool() {
    return spool;
  }

  long getRowCount() {
    return rowCount;
  }

  long getMinTime() {
    return minTime;
  }

  long getMaxTime() {
    return maxTime;
  }

  @Override
  public void close() {
    spool.close();
  }
}

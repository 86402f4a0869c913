package dev.tandem.freshness;

import com.fasterxml.jackson.core.JsonParser;
import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.file.FileLayoutException;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.record.FieldReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the input rows, and keeps a uniform reservoir sample of at most {@link #MAX_SAMPLE_SIZE}.
 */
final class RowSampler {
  static final int MAX_SAMPLE_SIZE = 50_000;

  private final Field time;
  private final ZoneId zone;
  private final List<Field> fields;
  private final FieldReader reader;
  private final BitSet presentColumns = new BitSet();

  /**
   * The source whose time expression applies to rows that are events and have no {@code at} column;
   * null if the request names a time column.
   */
  private final @Nullable Source source;

  private final FieldReader eventReader;
  private final List<Field> timeFields;
  private final List<SampledRow> sample = new ArrayList<>();
  private final Random random = new Random(1);
  private long rowCount;

  RowSampler(FeatureQuery query, Field time, ZoneId zone) {

    this.time = time;
    this.zone = zone;
    this.fields =
        Stream.concat(
                Stream.of(time),
                query.getRequestColumns().stream().skip(1).map(FeatureNode.RequestColumn::field))
            .toList();
    this.reader = new FieldReader(fields, zone);
    Source firstSource = query.getReads().getFirst().aggregation().getView().source();
    this.source = time.name().equals(FeatureNode.RequestColumn.AT.name()) ? firstSource : null;
    this.timeFields =
        source == null
            ? List.of()
            : firstSource.time().slots().stream()
                .sorted()
                .map(firstSource.columns().fields()::get)
                .toList();
    this.eventReader = new FieldReader(timeFields, zone);
  }

  /** Returns the sample in time order. */
  List<SampledRow> readSample(SparkRuntime runtime, Project project, TrainingRows.FromFiles files) {
    Map<String, Field> fieldsByName = new LinkedHashMap<>();
    Stream.concat(fields.stream(), timeFields.stream())
        .forEach(field -> fieldsByName.putIfAbsent(field.name(), field));
    Set<String> required =
        fields.stream().skip(source == null ? 0 : 1).map(Field::name).collect(Collectors.toSet());
    for (Location file : files.files()) {
      try (InputFile input =
          InputFile.of(
              runtime,
              project,
              file,
              new FileReadSchema(
                  List.copyOf(fieldsByName.values()), required, files.csv(), zone))) {
        input.forEach(record -> {
          try {
            addRow(record.json());
          } catch (InvalidValueException e) {
            throw new TandemException(
                ErrorCode.INVALID_DATA,
                file + ":" + record.line() + ": " + files.describeError(e) + ".",
                e);
          }
        });
      } catch (FileLayoutException e) {
        throw files.adaptError(e);
      }
    }
    if (rowCount == 0) {
      throw new UsageException(
          "There are no rows in "
              + files.files().getFirst()
              + ". Give rows with keys and a time, as for a training set.");
    }
    int missingIndex = presentColumns.nextClearBit(1);
    if (missingIndex < fields.size()) {
      throw new UsageException(
          "No row has the column '"
              + fields.get(missingIndex).name()
              + "'. Add it, or choose with --features those that do not need it.");
    }
    return sample.stream().sorted(Comparator.comparingLong(SampledRow::at)).toList();
  }

  long getRowCount() {
    return rowCount;
  }

  private void addRow(byte[] json) {
    @Nullable Object[] requestValues = reader.read(json, presentColumns);
    if (!presentColumns.get(0) && source != null) {
      requestValues[0] = evaluateEventTime(source, json);
    }
    long at = TrainingRows.requireTime(requestValues, time);
    long index = rowCount < MAX_SAMPLE_SIZE ? rowCount : random.nextLong(rowCount + 1);
    rowCount++;
    if (index == sample.size() && index < MAX_SAMPLE_SIZE) {
      sample.add(new SampledRow(at, requestValues, parseCells(json)));
    } else if (index < MAX_SAMPLE_SIZE) {
      sample.set((int) index, new SampledRow(at, requestValues, parseCells(json)));
    }
  }

  private @Nullable Object evaluateEventTime(Source eventSource, byte[] json) {
    @Nullable Object[] values = eventReader.read(json, new BitSet());
    @Nullable Object[] event = new @Nullable Object[eventSource.columns().fields().size()];
    IntStream.range(0, values.length)
        .forEach(i -> event[eventSource.columns().fields().indexOf(timeFields.get(i))] = values[i]);
    return eventSource.time().evaluate(event);
  }

  private static Map<String, String> parseCells(byte[] json) {
    Map<String, String> cells = new LinkedHashMap<>();
    try (JsonParser parser = Json.FACTORY.createParser(json)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        cells.put(name, Json.readCellText(parser));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return cells;
  }
}

package dev.tandem.serving.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Values;
import dev.tandem.serving.LookupResult;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes lookup results in Feast's columnar format.
 *
 * @param columnNames the names of the key columns, followed by those of the features
 * @param keyIndexes the index in a row of each key column
 * @param outcomes one for each of {@code rows}
 */
record FeastResponseWriter(
    FeatureQuery query,
    List<String> columnNames,
    List<Integer> keyIndexes,
    List<@Nullable Object[]> rows,
    List<RowOutcome> outcomes) {

  void write(JsonGenerator json) throws IOException {
    Map<Long, String> formattedTimes = new HashMap<>();
    json.writeStartObject();
    json.writeObjectFieldStart("metadata");
    json.writeFieldName("feature_names");
    Json.write(json, columnNames);
    json.writeEndObject();
    json.writeArrayFieldStart("results");
    for (int column = 0; column < columnNames.size(); column++) {
      int featureIndex = column - keyIndexes.size();
      FeatureNode output = featureIndex < 0 ? null : query.getOutputs().get(featureIndex);
      json.writeStartObject();
      json.writeArrayFieldStart("values");
      for (int row = 0; row < rows.size(); row++) {
        writeValue(
            json,
            output == null ? rows.get(row)[keyIndexes.get(column)] : getValue(row, featureIndex));
      }
      json.writeEndArray();
      json.writeArrayFieldStart("statuses");
      for (int row = 0; row < rows.size(); row++) {
        json.writeString(output == null ? "PRESENT" : getStatus(row, featureIndex));
      }
      json.writeEndArray();
      json.writeArrayFieldStart("event_timestamps");
      for (RowOutcome outcome : outcomes) {
        Long asOf =
            output != null && outcome instanceof RowOutcome.Success(LookupResult result)
                ? result.getAsOf(query, output)
                : null;
        json.writeString(
            formattedTimes.computeIfAbsent(Objects.requireNonNullElse(asOf, 0L), Micros::format));
      }
      json.writeEndArray();
      json.writeEndObject();
    }
    json.writeEndArray();
    writeErrors(json);
    json.writeEndObject();
  }

  /** Returns null for an empty list or map, because Feast's client cannot infer their type. */
  private @Nullable Object getValue(int row, int featureIndex) {
    return outcomes.get(row) instanceof RowOutcome.Success(LookupResult result)
            && !isEmptyCollection(result.values()[featureIndex])
        ? result.values()[featureIndex]
        : null;
  }

  private String getStatus(int row, int featureIndex) {
    if (!(outcomes.get(row) instanceof RowOutcome.Success(LookupResult result))) {
      return "INVALID";
    }
    Object value = result.values()[featureIndex];
    if (value == null) {
      return "NOT_FOUND";
    }
    if (result.isStale(query, query.getOutputs().get(featureIndex))) {
      return "OUTSIDE_MAX_AGE";
    }
    return isEmptyCollection(value) ? "NULL_VALUE" : "PRESENT";
  }

  private static boolean isEmptyCollection(@Nullable Object value) {
    return (value instanceof List<?> items && items.isEmpty())
        || (value instanceof Map<?, ?> entries && entries.isEmpty());
  }

  /** Writes the member {@code errors}, which Feast's format lacks, only if a row has failed. */
  private void writeErrors(JsonGenerator json) throws IOException {
    List<Map<String, @Nullable Object>> errors = new ArrayList<>();
    for (int row = 0; row < outcomes.size(); row++) {
      if (outcomes.get(row) instanceof RowOutcome.Rejection rejection) {
        errors.add(Json.createObject("row", row, "error", rejection.problem().toJson()));
      }
    }
    if (!errors.isEmpty()) {
      json.writeFieldName("errors");
      Json.write(json, errors);
    }
  }

  /**
   * Writes a value in Feast's types: a timestamp as epoch seconds, and a decimal always with a
   * decimal point, because clients parse a number without one as a long.
   */
  private static void writeValue(JsonGenerator json, @Nullable Object value) throws IOException {
    switch (value) {
      case Instant time -> json.writeNumber(time.getEpochSecond());
      case BigDecimal number ->
          json.writeNumber(number.setScale(Math.max(1, number.scale()), RoundingMode.UNNECESSARY));
      case List<?> items -> {
        json.writeStartArray();
        for (Object item : items) {
          writeValue(json, item);
        }
        json.writeEndArray();
      }
      case Map<?, ?> entries -> {
        json.writeStartObject();
        for (Map.Entry<?, ?> entry : entries.entrySet()) {
          json.writeFieldName(Values.format(requireNonNull(entry.getKey())));
          writeValue(json, entry.getValue());
        }
        json.writeEndObject();
      }
      case null, default -> Json.write(json, value);
    }
  }
}

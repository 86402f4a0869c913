package dev.tandem.serving.http;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.LookupResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes one query's results as JSON. Thread-safe. */
final class ResultWriter {
  /**
   * The serialized {@code as_of} and {@code stale} members for {@code aggregationResults}. They
   * seldom change between lookups, so the latest are cached.
   */
  private record SerializedFreshness(
      List<LookupResult.AggregationResult> aggregationResults,
      SerializedString asOf,
      SerializedString stale) {
    boolean matches(List<LookupResult.AggregationResult> others) {
      for (int i = 0; i < aggregationResults.size(); i++) {
        if (!Objects.equals(aggregationResults.get(i).asOf(), others.get(i).asOf())
            || aggregationResults.get(i).stale() != others.get(i).stale()) {
          return false;
        }
      }
      return true;
    }
  }

  private final FeatureQuery query;
  private final SerializedString[] names;

  /** Whether an output reads no aggregation, so that its as-of time is each row's own time. */
  private final boolean isAsOfRowTime;

  private volatile @Nullable SerializedFreshness cachedFreshness;

  ResultWriter(FeatureQuery query) {
    this.query = query;
    this.names =
        query.getOutputs().stream()
            .map(output -> new SerializedString(output.name()))
            .toArray(SerializedString[]::new);
    this.isAsOfRowTime =
        query.getOutputs().stream().map(query::getDependencies).anyMatch(Set::isEmpty);
  }

  void write(JsonGenerator json, LookupResult result, boolean explain) throws IOException {
    json.writeStartObject();
    json.writeStringField("at", result.at().toString());
    json.writeObjectFieldStart("values");
    for (int i = 0; i < names.length; i++) {
      json.writeFieldName(names[i]);
      Json.write(json, result.values()[i]);
    }
    json.writeEndObject();
    SerializedFreshness freshness = cachedFreshness;
    if (freshness == null || isAsOfRowTime || !freshness.matches(result.aggregationResults())) {
      freshness = serializeFreshness(result);
      cachedFreshness = freshness;
    }
    json.writeFieldName("as_of");
    json.writeRawValue(freshness.asOf());
    json.writeFieldName("stale");
    json.writeRawValue(freshness.stale());
    if (explain) {
      json.writeObjectFieldStart("explain");
      writeLayer(json, "batch", result, LookupResult.AggregationResult::batchValues);
      writeLayer(json, "speed", result, LookupResult.AggregationResult::realtimeValues);
      json.writeEndObject();
    }
    json.writeEndObject();
  }

  private SerializedFreshness serializeFreshness(LookupResult result) {
    Map<String, @Nullable String> asOfByFeature = new LinkedHashMap<>();
    Map<Long, String> formattedTimes = new HashMap<>();
    List<String> stale = new ArrayList<>();
    for (FeatureNode output : query.getOutputs()) {
      Long asOf = result.getAsOf(query, output);
      asOfByFeature.put(
          output.name(),
          asOf == null ? null : formattedTimes.computeIfAbsent(asOf, Micros::format));
      if (result.isStale(query, output)) {
        stale.add(output.name());
      }
    }
    return new SerializedFreshness(
        result.aggregationResults().stream()
            .map(aggregationResult ->
                new LookupResult.AggregationResult(
                    new Object[0], aggregationResult.asOf(), aggregationResult.stale(), null, null))
            .toList(),
        new SerializedString(Json.toText(asOfByFeature)),
        new SerializedString(Json.toText(stale)));
  }

  private void writeLayer(
      JsonGenerator json,
      String name,
      LookupResult result,
      Function<LookupResult.AggregationResult, @Nullable Object @Nullable []> layer)
      throws IOException {
    json.writeObjectFieldStart(name);
    for (FeatureNode output : query.getOutputs()) {
      FeatureQuery.Origin origin = query.findOrigin(output);
      @Nullable Object[] values =
          origin == null ? null : layer.apply(result.aggregationResults().get(origin.readIndex()));
      if (origin != null && values != null) {
        json.writeFieldName(output.name());
        Json.write(
            json,
            values[origin.featureIndex()] instanceof EvaluationError failure
                ? Map.of("error", failure.reason())
                : values[origin.featureIndex()]);
      }
    }
    json.writeEndObject();
  }
}

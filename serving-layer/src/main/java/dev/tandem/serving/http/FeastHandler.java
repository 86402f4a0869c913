package dev.tandem.serving.http;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.FeatureReference;
import dev.tandem.features.plan.Plan;
import dev.tandem.serving.LookupResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Parses one {@code POST /get-online-features}, the request format of Feast's feature server. */
final class FeastHandler {

  private static final RequestNames BODY_NAMES =
      new RequestNames(
          "The body",
          List.of(
              "features",
              "feature_service",
              "full_feature_names",
              "entities",
              Consistency.PARAMETER));
  private static final RequestNames QUERY_NAMES =
      new RequestNames("The query", List.of(Consistency.PARAMETER));

  /** The approximate size of a value's status and timestamp in the reply. */
  private static final int METADATA_BYTES_PER_VALUE = 56;

  private final LookupHandler lookupHandler;
  private final Plan plan;
  private final Map<String, List<@Nullable String>> entities = new LinkedHashMap<>();
  private List<String> references = List.of();
  private @Nullable String featureService;
  private boolean useFullNames;
  private Consistency consistency;

  private FeastHandler(LookupHandler lookupHandler, Consistency consistency) {
    this.consistency = consistency;
    this.lookupHandler = lookupHandler;
    this.plan = lookupHandler.getLayer().getPlan();
  }

  static LookupRequest parse(LookupHandler lookupHandler, byte[] body, Map<String, String> query) {
    FeastHandler handler =
        new FeastHandler(
            lookupHandler,
            Consistency.parse(QUERY_NAMES.requireKnownKeys(query).get(Consistency.PARAMETER)));
    try {
      handler.readBody(body);
    } catch (IOException e) {
      throw RequestBodies.createSyntaxException(e);
    }
    return handler.createLookupRequest();
  }

  /** Reads the body's members, and ignores unknown ones as Feast does. */
  private void readBody(byte[] body) throws IOException {
    boolean hasEntities = false;
    Map<String, String> memberNames = new HashMap<>();
    try (JsonParser parser = Json.FACTORY.createParser(body)) {
      RequestBodies.require(
          parser.nextToken() == JsonToken.START_OBJECT,
          "The body is a JSON object with 'entities', and 'features' or 'feature_service'.");
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        JsonToken token = parser.nextToken();
        switch (token == JsonToken.VALUE_NULL ? "" : BODY_NAMES.matchMember(name, memberNames)) {
          case Consistency.PARAMETER ->
              consistency = consistency.raiseTo(RequestBodies.readConsistency(parser));
          case "features" -> references = RequestBodies.readFeatureNames(parser);
          case "feature_service" -> {
            RequestBodies.require(token == JsonToken.VALUE_STRING, "'feature_service' is a name.");
            featureService = parser.getText();
          }
          case "full_feature_names" -> {
            RequestBodies.require(token.isBoolean(), "'full_feature_names' is true or false.");
            useFullNames = parser.getBooleanValue();
          }
          case "entities" -> {
            hasEntities = true;
            RequestBodies.require(
                token == JsonToken.START_OBJECT,
                "'entities' is an object with a list of values for each key.");
            for (String column = parser.nextFieldName();
                column != null;
                column = parser.nextFieldName()) {
              entities.put(column, readColumnValues(column, parser));
            }
          }
          default -> parser.skipChildren();
        }
      }
      RequestBodies.require(parser.nextToken() == null, "More follows the body's JSON object.");
    }
    RequestBodies.require(
        hasEntities,
        "The body has no 'entities'. Send {\"entities\": {\"key column\": [\"value\"]}}.");
  }

  private static List<@Nullable String> readColumnValues(String column, JsonParser parser)
      throws IOException {
    List<@Nullable String> values = new ArrayList<>();
    RequestBodies.require(
        parser.nextToken() == JsonToken.START_ARRAY,
        "entities." + column + " is a list, with one value for each row.");
    for (JsonToken token = parser.nextToken();
        token != JsonToken.END_ARRAY;
        token = parser.nextToken()) {
      RequestBodies.checkRowLimit(values.size());
      if (token.isStructStart()) {
        throw new HttpException(
            400, "entities." + column + " has a list or an object. Give plain values.");
      }
      values.add(token == JsonToken.VALUE_NULL ? null : parser.getText());
    }
    return values;
  }

  private LookupRequest createLookupRequest() {
    List<String> features = resolveFeatures();
    FeatureQuery featureQuery = lookupHandler.getPreparedQuery(features).featureQuery();
    List<String> requestedNames = List.copyOf(entities.keySet());
    List<String> declaredNames =
        lookupHandler.getPreparedQuery(features).entityNames().matchAll(requestedNames);
    List<FeatureNode.RequestColumn> requestColumns = featureQuery.getRequestColumns();
    if (entities.values().stream().map(List::size).distinct().count() > 1) {
      throw new HttpException(
          400, "The lists in 'entities' differ in length. Give each one value for each row.");
    }
    requestColumns.stream()
        .skip(1)
        .filter(column -> !declaredNames.contains(column.name()))
        .findFirst()
        .ifPresent(column -> {
          throw new HttpException(
              400,
              "These features need '"
                  + column.name()
                  + "' in 'entities'. Add it, with one value for each row.");
        });
    List<String> columnNames = new ArrayList<>();
    List<Integer> keyIndexes =
        declaredNames.stream()
            .flatMap(name ->
                IntStream.range(0, requestColumns.size())
                    .filter(columnIndex ->
                        requestColumns.get(columnIndex).isKey()
                            && requestColumns.get(columnIndex).name().equals(name))
                    .limit(1)
                    .boxed())
            .toList();
    List<String> entityNames =
        requestColumns.stream()
            .map(column ->
                declaredNames.contains(column.name())
                    ? requestedNames.get(declaredNames.indexOf(column.name()))
                    : column.name())
            .toList();
    keyIndexes.forEach(columnIndex -> columnNames.add(entityNames.get(columnIndex)));
    featureQuery
        .getOutputs()
        .forEach(output ->
            columnNames.add(
                useFullNames
                    ? plan.viewByFeature().get(output.name()) + "__" + output.name()
                    : output.name()));
    int rowCount = entities.values().stream().findFirst().map(List::size).orElse(1);
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (int rowIndex = 0; rowIndex < rowCount; rowIndex++) {
      rows.add(parseRow(requestColumns, entityNames, rowIndex));
    }
    return new LookupRequest(
        featureQuery,
        consistency,
        () ->
            ReplyLimit.serialize(
                new FeastResponseWriter(
                        featureQuery,
                        columnNames,
                        keyIndexes,
                        rows,
                        evaluateRows(featureQuery, rows))
                    ::write));
  }

  /** The reply is columnar, so all results are in memory before its first byte is written. */
  private List<RowOutcome> evaluateRows(FeatureQuery featureQuery, List<@Nullable Object[]> rows) {
    List<RowOutcome> outcomes = new ArrayList<>();
    long byteCount = 0;
    for (int index = 0; index < rows.size(); index++) {
      outcomes.add(lookupHandler.evaluateRow(featureQuery, rows, index, false));
      if (outcomes.getLast() instanceof RowOutcome.Success(LookupResult result)) {
        byteCount +=
            ReplyLimit.estimateRowBytes(result.values())
                + (long) result.values().length * METADATA_BYTES_PER_VALUE;
        ReplyLimit.checkSize(byteCount);
      }
    }
    return outcomes;
  }

  private List<String> resolveFeatures() {
    if (featureService != null && !featureService.isEmpty()) {
      List<String> serviceFeatures = plan.services().get(featureService);
      if (serviceFeatures == null) {
        throw new HttpException(
            404,
            "There is no feature service '"
                + featureService
                + "'. "
                + NameSuggestions.suggest(featureService, plan.services().keySet()));
      }
      return serviceFeatures;
    }
    RequestBodies.require(
        !references.isEmpty(),
        "The body names no features. Give 'features', each as view:feature, or a"
            + " 'feature_service'.");
    return references.stream().map(this::resolveReference).toList();
  }

  /**
   * Returns the feature name in {@code reference}, which must have the form {@code view:feature}.
   */
  private String resolveReference(String reference) {
    FeatureReference parsed = FeatureReference.parse(reference);
    String feature = parsed.feature();
    if (!parsed.isQualified() || !parsed.existsIn(plan.viewByFeature())) {
      String view = plan.viewByFeature().get(feature);
      String qualifiedName =
          view == null ? reference : new FeatureReference(view, feature).toString();
      List<String> knownReferences =
          plan.viewByFeature().entrySet().stream()
              .map(entry -> new FeatureReference(entry.getValue(), entry.getKey()).toString())
              .toList();
      throw new HttpException(
          parsed.isQualified() ? 404 : 400,
          "'"
              + reference
              + "' is not a feature, written as view:feature. "
              + NameSuggestions.suggest(qualifiedName, knownReferences));
    }
    return feature;
  }

  private @Nullable Object[] parseRow(
      List<FeatureNode.RequestColumn> requestColumns, List<String> entityNames, int rowIndex) {
    @Nullable Object[] row = new @Nullable Object[requestColumns.size()];
    for (int columnIndex = 0; columnIndex < row.length; columnIndex++) {
      List<@Nullable String> values = entities.get(entityNames.get(columnIndex));
      String text = values == null ? null : values.get(rowIndex);
      row[columnIndex] =
          text == null
              ? null
              : lookupHandler.parseValue(requestColumns.get(columnIndex).field(), text);
    }
    return row;
  }
}

package dev.tandem.serving.http;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.serving.LookupResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Parses {@code POST /v1/features}, and writes its reply with one result or error for each row. */
final class PostLookupHandler {
  private static final List<String> BODY_KEYS =
      List.of("features", "rows", "explain", Consistency.PARAMETER);
  private static final RequestNames BODY_NAMES = new RequestNames("The body", BODY_KEYS);
  private static final RequestNames POST_OPTIONS =
      new RequestNames("The query", List.of("explain", Consistency.PARAMETER));

  private PostLookupHandler() {}

  static LookupRequest parse(
      LookupHandler lookupHandler, byte[] body, Map<String, String> rawParameters) {
    Map<String, String> parameters = POST_OPTIONS.requireKnownKeys(rawParameters);
    List<String> features = lookupHandler.getLayer().getPlan().defaultFeatures();
    boolean explain = UriDecoder.parseFlag("explain", parameters.get("explain"));
    Consistency consistency = Consistency.parse(parameters.get(Consistency.PARAMETER));
    Map<String, String> memberNames = new HashMap<>();
    List<@Nullable Object[]> rows = null;
    try {
      // The features determine how rows are parsed, and may follow the rows in the body.
      try (JsonParser parser = openObject(body)) {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          JsonToken token = parser.nextToken();
          switch (BODY_NAMES.matchMember(name, memberNames)) {
            case "features" ->
                features =
                    token == JsonToken.VALUE_NULL
                        ? features
                        : RequestBodies.readFeatureNames(parser);
            case "explain" -> {
              RequestBodies.require(token.isBoolean(), "'explain' is true or false.");
              explain = parser.getBooleanValue();
            }
            case Consistency.PARAMETER ->
                consistency = consistency.raiseTo(RequestBodies.readConsistency(parser));
            case "rows" -> parser.skipChildren();
            default ->
                throw new HttpException(
                    400,
                    "'"
                        + name
                        + "' is not a part of a lookup. "
                        + NameSuggestions.suggest(name, BODY_KEYS));
          }
        }
        RequestBodies.require(parser.nextToken() == null, "More follows the body's JSON object.");
      }
      try (JsonParser parser = openObject(body)) {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          parser.nextToken();
          rows =
              name.equals(memberNames.get("rows"))
                  ? readRows(parser, lookupHandler.getPreparedQuery(features))
                  : rows;
          parser.skipChildren();
        }
      }
    } catch (IOException e) {
      throw RequestBodies.createSyntaxException(e);
    }
    if (rows == null) {
      throw new HttpException(
          400, "The body has no 'rows'. Send {\"rows\": [{\"key column\": \"value\"}]}.");
    }
    return createLookupRequest(
        lookupHandler, lookupHandler.getPreparedQuery(features), consistency, rows, explain);
  }

  private static LookupRequest createLookupRequest(
      LookupHandler lookupHandler,
      LookupHandler.PreparedQuery prepared,
      Consistency consistency,
      List<@Nullable Object[]> rows,
      boolean explain) {
    Json.Content content =
        json -> {
          json.writeStartObject();
          json.writeArrayFieldStart("rows");
          for (int index = 0; index < rows.size(); index++) {
            switch (lookupHandler.evaluateRow(prepared.featureQuery(), rows, index, explain)) {
              case RowOutcome.Success(LookupResult result) ->
                  prepared.writer().write(json, result, explain);
              case RowOutcome.Rejection rejection ->
                  Json.write(
                      json,
                      Json.createObject(
                          "at", rows.get(index)[0], "error", rejection.problem().toJson()));
            }
          }
          json.writeEndArray();
          json.writeEndObject();
        };
    return new LookupRequest(
        prepared.featureQuery(), consistency, () -> ReplyLimit.serialize(content));
  }

  private static List<@Nullable Object[]> readRows(
      JsonParser parser, LookupHandler.PreparedQuery prepared) throws IOException {
    RequestBodies.require(
        parser.currentToken() == JsonToken.START_ARRAY, "'rows' is a list of objects.");
    List<FeatureNode.RequestColumn> requestColumns = prepared.featureQuery().getRequestColumns();
    List<@Nullable Object[]> rows = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      RequestBodies.checkRowLimit(rows.size());
      BitSet presentColumns = new BitSet();
      try {
        @Nullable Object[] row = prepared.reader().read(parser, presentColumns);
        for (int i = presentColumns.nextClearBit(0);
            i < row.length;
            i = presentColumns.nextClearBit(i + 1)) {
          if (requestColumns.get(i).isKey()) {
            throw new InvalidValueException(
                "it has no '"
                    + requestColumns.get(i).name()
                    + "'. Give that key, null if there is none, or name only the 'features' that do"
                    + " not need it");
          }
        }
        rows.add(row);
      } catch (InvalidValueException e) {
        throw new HttpException(400, "rows[" + rows.size() + "]: " + e.getReason() + ".");
      }
    }
    return rows;
  }

  private static JsonParser openObject(byte[] body) throws IOException {
    JsonParser parser = Json.FACTORY.createParser(body);
    RequestBodies.require(
        parser.nextToken() == JsonToken.START_OBJECT, "The body is a JSON object with 'rows'.");
    return parser;
  }
}

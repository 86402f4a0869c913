package dev.tandem.serving.http;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.FieldReader;
import dev.tandem.formats.record.NameMatcher;
import dev.tandem.serving.LookupResult;
import dev.tandem.serving.ServingLayer;
import dev.tandem.serving.ServingMetrics;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses {@code GET /v1/features/VIEW/KEY}, and evaluates the rows of every kind of lookup request
 * through {@link ServingLayer#lookUp}. It caches the prepared queries of one deployment.
 * Thread-safe.
 */
final class LookupHandler {
  /** Small enough that prefetched pages are still cached when their rows are evaluated. */
  private static final int PREFETCH_ROW_COUNT = 256;

  private static final int MAX_KEY_CHARACTERS = 4_096;
  private static final List<String> GET_OPTIONS =
      List.of("features", "explain", Consistency.PARAMETER);
  private static final NameMatcher FEATURES_OPTION = new NameMatcher(List.of("features"));

  /** In a query string the + of an offset arrives as a space. */
  private static final Pattern OFFSET_WITHOUT_PLUS =
      Pattern.compile("(:\\d\\d(?:\\.\\d+)?) (\\d\\d:?\\d\\d)$");

  /** A query with the readers and writer for its requests. */
  record PreparedQuery(
      FeatureQuery featureQuery,
      FieldReader reader,
      ResultWriter writer,
      RequestNames queryNames,
      RequestNames entityNames) {}

  /** A feature view's key columns, and those of its features that need no other key. */
  private record FeatureViewDefaults(List<Field> key, PreparedQuery features) {}

  private final ServingLayer layer;
  private final ServingMetrics metrics;
  private final Plan plan;
  private final LoadingCache<List<String>, PreparedQuery> preparedQueries;
  private final Map<String, FeatureViewDefaults> defaultsByView = new HashMap<>();
  private final Set<String> requestColumns;

  LookupHandler(ServingLayer layer, ServingMetrics metrics) {
    this.metrics = metrics;
    this.layer = layer;
    this.plan = layer.getPlan();
    this.preparedQueries =
        Caffeine.newBuilder()
            .maximumSize(1_000)
            .build(names -> prepareQuery(layer.getPlan(), names));
    this.requestColumns =
        Set.copyOf(getColumnNames(new FeatureQuery(plan, List.copyOf(plan.features().keySet()))));
    for (FeatureView view : plan.views()) {
      List<String> key = view.getKeyFields().stream().map(Field::name).toList();
      List<String> defaultFeatures =
          requireNonNull(plan.featuresByView().get(view.name())).stream()
              .filter(name ->
                  new FeatureQuery(plan, List.of(name))
                      .getRequestColumns().stream()
                          .allMatch(column -> !column.isKey() || key.contains(column.name())))
              .toList();
      defaultsByView.put(
          view.name(),
          new FeatureViewDefaults(view.getKeyFields(), prepareQuery(plan, defaultFeatures)));
    }
  }

  ServingLayer getLayer() {
    return layer;
  }

  /**
   * Parses a GET lookup.
   *
   * @param path the feature view's name, followed by the parts of its key
   * @param rawParameters the options, the time, the inputs and any other keys
   */
  LookupRequest parseGet(List<String> path, Map<String, String> rawParameters) {
    String view = path.getFirst();
    FeatureViewDefaults defaults = defaultsByView.get(view);
    if (defaults == null) {
      throw new HttpException(
          404,
          "There is no view '"
              + view
              + "'. "
              + NameSuggestions.suggest(view, defaultsByView.keySet()));
    }
    List<Field> key = defaults.key();
    if (path.size() - 1 != key.size()) {
      String form =
          key.stream().map(field -> "/{" + field.name() + "}").collect(Collectors.joining());
      throw new HttpException(
          400,
          "The key of "
              + view
              + " has "
              + key.size()
              + (key.size() == 1 ? " part, and " : " parts, and ")
              + (path.size() - 1)
              + " were given. Ask for /v1/features/"
              + view
              + form
              + ", with a slash inside a part as %2F.");
    }
    String features = findFeaturesOption(rawParameters);
    PreparedQuery requested =
        features == null
            ? defaults.features()
            : preparedQueries.get(List.of(features.split(",", -1)));
    FeatureQuery featureQuery = requested.featureQuery();
    Map<String, String> parameters =
        new HashMap<>(requested.queryNames().requireKnownKeys(rawParameters));
    parameters.remove("features");
    boolean explain = UriDecoder.parseFlag("explain", parameters.remove("explain"));
    Consistency consistency =
        Consistency.parse(
            parameters.containsKey(Consistency.PARAMETER)
                    && !readsFromQuery(featureQuery, key, Consistency.PARAMETER)
                ? parameters.remove(Consistency.PARAMETER)
                : null);
    parameters.computeIfPresent(
        "at",
        (_, at) ->
            at.indexOf(' ') < 0 ? at : OFFSET_WITHOUT_PLUS.matcher(at).replaceFirst("$1+$2"));
    for (int i = 0; i < key.size(); i++) {
      parameters.put(key.get(i).name(), path.get(i + 1));
    }
    @Nullable Object[] row = new @Nullable Object[featureQuery.getRequestColumns().size()];
    for (int i = 0; i < row.length; i++) {
      FeatureNode.RequestColumn column = featureQuery.getRequestColumns().get(i);
      String text = parameters.get(column.name());
      if (text == null && column.isKey()) {
        throw new HttpException(
            400, "These features need the key '" + column.name() + "'. Add it as a parameter.");
      }
      row[i] = text == null ? null : parseValue(column.field(), text);
    }
    return new LookupRequest(
        featureQuery,
        consistency,
        () -> {
          layer.prefetch(featureQuery, Collections.singletonList(row));
          return ReplyLimit.serialize(
              json -> requested.writer().write(json, lookUp(featureQuery, row, explain), explain));
        });
  }

  /** Returns the value of the option that determines which other parameters exist, or null. */
  private @Nullable String findFeaturesOption(Map<String, String> parameters) {
    String exact = parameters.get("features");
    if (exact == null) {
      for (Map.Entry<String, String> parameter : parameters.entrySet()) {
        if (!requestColumns.contains(parameter.getKey())
            && !FEATURES_OPTION.findCandidates(parameter.getKey()).isEmpty()) {
          return parameter.getValue();
        }
      }
    }
    return exact;
  }

  /**
   * Returns whether {@code name} is an input or key of {@code featureQuery} that the path lacks.
   */
  private static boolean readsFromQuery(
      FeatureQuery featureQuery, List<Field> pathKey, String name) {
    return getColumnNames(featureQuery).contains(name)
        && pathKey.stream().noneMatch(field -> field.name().equals(name));
  }

  /**
   * Looks up the row at {@code index}, and sets its time to now if it has none. Call it for each
   * index in order, because it prefetches the pages of the rows that follow.
   *
   * @throws TandemException if the failure is the server's, and not the row's
   */
  RowOutcome evaluateRow(
      FeatureQuery featureQuery, List<@Nullable Object[]> rows, int index, boolean explain) {
    if (index % PREFETCH_ROW_COUNT == 0) {
      layer.prefetch(
          featureQuery, rows.subList(index, Math.min(rows.size(), index + PREFETCH_ROW_COUNT)));
    }
    @Nullable Object[] row = rows.get(index);
    try {
      return new RowOutcome.Success(lookUp(featureQuery, row, explain));
    } catch (TandemException e) {
      ProblemDocument problem = ProblemDocument.from(e);
      if (problem.status() >= 500) {
        throw e;
      }
      row[0] = row[0] == null ? Micros.toInstant(Micros.now()) : row[0];
      return new RowOutcome.Rejection(problem);
    }
  }

  /** Looks up one row, and fails with status 422 if any value is an evaluation error. */
  private LookupResult lookUp(FeatureQuery featureQuery, @Nullable Object[] row, boolean explain) {
    for (int i = 0; i < row.length; i++) {
      if (row[i] instanceof String text
          && text.length() > MAX_KEY_CHARACTERS
          && featureQuery.getRequestColumns().get(i).isKey()) {
        throw new HttpException(
            400,
            "The key '"
                + featureQuery.getRequestColumns().get(i).name()
                + "' has more than "
                + MAX_KEY_CHARACTERS
                + " characters. Key the view by a shorter column.");
      }
    }
    metrics.countLookup();
    LookupResult result = layer.lookUp(featureQuery, row, explain);
    try {
      featureQuery.requireValues(row, result.values());
    } catch (TandemException e) {
      throw new HttpException(
          422, e.getMessage() + " Leave it out of 'features' to get the others.");
    }
    ReplyLimit.checkSize(ReplyLimit.estimateRowBytes(result.values()));
    return result;
  }

  /**
   * Returns the cached query for {@code features}.
   *
   * @throws dev.tandem.features.error.UsageException if a feature does not exist
   */
  PreparedQuery getPreparedQuery(List<String> features) {
    return preparedQueries.get(features);
  }

  @Nullable Object parseValue(Field field, String text) {
    try {
      return field.parse(text, plan.zone());
    } catch (InvalidValueException e) {
      throw new HttpException(400, field.name() + ": " + e.getReason() + ".");
    }
  }

  private static PreparedQuery prepareQuery(Plan plan, List<String> names) {
    FeatureQuery featureQuery = new FeatureQuery(plan, names);
    return new PreparedQuery(
        featureQuery,
        new FieldReader(
            featureQuery.getRequestColumns().stream()
                .map(FeatureNode.RequestColumn::field)
                .toList(),
            plan.zone()),
        new ResultWriter(featureQuery),
        new RequestNames(
            "The query",
            Stream.concat(GET_OPTIONS.stream(), getColumnNames(featureQuery).stream()).toList()),
        new RequestNames("'entities'", getColumnNames(featureQuery)));
  }

  /** Returns the names of a row's time, keys and inputs. */
  private static List<String> getColumnNames(FeatureQuery featureQuery) {
    return featureQuery.getRequestColumns().stream().map(FeatureNode::name).toList();
  }
}

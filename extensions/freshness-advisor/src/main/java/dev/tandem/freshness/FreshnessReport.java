package dev.tandem.freshness;

import dev.tandem.features.codec.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The measurements and recommendations of a {@link FreshnessAdvisor}.
 *
 * @param rowCount the number of rows on which the distances were measured
 * @param hiddenEvents the number of events that arrived after a row whose lookback covers them
 * @param tolerance the largest acceptable mean error, in standard deviations of the feature
 * @param model null if the request had no label
 */
public record FreshnessReport(
    long rowCount,
    long hiddenEvents,
    double tolerance,
    List<FeatureResult> features,
    @Nullable ModelResult model) {
  /** The refresh intervals that are simulated, in hours. */
  public static final List<Integer> INTERVAL_HOURS = List.of(1, 2, 3, 6, 12, 24);

  /**
   * The results for one live feature. Each list has one element for each of {@link
   * #INTERVAL_HOURS}.
   *
   * @param standardDeviation the standard deviation of the live values; null unless they are
   *     numeric
   * @param meanErrors the mean absolute error, or the mismatch ratio of a non-numeric feature
   * @param normalizedErrors the mean error in standard deviations
   * @param normalizedErrorsIfLate the same, if each batch run takes ten minutes
   * @param recommendedRefresh a value for {@code refresh} in the definition, or {@code live}
   */
  public record FeatureResult(
      String name,
      @Nullable Double standardDeviation,
      List<Double> meanErrors,
      List<Double> normalizedErrors,
      List<Double> normalizedErrorsIfLate,
      String recommendedRefresh) {}

  /** How a model's features are computed. The lowercase names are keys in the JSON output. */
  public enum Scenario {
    NO_FEATURES,
    ALL_NIGHTLY,
    ALL_LIVE,
    RECOMMENDED,
    TRAINED_LIVE_SERVED_NIGHTLY;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The results of the models, which are trained on the earlier rows and tested on the later ones.
   *
   * @param columns the input columns that every model used
   * @param errors the mean absolute error in each scenario
   * @param featureImportances the permutation importance: how much the error of the live model
   *     grows when a feature is shuffled, in descending order
   */
  public record ModelResult(
      String label,
      List<String> columns,
      int trainingRowCount,
      int testRowCount,
      Map<Scenario, Double> errors,
      Map<String, Double> featureImportances) {}

  /** Returns this report as the object that {@code tandem freshness --json} prints. */
  public Map<String, @Nullable Object> toJson() {
    Map<String, Object> byName = new LinkedHashMap<>();
    features.forEach(feature ->
        byName.put(
            feature.name(),
            Json.createObject(
                "off_by",
                mapByInterval(feature.meanErrors()),
                "of_spread",
                mapByInterval(feature.normalizedErrors()),
                "of_spread_if_late",
                mapByInterval(feature.normalizedErrorsIfLate()),
                "spread",
                feature.standardDeviation(),
                "recommend",
                feature.recommendedRefresh())));
    return Json.createObject(
        "rows",
        rowCount,
        "events_hidden_by_arrival",
        hiddenEvents,
        "tolerance",
        tolerance,
        "runs_a_day",
        mapByInterval(INTERVAL_HOURS.stream().map(hours -> 24 / hours).toList()),
        "features",
        byName,
        "model",
        model == null
            ? null
            : Json.createObject(
                "label",
                model.label(),
                "columns",
                model.columns(),
                "trained_on",
                model.trainingRowCount(),
                "tested_on",
                model.testRowCount(),
                "errors",
                model.errors(),
                "leans_on",
                model.featureImportances()));
  }

  private static Map<String, Object> mapByInterval(List<? extends Number> values) {
    Map<String, Object> byInterval = new LinkedHashMap<>();
    IntStream.range(0, INTERVAL_HOURS.size())
        .forEach(i -> byInterval.put(INTERVAL_HOURS.get(i) + "h", values.get(i)));
    return byInterval;
  }
}

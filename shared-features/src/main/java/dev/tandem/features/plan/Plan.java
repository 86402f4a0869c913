package dev.tandem.features.plan;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.features.window.TimeGrid;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A compiled definition. Immutable and thread-safe; no component is null.
 *
 * @param text the definition's YAML, from which another process can compile an equal plan
 * @param features every feature by name, in dependency order
 * @param featuresByView the feature names of each feature view, without those of its roles
 * @param viewByFeature the feature view's name for each feature, including those of roles
 * @param defaultFeatures the features that a request gets if it names none
 * @param services the feature names of each feature service
 */
public record Plan(
    String text,
    String name,
    ZoneId zone,
    List<Source> sources,
    List<FeatureView> views,
    List<Aggregation> aggregations,
    Map<String, FeatureNode> features,
    Map<String, List<String>> featuresByView,
    Map<String, String> viewByFeature,
    List<String> defaultFeatures,
    List<Alert> alerts,
    Map<String, List<String>> services) {

  /** Returns a copy of this plan with {@code newAlerts} as its alerts. */
  public Plan withAlerts(List<Alert> newAlerts) {
    return new Plan(
        text,
        name,
        zone,
        sources,
        views,
        aggregations,
        features,
        featuresByView,
        viewByFeature,
        defaultFeatures,
        newAlerts,
        services);
  }

  /**
   * Returns a hash of all source and aggregation fingerprints. State stored under another hash is
   * never used.
   */
  public String computeFingerprint() {
    return Fingerprint.hashPlan(this);
  }

  /**
   * Returns the earliest lookup time that a batch view as of {@code asOf} supports, in
   * microseconds.
   */
  public long getEarliestLookupTime(long asOf) {
    return asOf - Micros.HOUR - alerts.stream().mapToLong(Alert::getLookback).max().orElse(0);
  }

  /**
   * Returns the source with the requested name.
   *
   * @throws UsageException if there is none
   */
  public Source getSource(String sourceName) {
    return sources.stream()
        .filter(source -> source.name().equals(sourceName))
        .findFirst()
        .orElseThrow(() ->
            new UsageException(
                "There is no source '"
                    + sourceName
                    + "'. "
                    + NameSuggestions.suggest(
                        sourceName, sources.stream().map(Source::name).toList())));
  }

  /**
   * Parses an ISO 8601 time to microseconds since the epoch. Without an offset it is in the
   * project's zone.
   *
   * @param option the name of the option, for the error message
   * @throws UsageException if {@code text} is not such a time
   */
  public long parseTime(String option, String text) {
    try {
      return Micros.of(new TimestampFormat.Iso().parse(text, zone));
    } catch (InvalidValueException _) {
      throw new UsageException(
          option + " takes a time such as 2027-01-05T10:00:00Z or 2027-01-05, not '" + text + "'.");
    }
  }

  /** Returns the aggregations that read {@code source}, in plan order. */
  public List<Aggregation> getAggregations(Source source) {
    return aggregations.stream()
        .filter(aggregation -> aggregation.getView().source().name().equals(source.name()))
        .toList();
  }

  /** Returns the aggregation that the storage key {@code key} belongs to. */
  public Aggregation getAggregationForKey(byte[] key) {
    return aggregations.get(new ByteReader(key).readInt());
  }

  /**
   * Returns the grids on which a batch run is due: those of the refresh policies, or local
   * midnights if there is none.
   */
  public List<TimeGrid> getBatchSchedule() {
    List<TimeGrid> grids =
        aggregations.stream()
            .map(Aggregation::getRefreshPolicy)
            .filter(Objects::nonNull)
            .map(RefreshPolicy::step)
            .distinct()
            .toList();
    return grids.isEmpty() ? List.of(TimeGrid.parse("1d", zone)) : grids;
  }
}

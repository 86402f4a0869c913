package dev.tandem.storage.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The results of one batch run. Times are in microseconds.
 *
 * @param number the run's sequence number
 * @param batchViewVersion the version of the batch view that it published; 0 if the quality gate
 *     blocked it
 * @param features the statistics of each feature over a sample of the keys
 */
@StoredDocument(StoredFormat.RUN_REPORT)
public record RunReport(
    @JsonProperty("number") long number,
    @JsonProperty("startedAt") long startedAt,
    @JsonProperty("finishedAt") long finishedAt,
    @JsonProperty("view") long batchViewVersion,
    @JsonProperty("sources") Map<String, SourceReport> sources,
    @JsonProperty("features") Map<String, FeatureStatistics> features) {
  /** The outcome of a check. */
  public enum CheckStatus {
    @JsonProperty("PASSED")
    PASSED,
    @JsonProperty("WARNED")
    WARNED,
    @JsonProperty("BLOCKED")
    BLOCKED,
    /** It would have blocked the run, and the operator overrode it. */
    @JsonProperty("ACCEPTED")
    ACCEPTED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The result of one check, as display text.
   *
   * @param check the name of the check
   * @param measure the quantity that it measures
   * @param allowed the condition that {@code value} must meet
   */
  public record CheckResult(
      @JsonProperty("check") String check,
      @JsonProperty("measure") String measure,
      @JsonProperty("value") String value,
      @JsonProperty("allowed") String allowed,
      @JsonProperty("verdict") CheckStatus status) {
    /** Returns the result as one sentence. */
    public String describe() {
      return check + ": " + measure + " is " + value + ", and must be " + allowed;
    }

    /** Returns this result, with BLOCKED changed to ACCEPTED. */
    public CheckResult asAccepted() {
      return status == CheckStatus.BLOCKED
          ? new CheckResult(check, measure, value, allowed, CheckStatus.ACCEPTED)
          : this;
    }
  }

  /**
   * The statistics of one source's new records.
   *
   * @param columns the distributions that drift checks compare, by expression
   */
  public record SourceReport(
      @JsonProperty("records") long recordCount,
      @JsonProperty("quarantined") long quarantinedCount,
      @JsonProperty("findings") List<CheckResult> checkResults,
      @JsonProperty("columns") Map<String, Distribution> columns) {}

  /**
   * The distribution of a feature's values.
   *
   * @param drift the population stability index against earlier runs; null if either side has too
   *     few values
   */
  public record FeatureStatistics(
      @JsonProperty("values") Distribution values, @JsonProperty("drift") @Nullable Double drift) {}

  /** Returns whether the quality gate blocked the run, so that it published nothing. */
  public boolean isBlocked() {
    return batchViewVersion == 0;
  }

  /**
   * Describes the check results with the status {@code status}, each prefixed with its source's
   * name.
   */
  public List<String> describeChecks(CheckStatus status) {
    return sources.entrySet().stream()
        .flatMap(source ->
            source.getValue().checkResults().stream()
                .filter(result -> result.status() == status)
                .map(result -> source.getKey() + ", " + result.describe()))
        .toList();
  }

  /**
   * Returns the report as a JSON object for the CLI and the HTTP API, with quantiles instead of
   * buckets.
   */
  public Map<String, @Nullable Object> toJsonObject() {
    Map<String, Object> bySource = new LinkedHashMap<>();
    sources.forEach((name, sourceReport) ->
        bySource.put(
            name,
            Json.createObject(
                "records",
                sourceReport.recordCount(),
                "quarantined",
                sourceReport.quarantinedCount(),
                "checks",
                sourceReport.checkResults().stream()
                    .map(result ->
                        Json.createObject(
                            "check",
                            result.check(),
                            "measure",
                            result.measure(),
                            "value",
                            result.value(),
                            "allowed",
                            result.allowed(),
                            "verdict",
                            result.status()))
                    .toList())));
    Map<String, Object> byFeature = new LinkedHashMap<>();
    features.forEach((name, statistics) ->
        byFeature.put(
            name,
            Json.createObject(
                "keys",
                statistics.values().getCount(),
                "nulls",
                statistics.values().nullCount(),
                "p10",
                statistics.values().getQuantile(0.1),
                "p50",
                statistics.values().getQuantile(0.5),
                "p90",
                statistics.values().getQuantile(0.9),
                "drift",
                statistics.drift())));
    return Json.createObject(
        "run",
        number,
        "started_at",
        Micros.toInstant(startedAt),
        "seconds",
        (double) Math.round((double) (finishedAt - startedAt) / 100_000) / 10,
        "view",
        isBlocked() ? null : batchViewVersion,
        "sources",
        bySource,
        "features",
        byFeature);
  }
}

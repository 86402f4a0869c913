package dev.tandem.freshness;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.features.window.TimeGrid;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures how much each live feature would differ from its live value if a periodic batch run
 * refreshed it instead, and recommends the longest refresh interval within a tolerance. Not
 * thread-safe.
 */
public final class FreshnessAdvisor {
  /**
   * The assumed duration of a batch run, in microseconds. Without it, rows on the hour would make
   * an hourly refresh look as fresh as a stream.
   */
  private static final long RUN_DURATION = 10 * Micros.MINUTE;

  /**
   * The parameters of an analysis.
   *
   * @param features the features to analyze; empty for all default features that are live or depend
   *     on a live one
   * @param from in epoch microseconds; earlier rows are not measured, and only train the model
   * @param tolerance the largest acceptable mean error, in standard deviations of the feature
   * @param label the column to predict; null for no model
   * @param columns the input columns that the model may use; empty for all that are suitable
   */
  public record Request(
      TrainingRows.FromFiles rows,
      List<String> features,
      OptionalLong from,
      double tolerance,
      @Nullable String label,
      List<String> columns) {}

  private final Project project;
  private final Request request;
  private final FeatureQuery query;
  private final List<SampledRow> rows;
  private final List<SampledRow> measuredRows;
  private final @Nullable ModelEvaluator modelEvaluator;

  /**
   * Reads, validates and samples the rows, which needs no Kafka, and starts Spark in the
   * background.
   *
   * @throws dev.tandem.features.error.TandemException if a row is invalid, no feature is live, or
   *     the rows do not suit the request
   */
  public FreshnessAdvisor(SparkRuntime runtime, Project project, Request request) {
    this.project = project;
    this.request = request;
    this.query = buildQuery(project.plan(), request.features());
    runtime.start();
    RowSampler sampler = new RowSampler(query, request.rows().time(), project.plan().zone());
    this.rows = sampler.readSample(runtime, project, request.rows());
    if (sampler.getRowCount() > rows.size()) {
      runtime.reportProgress(
          String.format(
              Locale.ROOT,
              "Using a sample of %,d of the %,d rows",
              rows.size(),
              sampler.getRowCount()));
    }
    this.measuredRows =
        rows.stream().filter(row -> row.at() >= request.from().orElse(Long.MIN_VALUE)).toList();
    if (measuredRows.isEmpty()) {
      throw new UsageException(
          "No row is as late as --from. The last is at "
              + Micros.format(rows.getLast().at())
              + ".");
    }
    this.modelEvaluator =
        request.label() == null ? null : new ModelEvaluator(query, rows, request, request.label());
  }

  /**
   * Computes the features under each refresh interval, and fits models if the request has a label.
   *
   * @param kafka also reads the records that are not yet archived; null to read only the lake
   * @throws dev.tandem.features.error.TandemException if no event is in any row's windows
   */
  public FreshnessReport computeReport(SparkRuntime runtime, @Nullable KafkaClientFactory kafka) {
    List<RefreshPolicy> onTimePolicies = createPolicies(0);
    List<RefreshPolicy> latePolicies = createPolicies(RUN_DURATION);
    RefreshSimulation simulation =
        new RefreshSimulation(project.plan(), query, modelEvaluator == null ? measuredRows : rows);
    long hiddenEvents =
        simulation.computeValues(
            runtime,
            project,
            kafka,
            Stream.concat(onTimePolicies.stream(), latePolicies.stream()).toList());
    FeatureValues live = collectValues(simulation, null);
    List<FeatureValues> onTimeValues =
        onTimePolicies.stream().map(policy -> collectValues(simulation, policy)).toList();
    List<FeatureValues> lateValues =
        latePolicies.stream().map(policy -> collectValues(simulation, policy)).toList();
    List<FreshnessReport.FeatureResult> features = new ArrayList<>();
    Map<String, RefreshPolicy> recommended = new HashMap<>();
    for (FeatureNode.Aggregated feature : simulation.getLiveFeatures()) {
      int index = simulation.getFeatureIndex(feature);
      List<@Nullable Object> values = live.getColumn(index);
      List<ValueDistance> distances =
          onTimeValues.stream()
              .map(batch -> ValueDistance.computeDistance(values, batch.getColumn(index)))
              .toList();
      List<Double> lateErrors =
          lateValues.stream()
              .map(batch ->
                  ValueDistance.computeDistance(values, batch.getColumn(index)).normalizedMean())
              .toList();
      int acceptableCount =
          (int) lateErrors.stream().takeWhile(error -> error <= request.tolerance()).count();
      if (acceptableCount > 0) {
        recommended.put(feature.name(), onTimePolicies.get(acceptableCount - 1));
      }
      double deviation = ValueDistance.computeStandardDeviation(values);
      features.add(
          new FreshnessReport.FeatureResult(
              feature.name(),
              Double.isNaN(deviation) ? null : deviation,
              distances.stream().map(ValueDistance::mean).toList(),
              distances.stream().map(ValueDistance::normalizedMean).toList(),
              lateErrors,
              acceptableCount == 0
                  ? "live"
                  : formatInterval(FreshnessReport.INTERVAL_HOURS.get(acceptableCount - 1))));
    }
    return new FreshnessReport(
        measuredRows.size(),
        hiddenEvents,
        request.tolerance(),
        features,
        modelEvaluator == null
            ? null
            : modelEvaluator.evaluateScenarios(
                runtime, simulation, onTimePolicies.getLast(), recommended));
  }

  /** The feature values of each measured row under one refresh policy. */
  private record FeatureValues(List<@Nullable Object[]> rows) {
    List<@Nullable Object> getColumn(int index) {
      return rows.stream().<@Nullable Object>map(row -> row[index]).toList();
    }
  }

  private FeatureValues collectValues(
      RefreshSimulation simulation, @Nullable RefreshPolicy policy) {
    return new FeatureValues(
        measuredRows.stream()
            .<@Nullable Object[]>map(row -> simulation.getAggregatedValues(row, policy))
            .toList());
  }

  private List<RefreshPolicy> createPolicies(long delay) {
    return FreshnessReport.INTERVAL_HOURS.stream()
        .map(hours ->
            new RefreshPolicy(TimeGrid.parse(formatInterval(hours), project.plan().zone()), delay))
        .toList();
  }

  /** Formats 24 hours as {@code 1d}, which aligns a nightly run with local midnight. */
  private static String formatInterval(int hours) {
    return hours == 24 ? "1d" : hours + "h";
  }

  private static FeatureQuery buildQuery(Plan plan, List<String> requestedNames) {
    FeatureQuery candidates =
        new FeatureQuery(plan, requestedNames.isEmpty() ? plan.defaultFeatures() : requestedNames);
    List<String> live =
        candidates.getOutputs().stream()
            .filter(output ->
                candidates.getDependencies(output).stream()
                    .anyMatch(readIndex ->
                        candidates.getReads().get(readIndex).aggregation().getRefreshPolicy()
                            == null))
            .map(FeatureNode::name)
            .toList();
    if (live.isEmpty()) {
      throw new UsageException(
          "None of these features is live, so there is nothing to compare. Remove 'refresh' from"
              + " the features to analyze.");
    }
    return requestedNames.isEmpty() ? new FeatureQuery(plan, live) : candidates;
  }
}

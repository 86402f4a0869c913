package dev.tandem.freshness;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the feature values that each row would have under several refresh policies, with one
 * training-set job.
 */
final class RefreshSimulation {
  private final FeatureQuery query;
  private final List<SampledRow> rows;
  private final List<FeatureNode.Aggregated> aggregatedFeatures;
  private final FeatureQuery aggregatedQuery;

  /** The index in {@code results} of each distinct lookup, by its encoded time and keys. */
  private final Map<ByteArrayKey, Integer> resultIndexes = new HashMap<>();

  private final List<@Nullable Object[]> results = new ArrayList<>();

  RefreshSimulation(Plan plan, FeatureQuery query, List<SampledRow> rows) {
    this.query = query;
    this.rows = rows;
    this.aggregatedFeatures =
        plan.features().values().stream()
            .filter(node -> query.findOrigin(node) != null)
            .map(FeatureNode.Aggregated.class::cast)
            .toList();
    this.aggregatedQuery =
        new FeatureQuery(plan, aggregatedFeatures.stream().map(FeatureNode::name).toList());
  }

  /** Returns the live aggregated features that the query requests or depends on. */
  List<FeatureNode.Aggregated> getLiveFeatures() {
    return aggregatedFeatures.stream()
        .filter(node -> node.aggregation().getRefreshPolicy() == null)
        .toList();
  }

  /**
   * Computes the values for all {@code policies}. A refreshed value equals the live value at its
   * refresh time, so each row is also looked up at those times.
   *
   * @return the number of events that arrived after a lookup whose lookback covers them
   */
  long computeValues(
      SparkRuntime runtime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      List<RefreshPolicy> policies) {
    List<@Nullable Object[]> distinctLookups = new ArrayList<>();
    for (SampledRow row : rows) {
      LongStream.concat(
              LongStream.of(row.at()),
              policies.stream().mapToLong(policy -> policy.getSnapshotTime(row.at())))
          .distinct()
          .forEach(time -> {
            @Nullable Object[] lookup = createLookup(row, time);
            if (resultIndexes.putIfAbsent(
                    new ByteArrayKey(
                        ValueCodec.writeRow(aggregatedQuery.getRequestTypes(), lookup)),
                    distinctLookups.size())
                == null) {
              distinctLookups.add(lookup);
            }
          });
    }
    try (TrainingSetJob job =
        new TrainingSetJob(
            runtime,
            project,
            new TrainingSetJob.Request(
                new TrainingRows.Typed(distinctLookups),
                aggregatedFeatures.stream().map(FeatureNode::name).toList(),
                null,
                false))) {
      TrainingSetJob.Result outcome = job.computeValues(kafka, results::add);
      if (outcome.eventCount() == 0) {
        throw new TandemException(
            ErrorCode.INVALID_DATA,
            "No event lies in any row's windows, so there is nothing to measure. Check the rows'"
                + " times against the events'.");
      }
      return outcome.hiddenEvents();
    }
  }

  /**
   * Returns the value of {@code feature} in {@code row} under {@code policy}, or its live value if
   * {@code policy} is null.
   */
  @Nullable Object getValue(
      SampledRow row, FeatureNode.Aggregated feature, @Nullable RefreshPolicy policy) {
    return getAggregatedValues(
        row, feature.aggregation().getRefreshPolicy() == null ? policy : null)[
        getFeatureIndex(feature)];
  }

  /**
   * Returns the query's outputs for {@code row}, with each live feature under the policy that
   * {@code policies} returns for it. Derived features are computed from those values.
   */
  @Nullable Object[] computeOutputs(
      SampledRow row, Function<FeatureNode.Aggregated, @Nullable RefreshPolicy> policies) {
    List<@Nullable Object[]> valuesByRead = new ArrayList<>();
    query
        .getReads()
        .forEach(read ->
            valuesByRead.add(
                new @Nullable Object[read.aggregation().getSchema().features().size()]));
    for (FeatureNode.Aggregated feature : aggregatedFeatures) {
      FeatureQuery.Origin origin = requireNonNull(query.findOrigin(feature));
      valuesByRead.get(origin.readIndex())[origin.featureIndex()] =
          getValue(row, feature, policies.apply(feature));
    }
    return query.evaluateOutputs(row.requestValues(), valuesByRead);
  }

  /**
   * Returns the values of all aggregated features in {@code row}, indexed by {@link
   * #getFeatureIndex}.
   */
  @Nullable Object[] getAggregatedValues(SampledRow row, @Nullable RefreshPolicy policy) {
    return results.get(
        requireNonNull(
            resultIndexes.get(
                new ByteArrayKey(
                    ValueCodec.writeRow(
                        aggregatedQuery.getRequestTypes(),
                        createLookup(
                            row, policy == null ? row.at() : policy.getSnapshotTime(row.at())))))));
  }

  int getFeatureIndex(FeatureNode.Aggregated feature) {
    return aggregatedFeatures.indexOf(feature);
  }

  private @Nullable Object[] createLookup(SampledRow row, long time) {
    @Nullable Object[] lookup = new @Nullable Object[aggregatedQuery.getRequestColumns().size()];
    lookup[0] = Micros.toInstant(time);
    for (int slot = 1; slot < lookup.length; slot++) {
      lookup[slot] =
          row.requestValues()[
              query.getRequestColumns().indexOf(aggregatedQuery.getRequestColumns().get(slot))];
    }
    return lookup;
  }
}

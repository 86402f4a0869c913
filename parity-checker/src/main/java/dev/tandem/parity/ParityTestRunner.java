package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.LookupResult;
import dev.tandem.serving.ServingLayer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs the paths of one test case on an empty cluster, and collects their values. */
final class ParityTestRunner {
  private final SparkRuntime spark;
  private final EmbeddedCluster cluster;
  private final ParityTestCase testCase;
  private final FeatureQuery query;
  private final PathComparison comparison;

  ParityTestRunner(SparkRuntime spark, EmbeddedCluster cluster, ParityTestCase testCase) {
    this.spark = spark;
    this.cluster = cluster;
    this.testCase = testCase;
    this.query = ParityTestCase.createQuery(cluster.getProject().plan());
    this.comparison = new PathComparison(cluster.getProject().plan(), query, testCase);
  }

  PathComparison run() {
    int lastPart = testCase.getLastPart();
    if (isEnabled(ExecutionPath.SPEED)) {
      // Start the speed-only server early, so that it catches up during the batch runs.
      cluster.startSpeedOnlyPath();
    }
    for (int part = 0; part <= lastPart; part++) {
      cluster.waitForRetention();
      cluster.sendRecords(testCase.getPayloads(part, part));
      if (part > 0) {
        lookUpRows(
            ExecutionPath.MERGED,
            cluster.getMergedServer(),
            part,
            testCase.asOfTimes().get(part - 1));
      }
      if (isEnabled(ExecutionPath.BATCH) || isEnabled(ExecutionPath.MERGED)) {
        cluster.runBatch(spark, testCase.asOfTimes().get(part), false);
      }
    }
    if (isEnabled(ExecutionPath.SPEED)) {
      lookUpRows(ExecutionPath.SPEED, cluster.getSpeedOnlyServer(), lastPart, Micros.MIN);
    }
    lookUpRows(
        ExecutionPath.BATCH, cluster.getMergedServer(), lastPart, testCase.asOfTimes().getLast());
    collectTrainingValues(ExecutionPath.TRAINING);
    collectTrainingValues(ExecutionPath.TRAINING_BY_ARRIVAL);
    if (isEnabled(ExecutionPath.MERGED) && lastPart > 0) {
      lookUpAtRetentionBoundary();
    }
    if (isEnabled(ExecutionPath.BATCH_AT_ONCE)) {
      cluster.runBatch(spark, testCase.asOfTimes().getLast(), true);
      lookUpRows(
          ExecutionPath.BATCH_AT_ONCE,
          cluster.getMergedServer(),
          lastPart,
          testCase.asOfTimes().getLast());
    }
    return comparison;
  }

  /**
   * Checks that the speed layer deleted nothing that the previous batch view needs. A server on the
   * latest batch view cannot show that, so this sends duplicates and then rolls back. If the speed
   * topic is trimmed too far, the server refuses the restored view. If ids are pruned too early,
   * duplicates of the last part count twice.
   */
  private void lookUpAtRetentionBoundary() {
    int lastPart = testCase.getLastPart();
    cluster.waitForRetention();
    cluster.sendRecords(
        ParityTestCase.groupBySource(
            new DuplicateSchedule(cluster.getProject().plan())
                .createDuplicates(testCase.records(), lastPart + 1).stream()));
    cluster.rollBack();
    lookUpRows(
        ExecutionPath.MERGED,
        cluster.getMergedServer(),
        lastPart,
        testCase.asOfTimes().get(lastPart - 1));
  }

  private boolean isEnabled(ExecutionPath path) {
    return testCase.paths().contains(path);
  }

  /**
   * Looks up every row that the batch view at {@code asOf} can answer. A refreshed feature is
   * compared only if the batch view has all events and its value is not stale.
   */
  private void lookUpRows(ExecutionPath path, ServingLayer server, int part, long asOf) {
    boolean hasAllEvents = path == ExecutionPath.BATCH || path == ExecutionPath.BATCH_AT_ONCE;
    for (int row = 0; isEnabled(path) && row < testCase.rows().size(); row++) {
      @Nullable Object[] requestRow = testCase.rows().get(row);
      if (Micros.of((Instant) requireNonNull(requestRow[0]))
          < cluster.getProject().plan().getEarliestLookupTime(asOf)) {
        continue;
      }
      LookupResult result = server.lookUp(query, requestRow, false);
      for (int output = 0; output < result.values().length; output++) {
        if (query.getDependencies(query.getOutputs().get(output)).stream()
            .allMatch(readIndex ->
                query.getReads().get(readIndex).aggregation().getRefreshPolicy() == null
                    || (hasAllEvents && !result.aggregationResults().get(readIndex).stale()))) {
          comparison.addValue(
              path,
              new PathComparison.Cell(part, row, output, true),
              PathComparison.formatValue(result.values()[output]));
        }
      }
    }
  }

  private void collectTrainingValues(ExecutionPath path) {
    if (!isEnabled(path)) {
      return;
    }
    boolean includesLateEvents = path == ExecutionPath.TRAINING;
    List<Integer> rows =
        IntStream.range(0, testCase.rows().size())
            .filter(row -> !comparison.exceedsLimit(row, includesLateEvents))
            .boxed()
            .toList();
    List<String> lines =
        cluster.buildTrainingSet(
            spark, rows.stream().map(testCase.rows()::get).toList(), includesLateEvents);
    for (int i = 0; i < rows.size(); i++) {
      Map<String, String> values =
          i < lines.size() ? Json.parseFields(lines.get(i).getBytes(UTF_8)) : Map.of();
      for (int output = 0; output < query.getOutputs().size(); output++) {
        comparison.addValue(
            path,
            new PathComparison.Cell(
                testCase.getLastPart(), rows.get(i), output, includesLateEvents),
            values.getOrDefault(query.getOutputs().get(output).name(), "missing"));
      }
    }
  }
}

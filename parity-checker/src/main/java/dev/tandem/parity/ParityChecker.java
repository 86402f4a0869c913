package dev.tandem.parity;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.Project;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends the same records through every {@link ExecutionPath}, and compares the values with those of
 * the naive model. Each run has its own {@link EmbeddedCluster}, so the project's lake and topics
 * are not changed. Not thread-safe.
 */
public final class ParityChecker {
  /**
   * The parameters of a check.
   *
   * @param cutoffCount how many batch runs split the records; there is one more part than this
   * @param seed selects the keys and times to compare
   * @param timeout how long to search for the fewest records that show a divergence
   */
  public record Options(int cutoffCount, long seed, Duration timeout) {}

  private final SparkRuntime spark;
  private final Plan plan;
  private final Supplier<EmbeddedCluster> clusterFactory;

  ParityChecker(SparkRuntime spark, Plan plan, Supplier<EmbeddedCluster> clusterFactory) {
    this.spark = spark;
    this.plan = plan;
    this.clusterFactory = clusterFactory;
  }

  /** Returns a checker of the plan of {@code project}, which runs in its scratch directory. */
  public static ParityChecker of(SparkRuntime spark, Project project) {
    return new ParityChecker(
        spark,
        project.plan(),
        () -> new EmbeddedCluster(project.plan(), project.createScratchDirectory()));
  }

  /**
   * Compares all paths on {@code input}, and minimizes the first divergence. It blocks until all
   * runs end. A divergence is part of the report, and is not an exception.
   *
   * @throws dev.tandem.features.error.TandemException if {@code input} has no valid event, or a
   *     layer fails or times out
   */
  public ParityReport checkSample(RecordSample input, Options options) {
    RecordSample sample = SharedTopics.mergeSamples(plan, input);
    ParityTestCase testCase =
        ParityTestCase.of(plan, sample, options.cutoffCount(), options.seed());
    spark.reportProgress(
        String.format(
            Locale.ROOT, "Sending %,d records through the layers", testCase.records().size()));
    PathComparison comparison = runTestCase(testCase);
    List<PathComparison.Cell> differing = comparison.findDifferingCells();
    ParityReport.MinimizedCase minimizedCase = null;
    if (!differing.isEmpty()) {
      spark.reportProgress("The paths differ. Searching for the fewest records that show it");
      TestCaseMinimizer.MinimizedTestCase minimized =
          new TestCaseMinimizer(
                  plan,
                  this::runTestCase,
                  testCase,
                  comparison,
                  differing.getFirst(),
                  options.timeout())
              .minimize();
      minimizedCase =
          new ParityReport.MinimizedCase(
              minimized.divergence(),
              Reproducer.of(plan, minimized.testCase()),
              minimized.minimal());
    }
    AlertCheck alerts = new AlertCheck();
    if (!AlertCheck.listComparableAlerts(plan).isEmpty()) {
      spark.reportProgress("Comparing live alerts with a replay");
      try (EmbeddedCluster cluster = clusterFactory.get()) {
        spark.runWithoutProgress(() -> {
          alerts.run(spark, cluster, sample, options.seed());
          return alerts;
        });
      }
    }
    return createReport(testCase, sample.excludedCount(), comparison, alerts, minimizedCase);
  }

  /**
   * Runs the test case of an earlier divergence again.
   *
   * @throws dev.tandem.features.error.UsageException if it was saved with another definition
   */
  public ParityReport runReproducer(Reproducer reproducer) {
    ParityTestCase testCase = reproducer.toTestCase(plan);
    return createReport(testCase, 0, runTestCase(testCase), new AlertCheck(), null);
  }

  private PathComparison runTestCase(ParityTestCase testCase) {
    try (EmbeddedCluster cluster = clusterFactory.get()) {
      return spark.runWithoutProgress(() -> new ParityTestRunner(spark, cluster, testCase).run());
    }
  }

  private static ParityReport createReport(
      ParityTestCase testCase,
      long excludedCount,
      PathComparison comparison,
      AlertCheck alerts,
      ParityReport.@Nullable MinimizedCase minimizedCase) {
    List<ParityReport.Divergence> divergences =
        Stream.concat(
                comparison.findDifferingCells().stream().map(comparison::describeDivergence),
                alerts.divergences.stream())
            .limit(ParityReport.MAX_DIVERGENCES)
            .toList();
    return new ParityReport(
        testCase.records().size(),
        excludedCount,
        testCase.rows().size(),
        Stream.concat(comparison.summarizeResults().stream(), alerts.results.stream()).toList(),
        divergences,
        minimizedCase);
  }
}

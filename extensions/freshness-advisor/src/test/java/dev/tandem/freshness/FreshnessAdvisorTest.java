package dev.tandem.freshness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FreshnessAdvisorTest {
  private static final String EVENTS =
      """
      k,x,ts
      a,1,2025-02-28T12:00:00Z
      a,5,2025-03-01T00:30:00Z
      a,5,2025-03-01T01:30:00Z
      a,5,2025-03-01T02:30:00Z
      a,5,2025-03-01T03:30:00Z
      """;

  private static final String ROWS =
      """
      k,at
      a,2025-03-01T00:45:00Z
      a,2025-03-01T02:05:00Z
      a,2025-03-01T02:45:00Z
      a,2025-03-01T03:45:00Z
      """;

  /**
   * The count in the four rows, and its mean distance from the live count:
   *
   * <pre>
   * refresh      on time          10 minutes late
   * live         2 3 4 5
   * 1h           1 3 3 4  0.75    1 2 3 4  1.0
   * 2h           1 3 3 3  1.0     1 1 3 3  1.5
   * 3h           1 1 1 4  1.75    1 1 1 4  1.75
   * 6h or more   1 1 1 1  2.5     1 1 1 1  2.5
   * </pre>
   */
  @Test
  void recommendsTheLongestIntervalWhoseLateRunIsWithinTheTolerance(@TempDir Path directory)
      throws IOException {
    Project project = AdvisorFixture.createProject(directory);
    Path events = Files.writeString(directory.resolve("events.csv"), EVENTS);
    TrainingRows.FromFiles rows = AdvisorFixture.writeRows(directory, ROWS);
    FreshnessAdvisor.Request request =
        new FreshnessAdvisor.Request(rows, List.of(), OptionalLong.empty(), 1.0, null, List.of());
    FreshnessReport report;
    try (SparkRuntime runtime = SparkRuntime.createLocal(project, _ -> {})) {
      var _ =
          FileImporter.run(
              runtime,
              project,
              Map.of("s", List.of(events)),
              new FileImporter.Options(Long.MAX_VALUE, false));
      report = new FreshnessAdvisor(runtime, project, request).computeReport(runtime, null);
    }

    assertThat(report.rowCount()).isEqualTo(4);
    assertThat(report.hiddenEvents()).isZero();
    assertThat(report.model()).isNull();
    assertThat(report.features())
        .extracting(FreshnessReport.FeatureResult::name)
        .containsExactly("n", "smallest");

    FreshnessReport.FeatureResult count = report.features().getFirst();
    double deviation = Math.sqrt(1.25);
    assertThat(count.standardDeviation()).isEqualTo(deviation);
    assertThat(count.meanErrors()).containsExactly(0.75, 1.0, 1.75, 2.5, 2.5, 2.5);
    assertThat(multiplyAll(count.normalizedErrors(), deviation))
        .containsExactly(new double[] {0.75, 1.0, 1.75, 2.5, 2.5, 2.5}, within(1e-12));
    assertThat(multiplyAll(count.normalizedErrorsIfLate(), deviation))
        .containsExactly(new double[] {1.0, 1.5, 1.75, 2.5, 2.5, 2.5}, within(1e-12));
    // A 2h refresh is within the tolerance on time (0.89), but not when it is late (1.34).
    assertThat(count.recommendedRefresh()).isEqualTo("1h");

    FreshnessReport.FeatureResult minimum = report.features().getLast();
    assertThat(minimum.meanErrors()).hasSize(6).containsOnly(0.0);
    assertThat(minimum.recommendedRefresh()).isEqualTo("1d");
  }

  private static double[] multiplyAll(List<Double> values, double factor) {
    return values.stream().mapToDouble(value -> value * factor).toArray();
  }
}

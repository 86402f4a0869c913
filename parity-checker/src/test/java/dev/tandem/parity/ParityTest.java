package dev.tandem.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParityTest {
  private static SparkRuntime spark;
  @TempDir Path directory;

  @BeforeAll
  static void startSpark(@TempDir Path state) {
    spark =
        SparkRuntime.createLocal(
            Project.createLocal(RandomScenario.generate(0, 1).plan(), state), _ -> {});
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void theRealLayersAgreeWithTheModelOnRandomDefinitions(long seed) {
    RandomScenario scenario = RandomScenario.generate(seed, 1_500);

    ParityReport report =
        checkParity(
            scenario.plan(), RecordSample.of(scenario.plan(), scenario.getRecordsBySource()), seed);

    assertThat(report.divergences()).as(scenario.plan().text()).isEmpty();
    assertThat(report.countValuesByPath())
        .containsOnlyKeys(
            "speed", "merged", "batch", "batch at once", "training", "training by arrival")
        .allSatisfy((_, values) -> assertThat(values).isGreaterThan(500));
    assertThat(report.excludedCount()).isPositive();
  }

  @Test
  void theLayersAgreeOnEventsGeneratedFromTheDefinition() {
    Plan plan = RandomScenario.generate(3, 1).plan();

    ParityReport report = checkParity(plan, RecordSample.generate(plan, 1_000, 3), 3);

    assertThat(report.divergences()).as(plan.text()).isEmpty();
    assertThat(report.recordCount()).isGreaterThan(900);
  }

  @Test
  void anEmptySampleIsAnError() {
    Plan plan = RandomScenario.generate(0, 1).plan();

    assertThatThrownBy(() -> checkParity(plan, RecordSample.of(plan, Map.of()), 1))
        .hasMessageContaining("no events");
  }

  private ParityReport checkParity(Plan plan, RecordSample sample, long seed) {
    return ParityChecker.of(spark, Project.createLocal(plan, directory))
        .checkSample(sample, new ParityChecker.Options(2, seed, Duration.ZERO));
  }
}

package dev.tandem.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BatchSchedulerTest {
  private static final long SECOND = Micros.SECOND;
  private static final long MINUTE = Micros.MINUTE;
  private static final long HOUR = Micros.HOUR;
  private static final long DAY = Micros.DAY;

  @TempDir Path directory;

  @Test
  void withOnlyLiveFeaturesTheFirstRunIsDueFiveSecondsAfterMidnight() {
    Project project = createProject("");

    assertThat(BatchScheduler.isDue(project, HOUR, 23 * HOUR)).isFalse();
    assertThat(BatchScheduler.isDue(project, HOUR, DAY + 5 * SECOND - 1)).isFalse();
    assertThat(BatchScheduler.isDue(project, HOUR, DAY + 5 * SECOND)).isTrue();
  }

  @Test
  void withARefreshedFeatureTheFirstRunIsDueAtOnce() {
    assertThat(BatchScheduler.isDue(createProject(", refresh: 1d"), MINUTE, MINUTE)).isTrue();
  }

  @Test
  void laterRunsFollowTheShortestRefresh() {
    Project project = createProject(", refresh: 1h");
    publishBatchView(project, 2 * HOUR + MINUTE, 2 * HOUR + MINUTE);

    assertThat(BatchScheduler.isDue(project, 0, 2 * HOUR + 59 * MINUTE)).isFalse();
    assertThat(BatchScheduler.isDue(project, 0, 3 * HOUR + MINUTE)).isTrue();
  }

  @Test
  void anAsOfTimeInThePastMakesTheNextRunDueAtOnce() {
    Project project = createProject(", refresh: 1h");
    publishBatchView(project, HOUR + MINUTE, 5 * HOUR + MINUTE);

    assertThat(BatchScheduler.isDue(project, 0, 5 * HOUR + 2 * MINUTE)).isTrue();
  }

  @Test
  void anAsOfTimeInTheFutureDoesNotPostponeTheNextRun() {
    Project project = createProject(", refresh: 1h");
    publishBatchView(project, 2 * HOUR, MINUTE);

    assertThat(BatchScheduler.isDue(project, 0, 59 * MINUTE)).isFalse();
    assertThat(BatchScheduler.isDue(project, 0, 61 * MINUTE)).isTrue();
  }

  /** Returns a project with a live feature, and one that has {@code extraOptions}. */
  private Project createProject(String extraOptions) {
    String definition =
        """
        name: t
        sources: {s: {time: ts, columns: {ts: timestamp}}}
        views:
          v:
            source: s
            key: []
            features:
              recent: {agg: count(*), window: sliding 5m}
              total: {agg: count(*), window: lifetime%s}
        """
            .formatted(extraOptions);
    return Project.createLocal(DefinitionCompiler.compile(definition), directory);
  }

  private static void publishBatchView(Project project, long asOf, long startedAt) {
    project
        .lake()
        .getCatalog()
        .publish(
            new Manifest(
                1,
                0,
                new Manifest.Deployment("", "", 0, 0),
                asOf,
                asOf - HOUR,
                startedAt,
                Map.of(),
                LogPosition.START,
                List.of(),
                List.of(),
                new Manifest.FileGroup("", "view", List.of(), List.of()),
                null));
  }
}

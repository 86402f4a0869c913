package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.BatchRun;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.cli.CommandResult;
import dev.tandem.cli.TestProject;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cases of BatchRefusalsTest that need a running server. */
class BatchRefusalsIT {
  private static final String DEFINITION =
      """
      name: t
      sources: {s: {time: ts, columns: {k: string, ts: timestamp}}}
      views:
        v:
          source: s
          key: [k]
          features: {n: {agg: count(*), window: lifetime}}
          derived: {twice: n * 2}
          alerts: {busy: {when: n > 1, every: 1h}}
      """;

  @TempDir Path directory;

  @Test
  void aRemovalFromWhatAServerServesBeforeTheFirstViewIsRefused() throws IOException {
    TestProject.create(directory, DEFINITION);
    try (ChildProcess _ = ChildProcess.startUp(directory)) {
      new TestProject(directory).editDefinition("twice: n * 2", "thrice: n * 3");

      assertThat(CommandResult.runSuccessfully(directory, "plan")).contains("feature twice of v");
      assertThat(CommandResult.run(directory, "batch").err()).contains("feature twice of v");
      assertThat(openProject().lake().getCatalog().getLatestVersion()).isZero();
    }
  }

  @Test
  void statusReportsAFutureViewAndTheScheduleReplacesIt() throws IOException {
    TestProject.create(directory, DEFINITION);
    Project project = openProject();
    try (SparkRuntime sparkRuntime = SparkRuntime.createLocal(project, _ -> {})) {
      BatchRun.run(
          sparkRuntime,
          project,
          null,
          new BatchRun.Options(Micros.now() + Micros.DAY, false, false));
    }
    assertThat(CommandResult.run(directory, "status").out()).contains("in the future");

    try (ChildProcess _ =
        ChildProcess.startTandem(directory, Map.of(), "up", "--port", "0")
            .awaitOutput(ChildProcess.READY_MESSAGE)) {
      assertThat(CommandResult.runSuccessfully(directory, "get", "v", "a", "--json"))
          .contains("\"n\":0");
    }
  }

  private Project openProject() {
    return new TestProject(directory).openWorkspace().openProject();
  }
}

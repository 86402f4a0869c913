package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.alert.AlertReplayJob;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every Spark job must run although the user has configured Kryo. */
class SerializerTest {
  private static final Map<String, String> KRYO =
      Map.of(
          "serializer",
          "org.apache.spark.serializer.KryoSerializer",
          "kryo.registrationRequired",
          "true");
  private static final String DEFINITION =
      BatchFixture.DEFINITION
          + """
            alerted:
              source: s
              key: [k]
              features: {uses: {agg: count(*), window: sliding 1d}}
              alerts: {busy: {when: uses > 1, every: 1h}}
          """;

  @TempDir Path directory;

  @Test
  void everyJobRunsWhenTheSettingsSelectKryo() throws IOException {
    runJobs(KRYO);
  }

  /** {@code spark-submit} passes its options and spark-defaults.conf as system properties. */
  @Test
  void everyJobRunsWhenSparkSubmitSelectsKryo() throws IOException {
    KRYO.forEach((name, value) -> System.setProperty("spark." + name, value));
    try {
      runJobs(Map.of());
    } finally {
      KRYO.keySet().forEach(name -> System.clearProperty("spark." + name));
    }
  }

  private void runJobs(Map<String, String> settings) throws IOException {
    Project project =
        Project.createLocal(DefinitionCompiler.compile(DEFINITION), directory.resolve("state"));
    try (SparkRuntime sparkRuntime = new SparkRuntime(project, settings, _ -> {})) {
      BatchFixture fixture = new BatchFixture(sparkRuntime, project, directory);
      fixture.importFiles(
          fixture.writeFile(
              "events.csv",
              """
              id,k,x,ts
              1,a,3,2025-01-01T10:00:00Z
              2,a,5,2025-01-01T11:30:00Z
              3,b,7,2025-01-01T11:30:00Z
              4,b,-1,2025-01-01T11:30:00Z
              """));
      fixture.runBatch(null, "2025-01-02");
      assertThat(fixture.readServedValues("a", "2025-01-02")).containsExactly(2L, 8L);

      Path rows = fixture.writeFile("rows.csv", "k,at\na,2025-01-02\n");
      assertThat(Files.readString(fixture.buildTrainingSet(rows, "out.jsonl")))
          .contains("\"total\":8");

      List<AlertEvent> transitions = new ArrayList<>();
      AlertReplayJob.run(
          sparkRuntime,
          project,
          null,
          OptionalLong.of(BatchFixture.parseTime("2025-01-02")),
          transitions::add);
      assertThat(transitions)
          .extracting(AlertEvent::at)
          .containsExactly(BatchFixture.parseTime("2025-01-01T12:00:00Z"));

      BatchRun.eraseEntity(
          sparkRuntime,
          project,
          null,
          Map.of("k", "b"),
          new BatchRun.Options(0, false, false),
          _ -> false);
      assertThat(fixture.readRawTable().count()).isEqualTo(2);
    }
  }
}

package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.value.Micros;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The definition changes and as-of times that {@code tandem batch} refuses. */
class BatchRefusalsTest {
  private static final String DEFINITION =
      """
      name: t
      sources:
        s: {time: ts, columns: {k: string, x: long, ts: timestamp}}
        spare: {time: ts, columns: {ts: timestamp}}
      views:
        v:
          source: s
          key: [k]
          roles: {payee: [payee]}
          features:
            n: {agg: count(*), window: lifetime}
            total: {agg: sum(x), window: lifetime}
            daily: {agg: count(*), window: lifetime, refresh: 1d}
          derived: {twice: n * 2}
          alerts: {busy: {when: n > 1, every: 1h}}
        everyone: {source: s, key: [], features: {all_n: {agg: count(*), window: lifetime}}}
      feature_services: {model: [n, payee_n]}
      """;

  /** Has one batch view of {@link #DEFINITION}, and no test publishes another. */
  @TempDir static Path publishedProject;

  @TempDir Path directory;

  @BeforeAll
  static void publishDefinition() throws IOException {
    writeDefinition(publishedProject, DEFINITION);
    CommandResult.runSuccessfully(publishedProject, "batch");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          .*total:.*           |                  | feature total of v
          .*total:.*           |                  | feature payee_total of v
          .*daily:.*           |                  | feature daily of v
          .*twice:.*           |                  | feature twice of v
          total:               | renamed:         | feature total of v
          .*roles:.*(?s)(.*), payee_n | $1        | feature payee_n of v
          .*twice:.*(?s)(.*key: \\[\\],) | $1 derived: {twice: 2 * all_n}, | feature twice of v
          .*everyone:.*        |                  | everyone
          .*alerts:.*          |                  | alert busy
          feature_services:.*  |                  | feature service model
          ', payee_n'          |                  | feature payee_n of feature service model
          .*spare:.*           |                  | source spare
          """)
  void planShowsARemovalAndBatchRefusesIt(String pattern, String replacement, String expected)
      throws IOException {
    writeDefinition(
        publishedProject, DEFINITION.replaceFirst(pattern, replacement == null ? "" : replacement));

    assertThat(CommandResult.runSuccessfully(publishedProject, "plan").replaceAll(" +", " "))
        .contains("remove " + expected);
    CommandResult batch = CommandResult.run(publishedProject, "batch");
    assertThat(batch.status()).isEqualTo(2);
    assertThat(batch.err()).contains(expected, "tandem apply", "--in-service");
    assertThat(getLatestManifest(publishedProject).version()).isEqualTo(1);
  }

  @Test
  void batchPublishesAnAdditionAndApplyARemoval() throws IOException {
    writeDefinition(directory, DEFINITION);
    CommandResult.runSuccessfully(directory, "batch");
    writeDefinition(directory, DEFINITION.replace("twice: n * 2", "twice: n * 2, thrice: n * 3"));
    CommandResult.runSuccessfully(directory, "batch");
    writeDefinition(directory, DEFINITION);

    assertThat(CommandResult.run(directory, "batch").status()).isEqualTo(2);
    CommandResult.runSuccessfully(directory, "batch", "--in-service");
    assertThat(getLatestManifest(directory).deployment().definition()).contains("thrice");
    assertThat(CommandResult.runSuccessfully(directory, "apply", "--json"))
        .contains("\"removed\":[{\"kind\":\"feature\",\"name\":\"thrice\",\"of\":\"v\"}");
    assertThat(getLatestManifest(directory).deployment().definition()).isEqualTo(DEFINITION);
  }

  @Test
  void anAsOfTimeTwoHoursAheadIsRefused() throws IOException {
    writeDefinition(directory, DEFINITION);

    CommandResult batch =
        CommandResult.run(directory, "batch", "--as-of", Instant.now().plus(Duration.ofHours(2)));

    assertThat(batch.status()).isEqualTo(2);
    assertThat(batch.err()).contains("--as-of", "in the future");
    assertThat(openProject(directory).lake().getCatalog().getLatestVersion()).isZero();
  }

  @Test
  void anAsOfTimeLessThanAnHourAheadMeansNow() throws IOException {
    writeDefinition(directory, DEFINITION);
    long start = Micros.now();

    CommandResult batch =
        CommandResult.run(
            directory, "batch", "--as-of", Instant.now().plus(Duration.ofMinutes(50)));

    assertThat(batch.status()).isZero();
    assertThat(getLatestManifest(directory).asOf()).isBetween(start, Micros.now());
    assertThat(batch.err()).contains("in the future");
  }

  private static void writeDefinition(Path project, String text) throws IOException {
    Files.writeString(project.resolve("tandem.yaml"), text);
  }

  private static Project openProject(Path project) {
    return new Workspace(project, "test", Map.of()).openProject();
  }

  private static Manifest getLatestManifest(Path project) {
    return openProject(project).lake().getCatalog().findLatest().orElseThrow();
  }
}

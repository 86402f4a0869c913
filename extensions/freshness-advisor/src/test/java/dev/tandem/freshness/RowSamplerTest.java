package dev.tandem.freshness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowSamplerTest {
  @TempDir Path directory;

  private Project project;
  private RowSampler sampler;

  @BeforeEach
  void createSampler() {
    project = AdvisorFixture.createProject(directory);
    sampler =
        new RowSampler(
            new FeatureQuery(project.plan(), List.of("n")),
            FeatureNode.RequestColumn.AT.field(),
            project.plan().zone());
  }

  @Test
  void returnsEveryRowOfASmallFileInTimeOrder() throws IOException {
    List<SampledRow> rows =
        readRows("k,at,label\nb,1970-01-01T00:00:02Z,1\na,1970-01-01T00:00:01Z,0\n");
    assertThat(rows).extracting(SampledRow::at).containsExactly(1_000_000L, 2_000_000L);
    assertThat(rows.getFirst().requestValues()).containsExactly(Instant.ofEpochSecond(1), "a");
    assertThat(rows.getFirst().cells())
        .isEqualTo(Map.of("k", "a", "at", "1970-01-01T00:00:01Z", "label", "0"));
  }

  @Test
  void usesTheEventTimeOfRowsThatHaveNoTimeColumn() throws IOException {
    assertThat(readRows("k,ts\na,1970-01-01T00:00:03Z\n"))
        .extracting(SampledRow::at)
        .containsExactly(3_000_000L);
  }

  @Test
  void samplesALargeFileUniformly() throws IOException {
    int rowCount = 2 * RowSampler.MAX_SAMPLE_SIZE;
    List<SampledRow> rows =
        readRows(
            IntStream.range(0, rowCount)
                .mapToObj(second -> "a," + Instant.ofEpochSecond(second))
                .collect(Collectors.joining("\n", "k,at\n", "\n")));
    assertThat(sampler.getRowCount()).isEqualTo(rowCount);
    assertThat(rows.stream().mapToLong(SampledRow::at).distinct().count()).isEqualTo(50_000);
    // The expected count is 25,000, with a standard deviation of 79.
    assertThat(rows.stream().filter(row -> row.at() < 50_000 * Micros.SECOND).count())
        .isBetween(24_500L, 25_500L);
  }

  @Test
  void rejectsARowWithoutATimeAndNamesItsLine() {
    assertThatThrownBy(() -> readRows("k,at\na,1970-01-01T00:00:01Z\nb,\n"))
        .isInstanceOf(TandemException.class)
        .hasMessageContaining("rows.csv:3: the row has no time in 'at'");
  }

  @Test
  void rejectsAFileWithoutRows() {
    assertThatThrownBy(() -> readRows("k,at\n"))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("There are no rows in");
  }

  /** A CSV file does not start Spark. */
  private List<SampledRow> readRows(String csv) throws IOException {
    try (SparkRuntime runtime = SparkRuntime.createLocal(project, _ -> {})) {
      return sampler.readSample(runtime, project, AdvisorFixture.writeRows(directory, csv));
    }
  }
}

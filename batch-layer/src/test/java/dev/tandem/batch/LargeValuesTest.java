package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Values that span several shuffle chunks. */
class LargeValuesTest {
  private static final String DEFINITION =
      """
      name: t
      sources:
        s: {time: ts, columns: {k: string, x: string, ts: timestamp}}
      views:
        v:
          source: s
          key: [k]
          features:
            n: {agg: count(*), window: lifetime}
            total: {agg: collect_list(x), window: lifetime}
      """;

  @Test
  void checkpointTilesAndResultsOfSeveralChunksAreShuffledIntact(@TempDir Path directory)
      throws IOException {
    List<String> values = List.of("c".repeat(400_000), "b".repeat(400_000), "a".repeat(400_000));
    try (SparkRuntime sparkRuntime = BatchFixture.createSparkRuntime(directory.resolve("engine"))) {
      BatchFixture fixture = BatchFixture.of(sparkRuntime, directory, DEFINITION);
      fixture.importFiles(
          fixture.writeFile(
              "events.jsonl",
              values.stream()
                  .map(x ->
                      Json.toText(
                          Map.of("k", "a", "x", x, "ts", "2025-01-0" + (1 + values.indexOf(x)))))
                  .collect(Collectors.joining("\n"))));
      fixture.runBatch(null, "2025-02-01");
      fixture.runBatch(null, "2025-02-02");
      Path set =
          fixture.buildTrainingSet(
              fixture.writeFile("rows.csv", "k,at\na,2025-02-01\na,2025-01-03\n"), "set.jsonl");

      // Compared as booleans, so that a failure does not print megabytes.
      assertThat(fixture.readServedValues("a", "2025-02-02").equals(List.of(3L, values))).isTrue();
      List<String> rows = Files.readAllLines(set);
      assertThat(rows.getFirst().endsWith("\"total\":" + Json.toText(values) + "}")).isTrue();
      assertThat(rows.getLast().endsWith("\"total\":" + Json.toText(values.subList(0, 2)) + "}"))
          .isTrue();
    }
  }
}

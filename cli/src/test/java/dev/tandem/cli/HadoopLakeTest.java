package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.storage.Settings;
import dev.tandem.storage.hadoop.HadoopLocations;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fenced commits and deletes through Hadoop's local file system. ClusterIT covers HDFS. */
class HadoopLakeTest {
  @TempDir Path directory;

  @Test
  void commandsCommitAndCleanUpOnAMountedFileSystem() throws IOException {
    String address = "file://" + directory.resolve("lake");
    Files.writeString(directory.resolve(Settings.FILE_NAME), "lake = " + address);
    Files.writeString(
        directory.resolve("tandem.yaml"),
        """
        name: t
        sources: {s: {time: ts, columns: {k: string, x: long, ts: timestamp}}}
        views:
          v: {source: s, key: [k], features: {n: {agg: count(*), window: lifetime}}}
          everyone: {source: s, key: [], features: {total: {agg: sum(x), window: lifetime}}}
        """);
    for (int x : new int[] {1, 10, 100}) {
      String events = "k,x,ts\nk%1$d,%1$d,2025-01-01\n".formatted(x);
      CommandResult.runSuccessfully(
          directory, "import", Files.writeString(directory.resolve(x + ".csv"), events));
      CommandResult.runSuccessfully(directory, "batch");
    }
    CommandResult.runSuccessfully(directory, "forget", "k=k10");

    Path rows = Files.writeString(directory.resolve("rows.csv"), "k,at\nk1,2025-01-02\n");
    CommandResult.runSuccessfully(
        directory, "training-set", rows, "--out", directory.resolve("out.jsonl"));
    assertThat(directory.resolve("out.jsonl")).content().contains("\"total\":101");
    Location lake = HadoopLocations.parse(address, Map.of());
    assertThat(lake.resolve("manifests").list())
        .extracting(Location::getName)
        .containsExactly("0000000004.json");
    assertThat(lake.resolve("views").list()).hasSize(1);
    assertThat(lake.resolve("loads").resolve("s").resolve("pending").list()).hasSize(2);
    assertThat(lake.resolve("lock").list()).noneMatch(Location::isDirectory);
  }
}

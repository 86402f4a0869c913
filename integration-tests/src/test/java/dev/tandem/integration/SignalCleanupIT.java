package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.cli.TestProject;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A command that receives SIGTERM deletes its temporary files. */
class SignalCleanupIT {
  private static final String DEFINITION =
      """
      name: t
      sources: {s: {time: ts, columns: {k: string, ts: timestamp}}}
      views: {v: {source: s, key: [k], features: {n: {agg: count(*), window: sliding 30d}}}}
      """;

  @TempDir Path directory;

  @Test
  void sigtermRemovesTheScratchFiles() throws Exception {
    TestProject.create(directory, DEFINITION)
        .run("import", Files.writeString(directory.resolve("history.csv"), "k,ts\n0,2025-01-01\n"));
    Path scratch = directory.resolve(".tandem/scratch");

    try (ChildProcess command =
        ChildProcess.startTandem(
            directory,
            Map.of(),
            "training-set",
            "--every",
            "1s",
            "--from",
            "2025-01-01",
            "--to",
            "2025-04-03",
            "--out",
            "out.csv")) {
      await()
          .atMost(ChildProcess.TIMEOUT)
          .ignoreExceptions()
          .until(() -> hasChunk(scratch) || !command.process().isAlive());
      assertThat(command.stop()).as(command.readOutput()).isEqualTo(143);
    }
    assertThat(LocalFiles.list(scratch)).isEmpty();
    assertThat(directory).isDirectoryNotContaining("regex:.*(out\\.csv|\\.draft)");
  }

  private static boolean hasChunk(Path scratch) throws IOException {
    try (var files = Files.walk(scratch)) {
      return files.anyMatch(file -> file.toString().endsWith(".chunk"));
    }
  }
}

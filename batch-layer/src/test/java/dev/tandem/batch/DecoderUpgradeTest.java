package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.storage.DefinitionFile;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens a lake of commit 83972fc, which read inexact keys from Kafka as null. These records were
 * posted, followed by {@code tandem batch} and {@code tandem forget v u2}:
 *
 * <pre>
 * {"user_id":"u1","amount":10,"ts":"2025-01-01T10:00:00Z"}
 * {"user_id":"u2","amount":100,"ts":"2025-01-01T10:00:00Z"}
 * {"userId":"u1","Amount":5,"ts":"2025-01-01T11:00:00Z"}
 * {"userId":"u2","Amount":200,"ts":"2025-01-01T11:00:00Z"}
 * </pre>
 */
class DecoderUpgradeTest {
  private static final String AS_OF = "2025-02-01";

  @TempDir Path directory;

  @Test
  void theNextRunCountsInexactKeysAndKeepsAnErasedEntityErased() throws IOException {
    extractFixture();
    Project project =
        Project.createLocal(DefinitionFile.load(directory.resolve("tandem.yaml")), directory);
    try (SparkRuntime sparkRuntime = SparkRuntime.createLocal(project, _ -> {})) {
      BatchFixture fixture = new BatchFixture(sparkRuntime, project, directory);
      Path rows = fixture.writeFile("rows.csv", "user_id,at\nu1,2999-01-01\nu2,2999-01-01\n");
      assertThat(Files.readAllLines(fixture.buildTrainingSet(rows, "out.csv")))
          .endsWith("u1,2999-01-01,2,15", "u2,2999-01-01,0,0");

      assertThat(fixture.runBatch(null, AS_OF).sources().get("s").counted())
          .as("events of u1 alone")
          .isEqualTo(2);
      assertThat(fixture.readServedValues("u1", AS_OF)).containsExactly(2L, 15L);
      assertThat(fixture.runBatch(null, AS_OF).sources().get("s").counted())
          .as("events decoded by the second run")
          .isZero();
    }
  }

  private void extractFixture() throws IOException {
    try (FileSystem zip =
            FileSystems.newFileSystem(Path.of("src/test/released/83972fc-inexact-names.zip"));
        Stream<Path> entries = Files.walk(zip.getPath("/"))) {
      for (Path entry : entries.skip(1).toList()) {
        Files.copy(entry, directory.resolve(entry.toString().substring(1)));
      }
    }
  }
}

package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.io.CompressionCodec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks what a command reports when one of its local Spark tasks exhausts the heap. */
class TaskOutOfMemoryTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(3);

  /** A shuffle codec that fails in tasks as a full heap would. */
  public static final class FailingCodec implements CompressionCodec {
    @SuppressWarnings("UnusedVariable") // Spark requires this constructor.
    public FailingCodec(SparkConf settings) {}

    @Override
    public OutputStream compressedOutputStream(OutputStream out) {
      if (TaskContext.get() != null) {
        throw new OutOfMemoryError("injected");
      }
      return out;
    }

    @Override
    public InputStream compressedInputStream(InputStream in) {
      return in;
    }
  }

  @Test
  void trainingSetNamesTheMemoryAndTheOptionThatRaisesIt(@TempDir Path directory) throws Exception {
    Files.writeString(
        directory.resolve("tandem.yaml"),
        "{name: t, sources: {s: {time: ts, columns: {k: string, ts: timestamp}}}, views: {v:"
            + " {source: s, key: [k], features: {n: {agg: count(*), window: lifetime}}}}}");
    Files.writeString(directory.resolve("events.csv"), "k,ts\na,2025-03-01T00:00:00Z\n");
    Files.writeString(directory.resolve("rows.csv"), "k,at\na,2025-03-02T00:00:00Z\n");
    try (ChildProcess command =
        ChildProcess.startTandem(directory, Map.of(), "import", "events.csv")) {
      assertThat(command.process().waitFor(TIMEOUT)).as(command.readOutput()).isTrue();
      assertThat(command.awaitExitStatus()).as(command.readOutput()).isZero();
    }
    Files.writeString(
        directory.resolve("tandem.properties"),
        "spark.shuffle.compress = true\nspark.io.compression.codec = %s\n"
            .formatted(FailingCodec.class.getName()));

    try (ChildProcess command =
        ChildProcess.startTandem(
            directory, Map.of(), "training-set", "rows.csv", "--out", "out.csv")) {
      assertThat(command.process().waitFor(TIMEOUT)).as(command.readOutput()).isTrue();
      assertThat(command.readOutput())
          .contains("OutOfMemoryError: injected", "TANDEM_JAVA_OPTIONS=-Xmx")
          .doesNotContain("signal");
      assertThat(command.awaitExitStatus()).isEqualTo(1);
    }
    assertThat(directory.resolve("out.csv")).doesNotExist();
  }
}

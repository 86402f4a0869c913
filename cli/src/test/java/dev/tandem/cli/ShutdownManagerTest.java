package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShutdownManagerTest {
  @TempDir Path directory;

  /** Throws the error that the first argument names, with a reporter that throws the second. */
  static final class FailingProgram {
    public static void main(String[] arguments) {
      ShutdownManager.exitOnUncaughtError((_, _) -> {
        throw createError(arguments[1]);
      });
      throw createError(arguments[0]);
    }

    private static Error createError(String kind) {
      return kind.equals("memory") ? new OutOfMemoryError() : new NoClassDefFoundError();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "linkage, linkage, Tandem exits after a fatal error",
    "linkage, memory, Tandem is out of memory",
    "memory, linkage, Tandem is out of memory"
  })
  void aFailedReportBlamesMemoryOnlyForAnOutOfMemoryError(
      String uncaught, String reporting, String expected) throws Exception {
    Path output = directory.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                FailingProgram.class.getName(),
                uncaught,
                reporting)
            .redirectError(output.toFile());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Process process = builder.start();
    try {
      assertThat(process.waitFor(Duration.ofMinutes(1))).isTrue();
    } finally {
      process.destroyForcibly();
    }

    assertThat(Files.readString(output)).contains(expected);
    assertThat(process.exitValue()).isEqualTo(1);
  }
}

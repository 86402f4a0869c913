package dev.tandem.integration.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.storage.io.LocalFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A Java child process that can be restarted. It has its own directory, as if on a separate
 * machine.
 */
final class RestartableProcess implements AutoCloseable {
  static final int SIGKILL_STATUS = 128 + 9;

  private final Path directory;
  private final ProcessBuilder builder;

  @SuppressWarnings("JdkObsolete") // Two threads share it.
  private final StringBuffer output = new StringBuffer();

  private Process process;
  private Thread reader;
  private int outputStartIndex;
  private boolean expectedAlive;

  RestartableProcess(
      Path directory, int heapMegabytes, Map<String, String> settings, List<String> program) {
    this.directory = directory;
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of("../jvm.options").toAbsolutePath(),
                "-Xmx" + heapMegabytes + "m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:TieredStopAtLevel=1",
                "-XX:ReservedCodeCacheSize=256m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + LocalFiles.createDirectories(directory.resolve("temporary")),
                "-Dtandem.log=" + directory.resolve("engine.log")));
    command.addAll(program);
    builder = new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("TANDEM_"));
    builder.environment().putAll(settings);
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
  }

  Path getDirectory() {
    return directory;
  }

  /** Starts a service. An exit that the harness did not cause is a failure. */
  RestartableProcess startService() {
    startProcess();
    expectedAlive = true;
    return this;
  }

  /** Starts a program that is allowed to exit. */
  RestartableProcess startProcess() {
    LocalFiles.list(directory.resolve("temporary")).forEach(LocalFiles::delete);
    outputStartIndex = output.length();
    try {
      Process started = builder.start();
      process = started;
      reader = Thread.ofPlatform().daemon().start(() -> readOutput(started));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  void kill() {
    expectedAlive = false;
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  /** Sends SIGTERM, and returns the exit status. */
  int stop() {
    process.toHandle().destroy();
    return awaitExitStatus();
  }

  /** Waits for the process to exit, and returns the exit status. */
  int awaitExitStatus() {
    expectedAlive = false;
    SystemUnderTest.pollUntil(
        "the exit of " + directory, () -> !process.isAlive() && !reader.isAlive());
    return process.exitValue();
  }

  void allowExit() {
    expectedAlive = false;
  }

  void pause() {
    runCommand("sh", "-c", "kill -STOP " + process.pid());
  }

  void resume() {
    runCommand("sh", "-c", "kill -CONT " + process.pid());
  }

  /** Makes every further file write fail. The process may exit as a result. */
  void fillDisk() {
    allowExit();
    runCommand("prlimit", "--pid", String.valueOf(process.pid()), "--fsize=0:");
  }

  void freeDisk() {
    expectedAlive = true;
    runCommand("prlimit", "--pid", String.valueOf(process.pid()), "--fsize=unlimited:");
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Returns the output since the last start. */
  String getOutput() {
    return output.substring(outputStartIndex);
  }

  /**
   * Fails if the process has exited unexpectedly, or has ever printed a stack trace or an alarm.
   */
  void assertHealthy() {
    if ((expectedAlive && !process.isAlive())
        || output.indexOf("\n\tat ") >= 0
        || output.indexOf("ALARM") >= 0) {
      throw new AssertionError(directory + " has failed:\n" + output);
    }
  }

  @Override
  public void close() {
    if (process != null) {
      kill();
    }
  }

  /** Reads the output from a pipe, because a full disk would truncate an output file. */
  private void readOutput(Process started) {
    try (BufferedReader lines = started.inputReader(UTF_8)) {
      lines.lines().forEach(line -> output.append(line + "\n"));
    } catch (IOException | UncheckedIOException e) {
      output.append("The output is truncated: " + e + "\n");
    }
  }

  private static void runCommand(String... command) {
    try {
      Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
      String toolOutput = new String(tool.getInputStream().readAllBytes(), UTF_8);
      assertThat(tool.onExit().join().exitValue()).as(toolOutput).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

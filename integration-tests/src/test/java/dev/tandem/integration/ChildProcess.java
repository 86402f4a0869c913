package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.cli.Main;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A child process whose output is redirected to a file. */
record ChildProcess(Process process, Path output) implements AutoCloseable {
  static final String READY_MESSAGE = "Ctrl-C stops it";
  static final Duration TIMEOUT = Duration.ofMinutes(5);

  static ChildProcess startTandem(Path project, Map<String, String> settings, String... arguments)
      throws IOException {
    List<String> javaArguments =
        Stream.concat(
                Stream.concat(Stream.of(Main.class.getName()), Arrays.stream(arguments)),
                Stream.of("-C", project.toString()))
            .toList();
    return startJava(project, System.getProperty("java.class.path"), settings, javaArguments);
  }

  /**
   * Starts {@code tandem up} on a free port with no batch schedule, and waits until it is ready.
   */
  static ChildProcess startUp(Path project, Map<String, String> settings) throws IOException {
    return startTandem(project, settings, "up", "--port", "0", "--no-schedule")
        .awaitOutput(READY_MESSAGE);
  }

  static ChildProcess startUp(Path project) throws IOException {
    return startUp(project, Map.of());
  }

  static ChildProcess startJava(
      Path directory, String classPath, Map<String, String> settings, List<String> arguments)
      throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of("../jvm.options").toAbsolutePath(),
                "-XX:TieredStopAtLevel=1",
                "-XX:ReservedCodeCacheSize=256m"));
    command.addAll(arguments);
    Map<String, String> environment = new HashMap<>(settings);
    environment.put("CLASSPATH", classPath);
    return startProgram(directory, environment, command);
  }

  static ChildProcess startProgram(
      Path directory, Map<String, String> settings, List<String> command) throws IOException {
    Path output = Files.createTempFile(directory, "output", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("TANDEM_"));
    builder.environment().putAll(settings);
    return new ChildProcess(builder.start(), output);
  }

  String readOutput() throws IOException {
    return Files.readString(output);
  }

  /** Waits until the output contains {@code expectedText}, and fails if the process exits first. */
  ChildProcess awaitOutput(String expectedText) throws IOException {
    await().atMost(TIMEOUT).until(() -> readOutput().contains(expectedText) || !process.isAlive());
    assertThat(readOutput()).contains(expectedText);
    return this;
  }

  int awaitExitStatus() throws InterruptedException {
    assertThat(process.waitFor(TIMEOUT)).isTrue();
    return process.exitValue();
  }

  /** Waits for the process to exit with status 0, and returns its output. */
  String awaitSuccess() throws IOException, InterruptedException {
    try (this) {
      int status = awaitExitStatus();
      assertThat(status).as(readOutput()).isZero();
      return readOutput();
    }
  }

  static int findFreePort() {
    return HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
  }

  /** Sends SIGTERM, and returns the exit status. */
  int stop() throws InterruptedException {
    process.destroy();
    return awaitExitStatus();
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}

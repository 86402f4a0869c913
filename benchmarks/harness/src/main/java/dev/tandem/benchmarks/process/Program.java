package dev.tandem.benchmarks.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A command line, with its log file and the timeout for each wait on the process. */
public record Program(
    List<String> command, Map<String, String> environment, Path log, Duration timeout) {
  /** Runs the program to completion. The resource usage includes its child processes. */
  public Cost run() throws IOException, InterruptedException {
    Path usage = log.resolveSibling(log.getFileName() + ".usage");
    ProcessBuilder builder =
        wrapWith("time", "--format=%U %S %M", "--output=" + usage)
            .createBuilder()
            .redirectOutput(getOutputFile().toFile());
    long start = System.nanoTime();
    Process process = builder.start();
    if (!process.waitFor(timeout)) {
      kill(process.toHandle());
      throw createFailure("did not end in " + timeout.toSeconds() + " s");
    }
    double wall = (System.nanoTime() - start) / 1e9;
    if (process.exitValue() != 0) {
      throw createFailure("ended with status " + process.exitValue());
    }
    double[] used =
        Arrays.stream(Files.readString(usage).strip().split(" ", -1))
            .mapToDouble(Double::parseDouble)
            .toArray();
    return new Cost(wall, used[0] + used[1], used[2] * 1024);
  }

  /**
   * Returns the mean cost of {@code runs} runs after one warm-up run, for a program that is too
   * short for the resolution of the kernel's CPU accounting.
   */
  public Cost measureMean(int runs) throws IOException, InterruptedException {
    run();
    String loop = "for ((run = 0; run < " + runs + "; run++)); do \"$@\" || exit; done";
    return wrapWith("bash", "-c", loop, "bash").run().divideBy(runs);
  }

  /** Returns the file to which {@link #run} redirects standard output. */
  public Path getOutputFile() {
    return log.resolveSibling(log.getFileName() + ".out");
  }

  public ServiceProcess start() throws IOException {
    return new ServiceProcess(this, createBuilder().start());
  }

  public static void kill(ProcessHandle process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }

  IllegalStateException createFailure(String reason) {
    return new IllegalStateException("A program " + reason + ". See " + log);
  }

  private Program wrapWith(String... wrapper) {
    return new Program(
        Stream.concat(Stream.of(wrapper), command.stream()).toList(), environment, log, timeout);
  }

  private ProcessBuilder createBuilder() {
    ProcessBuilder builder = new ProcessBuilder(command).redirectError(log.toFile());
    // Inherited TANDEM_* variables must not point a benchmark at a real lake, broker or server.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("TANDEM_") && !name.equals("TANDEM_JAVA_OPTIONS"));
    builder.environment().putAll(environment);
    return builder;
  }
}

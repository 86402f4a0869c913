package dev.tandem.benchmarks.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process that runs until it is closed. */
public final class ServiceProcess implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

  private final Program program;
  private final Process process;
  private final BlockingQueue<String> outputLines = new LinkedBlockingQueue<>();
  private final Thread reader;

  ServiceProcess(Program program, Process process) {
    this.program = program;
    this.process = process;
    reader = Thread.ofPlatform().daemon().start(this::readOutput);
  }

  /** Consumes standard output up to and including the first line that matches {@code pattern}. */
  public MatchResult awaitLine(Pattern pattern) throws InterruptedException {
    long deadline = System.nanoTime() + program.timeout().toNanos();
    while (true) {
      boolean readerAlive = reader.isAlive();
      Optional<MatchResult> match =
          Optional.ofNullable(outputLines.poll(POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS))
              .flatMap(line -> pattern.matcher(line).results().findFirst());
      if (match.isPresent()) {
        return match.get();
      }
      requireProgress(readerAlive || !outputLines.isEmpty(), deadline);
    }
  }

  /** Polls until {@code condition} is true. Fails on timeout or if the process exits. */
  public void waitUntil(Callable<Boolean> condition) throws Exception {
    waitUntil(POLL_INTERVAL, condition);
  }

  public void waitUntil(Duration pollInterval, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + program.timeout().toNanos();
    while (!condition.call()) {
      requireProgress(process.isAlive(), deadline);
      Thread.sleep(pollInterval);
    }
  }

  /** Consumes all buffered standard output and returns the matches of {@code pattern}. */
  public List<MatchResult> drainMatches(Pattern pattern) {
    List<String> lines = new ArrayList<>();
    outputLines.drainTo(lines);
    return lines.stream().flatMap(line -> pattern.matcher(line).results()).toList();
  }

  public void interrupt() throws IOException, InterruptedException {
    new ProcessBuilder(List.of("bash", "-c", "kill -INT " + process.pid())).start().waitFor();
  }

  /**
   * Samples the monotonic clock, cumulative CPU time and peak memory. The difference of two samples
   * is the cost of the interval.
   */
  public Cost sampleUsage() throws IOException {
    double cpu = 0;
    double memory = 0;
    for (ProcessHandle member :
        Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList()) {
      cpu +=
          member
                  .info()
                  .totalCpuDuration()
                  .orElseThrow(() -> program.createFailure("ended"))
                  .toNanos()
              / 1e9;
      for (String line : Files.readAllLines(Path.of("/proc/" + member.pid() + "/status"))) {
        if (line.startsWith("VmHWM:")) {
          memory += Long.parseLong(line.replaceAll("\\D", "")) * 1024.0;
        }
      }
    }
    return new Cost(System.nanoTime() / 1e9, cpu, memory);
  }

  @Override
  public void close() {
    process.toHandle().destroy();
    if (process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join().isAlive()) {
      Program.kill(process.toHandle());
    }
  }

  private void requireProgress(boolean alive, long deadline) {
    if (!alive) {
      throw program.createFailure("ended early");
    }
    if (System.nanoTime() - deadline > 0) {
      throw program.createFailure(
          "did not give its result in " + program.timeout().toSeconds() + " s");
    }
  }

  private void readOutput() {
    try (BufferedReader lines = process.inputReader(UTF_8)) {
      lines.lines().forEach(outputLines::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

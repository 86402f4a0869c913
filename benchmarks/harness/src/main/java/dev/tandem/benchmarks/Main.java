package dev.tandem.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import dev.tandem.benchmarks.job.BenchmarkContext;
import dev.tandem.benchmarks.job.BenchmarkJob;
import dev.tandem.benchmarks.process.Program;
import dev.tandem.benchmarks.process.ProgramFactory;
import dev.tandem.benchmarks.project.Directories;
import dev.tandem.benchmarks.report.Report;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Entry point of {@code benchmarks/run}: runs the selected jobs and prints their result rows. */
@Command(
    name = "benchmarks/run",
    description = "Measure Tandem against its peers, and check that they give the same values.",
    footer =
        "%nExit status: 0 done, even with targets missed; 1 a job failed or values differ; 2 a"
            + " wrong call.")
public final class Main implements Callable<Integer> {
  private final Path root = Path.of(System.getProperty("tandem.root", "")).toAbsolutePath();

  @SuppressWarnings("UnusedVariable") // Read by picocli.
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  private boolean help;

  @Option(
      names = "--scale",
      paramLabel = "F",
      description = "Multiplies the events and cards; from 0.01 to 100 (default: 1).")
  private double scale = 1;

  @Option(names = "--tandem-only", description = "Skip the peers. Values are still checked.")
  private boolean tandemOnly;

  @Option(
      names = "--work",
      paramLabel = "DIR",
      description = "For inputs, logs and results.md (default: target/benchmarks).")
  private Path workDirectory = root.resolve("target/benchmarks");

  @Option(names = "--keep", description = "Keep the projects and topics, as after a failure.")
  private boolean keepScratch;

  @Parameters(
      paramLabel = "JOB",
      description = "Any of ${COMPLETION-CANDIDATES} (default: all but the last).")
  private List<BenchmarkJob> jobs = new ArrayList<>();

  private Main() {}

  public static void main(String[] arguments) {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> ProcessHandle.current().children().forEach(Program::kill)));
    System.exit(new CommandLine(new Main()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    Path directory = workDirectory.toAbsolutePath().normalize();
    if (!(scale >= 0.01 && scale <= 100) || directory.toString().contains(",")) {
      System.err.println(
          "--scale is from 0.01 to 100, and Kafka takes no comma in the path of --work.");
      return 2;
    }
    Path runDirectory = Files.createTempDirectory(Files.createDirectories(directory), "run-");
    Path scratch = Files.createDirectory(runDirectory.resolve("scratch"));
    System.err.println(
        "Logs are in "
            + runDirectory
            + ", and rows are added to "
            + directory.resolve("results.md"));
    Report report =
        new Report(new PrintStream(System.out, true, UTF_8), directory.resolve("results.md"));
    BenchmarkContext context =
        new BenchmarkContext(
            new ProgramFactory(root, runDirectory, scratch, scale),
            report,
            directory.resolve("inputs"),
            scale,
            tandemOnly);
    report.writeHeader(formatCaption());
    for (BenchmarkJob job : BenchmarkJob.values()) {
      if (jobs.isEmpty() ? job.isDefault() : jobs.contains(job)) {
        long start = System.nanoTime();
        context.runReportingFailure(job.toString(), () -> job.run(context));
        System.err.println(
            job + " took " + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s");
      }
    }
    if (!keepScratch && !context.hasFailed()) {
      Directories.delete(scratch);
    }
    return context.hasFailed() ? 1 : 0;
  }

  private String formatCaption() {
    var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    String options = System.getenv().getOrDefault("TANDEM_JAVA_OPTIONS", "");
    return String.format(
        Locale.ROOT,
        "Scale %s; %d %s cores, %.0f GiB, Java %s%s. Ratios are Tandem's cost over the other's.",
        scale,
        system.getAvailableProcessors(),
        system.getArch(),
        system.getTotalMemorySize() / 0x1p30,
        Runtime.version(),
        options.isBlank() ? "" : ", Tandem with `" + options + "`");
  }
}

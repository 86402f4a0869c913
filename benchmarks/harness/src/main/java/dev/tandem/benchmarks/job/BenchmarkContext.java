package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.process.CheckedRunnable;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.ProgramFactory;
import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.Lazy;
import dev.tandem.benchmarks.report.CommandCost;
import dev.tandem.benchmarks.report.Report;
import dev.tandem.benchmarks.workload.InputFiles;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;

/** The state that the jobs of one run share: options, report and cached projects. */
public final class BenchmarkContext {
  static final int EVENTS = 5_000_000;
  static final int CARDS = 100_000;

  final ProgramFactory programs;
  final Report report;

  /** Whether peers are skipped ({@code --tandem-only}). */
  final boolean tandemOnly;

  /** The standard workload. */
  final BenchmarkProject fullProject;

  /** A tenth of the standard workload's events, with the same number of cards. */
  final BenchmarkProject tenthProject;

  /** 100 events, so that a command's cost is almost entirely start-up. */
  final BenchmarkProject smallProject;

  final Lazy<WorkloadVariantBenchmark.ServingResult> baselineServing;

  private final Path inputDirectory;
  private final double scale;
  private boolean failed;

  /** A command that is measured on a project. */
  interface Command {
    Cost runOn(BenchmarkProject project) throws Exception;
  }

  public BenchmarkContext(
      ProgramFactory programs,
      Report report,
      Path inputDirectory,
      double scale,
      boolean tandemOnly) {
    this.programs = programs;
    this.report = report;
    this.inputDirectory = inputDirectory;
    this.scale = scale;
    this.tandemOnly = tandemOnly;
    fullProject = createProject(Workload.Distribution.ZIPF, EVENTS);
    tenthProject = createProject(Workload.Distribution.ZIPF, EVENTS / 10);
    smallProject = createProject(new Workload(Workload.Distribution.ZIPF, 100, 10));
    baselineServing = new Lazy<>(() -> WorkloadVariantBenchmark.measureServing(tenthProject));
  }

  /** Runs {@code action}. An exception is reported as a FAILED row, and the run continues. */
  public void runReportingFailure(String job, CheckedRunnable action) throws IOException {
    try {
      action.run();
    } catch (Exception e) {
      failed = true;
      report.addFailure(job, e);
    }
  }

  public boolean hasFailed() {
    return failed;
  }

  /** Creates a project that has {@code events} events at scale 1. */
  BenchmarkProject createProject(Workload.Distribution draw, int events) {
    return createProject(new Workload(draw, (int) (events * scale), (int) (CARDS * scale)));
  }

  /**
   * Measures {@code command} on {@code project}, then on the 100-event project. In this order, cold
   * caches are not counted as start-up.
   */
  CommandCost measureWithStartUp(BenchmarkProject project, Command command) throws Exception {
    return new CommandCost(command.runOn(project), command.runOn(smallProject));
  }

  static Cost measureTrainingSet(BenchmarkProject project) throws Exception {
    return project.getTrainingSet().cost();
  }

  private BenchmarkProject createProject(Workload workload) {
    return BenchmarkProject.createStandard(
        programs, new InputFiles(inputDirectory.resolve(workload.getName()), workload));
  }
}

package dev.tandem.runtime;

import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.FutureAsOfCheck;
import dev.tandem.storage.catalog.Manifest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A thread that runs {@code tandem batch} on the active definition whenever a batch view is due.
 */
final class BatchScheduler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BatchScheduler.class);
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final Duration RETRY_DELAY = Duration.ofMinutes(5);

  /** Delays a run so that records sent just before a schedule boundary reach Kafka first. */
  private static final long GRACE_MICROS = 5 * Micros.SECOND;

  private final ChildCommandRunner runner;
  private final ProgressListener progress;
  private final long startedAt = Micros.now();
  private final Thread thread;
  private Project project;

  BatchScheduler(Project project, ChildCommandRunner runner, ProgressListener progress) {
    this.project = project;
    this.runner = runner;
    this.progress = progress;
    this.thread =
        Thread.ofPlatform().name("batch-schedule").daemon().start(this::runUntilInterrupted);
  }

  /**
   * Returns whether a boundary of the plan's schedule has passed since the latest batch view, or
   * since {@code startedAt} if there is none. The first batch view is due at once if lookups lack
   * data without it, which is so with {@code refresh} features or imported history.
   */
  static boolean isDue(Project project, long startedAt, long now) {
    Plan plan = project.plan();
    Manifest latest = project.lake().getCatalog().findLatestIntact().orElse(null);
    if (latest == null
        && (plan.aggregations().stream()
                .anyMatch(aggregation -> aggregation.getRefreshPolicy() != null)
            || hasImports(project))) {
      return true;
    }
    long lastRunAt = latest == null ? startedAt : getRunTime(latest);
    return plan.getBatchSchedule().stream()
        .anyMatch(grid -> grid.floor(now - GRACE_MICROS) > lastRunAt);
  }

  static boolean hasImports(Project project) {
    return project.plan().sources().stream()
        .anyMatch(source -> project.lake().readLastImport(source) > 0);
  }

  /**
   * A restored batch view has an old as-of time, which would make a run undo the rollback at once.
   */
  private static long getRunTime(Manifest batchView) {
    return batchView.isRollback()
        ? batchView.startedAt()
        : Math.min(batchView.asOf(), batchView.startedAt());
  }

  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void runUntilInterrupted() {
    try {
      while (true) {
        Thread.sleep(runIfDue() ? POLL_INTERVAL : RETRY_DELAY);
      }
    } catch (InterruptedException _) {
      LOG.info("The schedule has stopped");
    }
  }

  /** Returns false if a run was due and failed. */
  private boolean runIfDue() throws InterruptedException {
    try {
      project = project.loadActiveDeployment();
      long now = Micros.now();
      boolean isFutureView =
          project
              .lake()
              .getCatalog()
              .findLatest()
              .flatMap(batchView -> FutureAsOfCheck.findProblem(batchView, now))
              .isPresent();
      return !(isFutureView || isDue(project, startedAt, now))
          || runner.runCommand(project, List.of("batch", "--in-service"));
    } catch (IOException | RuntimeException e) {
      LOG.error("Cannot run the scheduled batch", e);
      progress.onProgress("Cannot run the scheduled batch: " + e.getMessage());
      return false;
    }
  }
}

package dev.tandem.runtime;

import dev.tandem.batch.BatchRun;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.RemovedName;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import java.util.OptionalLong;

/** Implements {@link Operations#runBatch}. */
record BatchOperation(OperationContext context) {
  BatchResult run(BatchRequest request) {
    Project project = context.project();
    BatchRun.Options options =
        request.overrides().toRunOptions(resolveAsOf(request.asOf()), request.fullRebuild());
    DeploymentDiff.findUnpublishedPlan(context.workspace(), project)
        .ifPresent(served -> RemovedName.requireNone(served, project.plan()));
    try (KafkaConnection connection = context.connectIfUsed()) {
      context.claimNamespace(connection.getClientFactory());
      boolean useActive =
          request.useActiveDefinition() || new RollbackOperation(context).checkRolledBack();
      BatchRun.Result outcome =
          context.runOnCluster(spark ->
              useActive
                  ? BatchRun.runActiveDefinition(
                      spark, project, connection.getClientFactory(), options)
                  : BatchRun.run(spark, project, connection.getClientFactory(), options));
      return new BatchResult(
          outcome.manifest(), outcome.sources(), outcome.eventsRead(), outcome.report());
    }
  }

  /**
   * Returns the as-of time in microseconds, which is never in the future: a run would compute the
   * {@code refresh} values that are due by then without their last events.
   *
   * @throws UsageException if {@code asOf} is more than an hour ahead of the clock
   */
  private long resolveAsOf(OptionalLong asOf) {
    long now = Micros.now();
    long requested = asOf.orElse(now);
    if (requested <= now) {
      return requested;
    }
    String problem =
        "--as-of "
            + Micros.format(requested)
            + " is in the future (now is "
            + Micros.format(now)
            + ")";
    if (requested - now > Micros.HOUR) {
      throw new UsageException(
          problem
              + ", so the batch view would refuse every current lookup. Check its offset (a time"
              + " without one is in "
              + context.project().plan().zone()
              + "), or omit --as-of.");
    }
    context.progress().onProgress(problem + ", so the run uses the current time.");
    return now;
  }
}

package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;

/** Batch runs that are killed, run concurrently or are overdue. */
final class BatchFaults {
  private BatchFaults() {}

  static void killAtStep(DistributedSystem system, PublishingStep step) {
    RestartableProcess job = step.runBatchToStep(system);
    job.kill();
    assertThat(job.awaitExitStatus())
        .as(job.getOutput())
        .isEqualTo(RestartableProcess.SIGKILL_STATUS);
    verifyAndRerunBatch(system);
  }

  /**
   * Verifies lookups with the files that a failed run left, and then runs a batch that succeeds.
   */
  static void verifyAndRerunBatch(DistributedSystem system) {
    system.markFaultEnd();
    system.verifyLookups();
    system.awaitBatchView(system.runBatch());
    assertThat(system.getProject().lake().getLayout().getBatchViewRoot().list())
        .hasSizeLessThanOrEqualTo(2);
  }

  /** The second run starts while the first is writing an ingest batch. */
  static void runTwoConcurrently(DistributedSystem system) {
    long previousVersion = system.getProject().lake().getCatalog().getLatestVersion();
    RestartableProcess firstJob = PublishingStep.LOAD_NOTED.runBatchToStep(system);
    long secondVersion = system.runBatch();
    assertThat(firstJob.awaitExitStatus()).as(firstJob.getOutput()).isZero();
    assertThat(firstJob.getOutput()).contains("Batch view " + (previousVersion + 1) + ",");
    assertThat(secondVersion).isEqualTo(previousVersion + 2);
    system.markFaultEnd();
    system.awaitBatchView(secondVersion);
  }

  /** The seven-day window moves entirely past the active batch view. */
  static void runTenDaysLate(DistributedSystem system) {
    for (int day = 0; day < 10; day++) {
      system.ledger.skipDay();
      system.send(system.ledger.generateEvents(100));
    }
    system.verifyLookups();
    assertThat(lookUpNightlyCounts(system)).allMatch(LookupResponse.NightlyValue::stale);
    system.markFaultEnd();
    system.awaitBatchView(system.runBatch());
    assertThat(lookUpNightlyCounts(system))
        .allMatch(nightly -> !nightly.stale() && nightly.count() > 0);
  }

  private static List<LookupResponse.NightlyValue> lookUpNightlyCounts(DistributedSystem system) {
    return system.serverClients.stream()
        .map(server -> system.awaitCurrent(server, 0, Instant.MIN).nightly())
        .toList();
  }
}

package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Disks that fill up, and a backlog that is larger than the layers' heaps. */
final class ResourceFaults {
  private static final int NOTE_BYTES = 8 << 10;

  /**
   * After each of these the job has much left to write, even if the file size limit applies late.
   */
  private static final List<PublishingStep> EARLY_STEPS =
      List.of(
          PublishingStep.LOAD_NOTED, PublishingStep.RAW_COMMITTED, PublishingStep.EVENTS_COMMITTED);

  private ResourceFaults() {}

  static void fillBatchDisk(DistributedSystem system) {
    long previousVersion = system.getProject().lake().getCatalog().getLatestVersion();
    RestartableProcess job =
        EARLY_STEPS.get(system.random.nextInt(EARLY_STEPS.size())).runBatchToStep(system);
    job.fillDisk();
    assertThat(job.awaitExitStatus()).as(job.getOutput()).isEqualTo(1);
    assertThat(job.getOutput()).contains("free space");
    assertThat(system.getProject().lake().getCatalog().getLatestVersion())
        .isEqualTo(previousVersion);
    BatchFaults.verifyAndRerunBatch(system);
  }

  /** The server must report the failure at its next flush, and recover without a restart. */
  static void fillServerDisk(DistributedSystem system) {
    RestartableProcess server = system.pickRandomServer();
    server.fillDisk();
    system.waitUntil(
        "the server to report a disk failure",
        () -> system.getClient(server).getStatus().path("problem").asText().contains("disk"));
    system.waitUnderLoad(Duration.ofSeconds(1));
    server.freeDisk();
  }

  /**
   * The speed layer's store rarely flushes, so the process is also stopped, which forces a flush.
   */
  static void fillSpeedDisk(DistributedSystem system) {
    system.speed.fillDisk();
    system.waitUnderLoad(Duration.ofSeconds(2));
    assertThat(system.speed.stop()).as(system.speed.getOutput()).isIn(0, 1);
    system.speed.startService();
  }

  /** Kafka halts when its only log directory fails. */
  static void fillBrokerDisk(DistributedSystem system) {
    system.broker.fillDisk();
    assertThat(system.broker.awaitExitStatus()).isNotZero();
    system.broker.startService();
  }

  /** The speed layer and then a server each resume with a backlog of 1.5 times the heap size. */
  static void sendBurst(DistributedSystem system) {
    RestartableProcess server = system.pickRandomServer();
    system.speed.pause();
    server.pause();
    String note = "n".repeat(NOTE_BYTES);
    // Older than the window of the notes, so that later batch views do not store them.
    Instant time = system.ledger.getTime().minus(Duration.ofDays(20));
    long eventCount = ((long) DistributedSystem.LAYER_HEAP_MEGABYTES << 20) * 3 / 2 / NOTE_BYTES;
    system.getLoadGenerator().pause();
    for (int i = 0; i < eventCount; i++) {
      LedgerEvent event = system.ledger.generateEvent(time.plusMillis(i));
      event.setNote(note);
      system.send(List.of(event));
    }
    system.flush();
    system.getLoadGenerator().resume();
    system.speed.resume();
    system.markFaultEnd();
    Instant sentAt = Instant.now();
    system.servers.stream()
        .filter(other -> !other.equals(server))
        .forEach(other -> system.awaitCurrent(system.getClient(other), 0, sentAt));
    server.resume();
    system.verifyLookups();
    system.awaitBatchView(system.runBatch());
  }
}

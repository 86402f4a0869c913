package dev.tandem.integration.fault;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A kind of fault. Its action returns once the fault has ended and any recovery step is applied.
 *
 * @param weight the relative frequency in a long run, beyond the two runs that every kind gets
 */
record Fault<S extends SystemUnderTest>(String name, int weight, Consumer<S> action) {
  static final String BURST = "burst";

  /** These spend most of their time waiting for a timeout. */
  private static final List<Fault<DistributedSystem>> PROCESS_FAULTS =
      List.of(
          new Fault<>("speed-killed", 4, system -> ProcessFaults.killAndRestart(system.speed)),
          new Fault<>(
              "speed-paused", 12, system -> ProcessFaults.pauseBriefly(system, system.speed)),
          new Fault<>(
              "speed-paused-long",
              0,
              system -> ProcessFaults.pauseLongUpstream(system, system.speed)),
          new Fault<>(
              "speed-state-deleted",
              0,
              system -> ProcessFaults.restartWithoutState(system.speed, "speed")),
          new Fault<>("second-speed-leaves", 0, ProcessFaults::stopSecondSpeedInstance),
          new Fault<>("second-speed-killed", 0, ProcessFaults::killSecondSpeedInstance),
          new Fault<>("second-speed-takes-over", 0, ProcessFaults::resumeSpeedAsZombie),
          new Fault<>(
              "server-killed",
              8,
              system -> ProcessFaults.killAndRestart(system.pickRandomServer())),
          new Fault<>(
              "server-paused",
              12,
              system -> ProcessFaults.pauseBriefly(system, system.pickRandomServer())),
          new Fault<>("server-paused-long", 0, ProcessFaults::pauseServerForTwoBatchViews),
          new Fault<>(
              "server-state-deleted",
              4,
              system -> ProcessFaults.restartWithoutState(system.pickRandomServer(), "serving")),
          new Fault<>("broker-killed", 1, system -> ProcessFaults.killAndRestart(system.broker)),
          new Fault<>(
              "broker-paused", 12, system -> ProcessFaults.pauseBriefly(system, system.broker)),
          new Fault<>("broker-paused-long", 0, ProcessFaults::pauseBrokerLong),
          new Fault<>("server-disk-full", 0, ResourceFaults::fillServerDisk),
          new Fault<>("speed-disk-full", 0, ResourceFaults::fillSpeedDisk),
          new Fault<>("broker-disk-full", 0, ResourceFaults::fillBrokerDisk),
          new Fault<>("transactions-aborted", 16, ProducerFaults::abortTransactions),
          new Fault<>("transaction-left-open", 5, ProducerFaults::leaveTransactionOpen),
          new Fault<>("keyless-producer", 16, ProducerFaults::sendWithoutKeys),
          new Fault<>("partition-added", 1, ProducerFaults::addPartition));

  /** These spend most of their time in Spark. */
  static final List<Fault<DistributedSystem>> LAKE_FAULTS =
      Stream.<Fault<DistributedSystem>>concat(
              Arrays.stream(PublishingStep.values())
                  .map(step ->
                      new Fault<>(
                          "batch-killed-" + step.getLabel(),
                          0,
                          system -> BatchFaults.killAtStep(system, step))),
              Stream.of(
                  new Fault<>("two-batches", 0, BatchFaults::runTwoConcurrently),
                  new Fault<>("batch-ten-days-late", 0, BatchFaults::runTenDaysLate),
                  new Fault<>("batch-disk-full", 0, ResourceFaults::fillBatchDisk),
                  new Fault<>("view-damaged", 0, ViewFaults::corruptPageFile),
                  new Fault<>("view-half-copied", 0, ViewFaults::simulatePartialCopy),
                  new Fault<>("manifest-damaged", 0, ViewFaults::truncateManifest),
                  new Fault<>("topic-recreated", 0, LossFaults::recreateTopic),
                  new Fault<>("retention-passes-archive", 0, LossFaults::dropUnarchived),
                  new Fault<>("retention-passes-both-layers", 0, LossFaults::dropUnread),
                  new Fault<>(BURST, 0, ResourceFaults::sendBurst)))
          .toList();

  static final List<Fault<DistributedSystem>> DISTRIBUTED_FAULTS =
      Stream.concat(PROCESS_FAULTS.stream(), LAKE_FAULTS.stream()).toList();

  static final List<Fault<SingleProcessSystem>> SINGLE_PROCESS_FAULTS =
      List.of(
          new Fault<>("up-killed", 0, system -> ProcessFaults.killAndRestart(system.up)),
          new Fault<>("up-paused", 8, system -> ProcessFaults.pauseBriefly(system, system.up)),
          new Fault<>("up-paused-long", 0, system -> ProcessFaults.pauseLong(system, system.up)),
          new Fault<>(
              "up-state-deleted",
              0,
              system -> ProcessFaults.restartWithoutState(system.up, "speed", "serving")));
}

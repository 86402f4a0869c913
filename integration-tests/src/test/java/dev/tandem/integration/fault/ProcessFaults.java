package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Processes that are killed, paused, added or removed, or that lose their local state. */
final class ProcessFaults {
  /**
   * Longer than the broker's and the consumers' session timeouts, and than the staleness threshold.
   */
  private static final Duration LONG_PAUSE = Duration.ofSeconds(14);

  private ProcessFaults() {}

  static void killAndRestart(RestartableProcess child) {
    child.kill();
    child.startService();
  }

  static void restartWithoutState(RestartableProcess child, String... directories) {
    child.kill();
    for (String name : directories) {
      Path state = child.getDirectory().resolve(".tandem").resolve(name);
      assertThat(state).isNotEmptyDirectory();
      LocalFiles.delete(state);
    }
    child.startService();
  }

  static void pauseBriefly(SystemUnderTest system, RestartableProcess child) {
    pauseFor(system, child, Duration.ofMillis(system.random.nextLong(300, 2_000)));
  }

  static void pauseLong(SystemUnderTest system, RestartableProcess child) {
    pauseFor(system, child, LONG_PAUSE);
  }

  /** The servers keep responding, and must mark their values stale. */
  static void pauseLongUpstream(DistributedSystem system, RestartableProcess child) {
    child.pause();
    system.waitUnderLoad(LONG_PAUSE);
    system.awaitStale();
    child.resume();
  }

  /**
   * The broker must stay the partitions' leader: a transaction that ends while it is not gets no
   * markers.
   */
  static void pauseBrokerLong(DistributedSystem system) {
    int initialEpoch = getLeaderEpoch(system);
    pauseLongUpstream(system, system.broker);
    system.markFaultEnd();
    system.verifyLookups();
    assertThat(getLeaderEpoch(system)).as("the leader's epoch").isEqualTo(initialEpoch);
  }

  /** The server resumes after the speed-layer state that complements its batch view is deleted. */
  static void pauseServerForTwoBatchViews(DistributedSystem system) {
    RestartableProcess server = system.pickRandomServer();
    Instant end = Instant.now().plus(LONG_PAUSE);
    server.pause();
    system.runBatch();
    long version = system.runBatch();
    system.waitUnderLoad(Duration.between(Instant.now(), end));
    server.resume();
    system.markFaultEnd();
    system.awaitBatchView(version);
  }

  static void stopSecondSpeedInstance(DistributedSystem system) {
    startSecondSpeedInstance(system);
    system.markFaultEnd();
    assertThat(system.secondSpeed.stop()).isZero();
  }

  static void killSecondSpeedInstance(DistributedSystem system) {
    startSecondSpeedInstance(system);
    system.secondSpeed.kill();
  }

  /** The first instance resumes with a fenced transaction and tasks that were reassigned. */
  static void resumeSpeedAsZombie(DistributedSystem system) {
    startSecondSpeedInstance(system);
    system.speed.pause();
    system.waitUnderLoad(LONG_PAUSE);
    system.verifyLookups();
    system.speed.resume();
    system.markFaultEnd();
    awaitSpeedInstances(system, 2);
    assertThat(system.secondSpeed.stop()).isZero();
  }

  private static void pauseFor(
      SystemUnderTest system, RestartableProcess child, Duration duration) {
    child.pause();
    system.waitUnderLoad(duration);
    child.resume();
  }

  private static int getLeaderEpoch(DistributedSystem system) {
    TopicPartition partition = new TopicPartition(system.getSourceProducer().getTopic(), 0);
    return system
        .callAdmin(admin ->
            admin.listOffsets(Map.of(partition, OffsetSpec.latest())).partitionResult(partition))
        .leaderEpoch()
        .orElseThrow();
  }

  private static void startSecondSpeedInstance(DistributedSystem system) {
    system.secondSpeed.startService();
    awaitSpeedInstances(system, 2);
    system.verifyLookups();
  }

  private static void awaitSpeedInstances(DistributedSystem system, int count) {
    String group = system.getProject().getSpeedName();
    system.waitUntil(
        count + " speed instances with partitions",
        () ->
            system
                    .callAdmin(admin ->
                        admin.describeConsumerGroups(List.of(group)).describedGroups().get(group))
                    .members()
                    .stream()
                    .filter(member -> !member.assignment().topicPartitions().isEmpty())
                    .count()
                == count);
  }
}

package dev.tandem.kafka;

import static dev.tandem.kafka.SharedBroker.awaitBroker;
import static dev.tandem.kafka.SharedBroker.createProject;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class DeploymentResourceAdminTest {
  @RegisterExtension static final SharedBroker BROKER = new SharedBroker();

  private final TopicAdmin topics = BROKER.getTopicAdmin();
  private final DeploymentResourceAdmin deployments = topics.getDeploymentAdmin();

  @TempDir Path directory;

  @Test
  void listsOnlyEarlierDeploymentsOfTheSameNamespace() {
    Project earlier = createDeployment("listed", 1);
    Project active = createDeployment("listed", 2);
    createDeployment("listed", 3);
    topics.createTopics(earlier.withEnvironment("staging"));

    Map<String, List<String>> topicsBySpeedName = deployments.listEarlier(active);

    assertThat(topicsBySpeedName).containsOnlyKeys(earlier.getSpeedName());
    assertThat(topicsBySpeedName.get(earlier.getSpeedName()))
        .containsExactlyInAnyOrder(
            earlier.getSpeedName(), earlier.getQuarantineTopic(), earlier.getLoggedLookupTopic());
  }

  @Test
  void deletesADeploymentAndItsOffsetsOnlyAfterItsLastServerLeaves() {
    Project earlier = createDeployment("retired", 1);
    Project active = createDeployment("retired", 2);
    initializeOffset(earlier, topics.getLastStableOffsets("retired-events").topicId(), 7);
    String serverGroup = DeploymentResourceAdmin.getServerGroup(earlier.getSpeedName());
    try (var _ =
        new GroupMembership(BROKER.getClientFactory(), serverGroup, earlier.getSpeedName())) {
      awaitBroker().until(() -> deployments.countMembers(serverGroup) == 1);

      assertThat(deployments.deleteUnused(deployments.listEarlier(active))).isFalse();
      assertThat(findCommittedOffset(earlier)).contains(7L);
      assertThat(deployments.listEarlier(active)).containsOnlyKeys(earlier.getSpeedName());
    }

    awaitBroker().until(() -> deployments.deleteUnused(deployments.listEarlier(active)));
    assertThat(findCommittedOffset(earlier)).isEmpty();
    assertThat(deployments.listAll(active)).containsOnlyKeys(active.getSpeedName());
    assertThat(topics.getLastStableOffsets("retired-events").offsets()).isNotEmpty();
  }

  @Test
  void initializesOffsetsOnceAndOnlyForTheSameTopicId() {
    Project project = createDeployment("started", 1);
    String topicId = topics.getLastStableOffsets("started-events").topicId();

    initializeOffset(project, "earlier-topic-id", 3);
    assertThat(findCommittedOffset(project)).isEmpty();

    initializeOffset(project, topicId, 5);
    initializeOffset(project, topicId, 9);
    assertThat(findCommittedOffset(project)).contains(5L);
  }

  private Project createDeployment(String name, long epoch) {
    Project base = createProject(name, directory);
    Project project = new Project(base.plan(), base.stateDirectory(), base.lake(), epoch, null);
    topics.createTopics(project);
    return project;
  }

  private void initializeOffset(Project project, String topicId, long offset) {
    deployments.initializeOffsets(
        project.getSpeedName(),
        Map.of(getSourceTopic(project), new LogPosition(topicId, List.of(offset))));
  }

  private static Optional<Long> findCommittedOffset(Project project) {
    TopicPartition partition = new TopicPartition(getSourceTopic(project), 0);
    try (var consumer = BROKER.getClientFactory().createConsumer(project.getSpeedName())) {
      return Optional.ofNullable(consumer.committed(Set.of(partition)).get(partition))
          .map(OffsetAndMetadata::offset);
    }
  }

  private static String getSourceTopic(Project project) {
    return project.plan().sources().getFirst().topic();
  }
}

package dev.tandem.kafka;

import static dev.tandem.kafka.SharedBroker.awaitBroker;
import static dev.tandem.kafka.SharedBroker.createProject;
import static dev.tandem.kafka.SharedBroker.sendValues;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TopicAdminTest {
  @RegisterExtension static final SharedBroker BROKER = new SharedBroker();

  private final TopicAdmin topics = BROKER.getTopicAdmin();

  @TempDir Path directory;

  @Test
  void createsAndRecordsMissingTopicsOnce() {
    Project project = createProject("fresh", directory);
    topics.createTopics(project);
    LogPosition source = topics.getLastStableOffsets("fresh-events");

    assertThat(source.offsets()).containsExactly(0L, 0L, 0L, 0L);
    assertThat(new CreatedTopics(project.lake()).contains(source.topicId())).isTrue();
    assertThat(topics.getLastStableOffsets(project.getSpeedName()).offsets()).hasSize(2);
    assertThat(topics.getLastStableOffsets(project.getQuarantineTopic()).offsets()).hasSize(4);
    assertThat(topics.getLastStableOffsets(project.getAlertsTopic())).isEqualTo(LogPosition.START);
    assertThat(topics.getProvisioner().readSettings(project.getSpeedName()))
        .containsEntry("retention.ms", "-1")
        .containsEntry("cleanup.policy", "delete");

    topics.createTopics(project);
    assertThat(topics.getLastStableOffsets("fresh-events")).isEqualTo(source);
  }

  @Test
  void leavesAnExistingSourceTopicUnchangedAndSizesTheSpeedTopicByIt() throws Exception {
    BROKER.createTopic("existing-events", 10);
    Map<String, String> settings = topics.getProvisioner().readSettings("existing-events");
    Project project = createProject("existing", directory);
    topics.createTopics(project);

    assertThat(topics.getProvisioner().readSettings("existing-events")).isEqualTo(settings);
    assertThat(
            new CreatedTopics(project.lake())
                .contains(topics.getLastStableOffsets("existing-events").topicId()))
        .isFalse();
    assertThat(topics.getLastStableOffsets(project.getSpeedName()).offsets()).hasSize(5);
  }

  @Test
  void lastStableOffsetExcludesAnOpenTransaction() throws Exception {
    BROKER.createTopic("open", 2);
    try (var producer = BROKER.createTransactionalProducer("open")) {
      producer.beginTransaction();
      sendValues(producer, "open", "a", "b");
      assertThat(topics.getLastStableOffsets("open").offsets()).containsExactly(0L, 0L);
      assertThat(topics.getHighWatermarks("open").offsets()).containsExactly(2L, 0L);

      producer.commitTransaction();
      awaitBroker()
          .until(() -> topics.getLastStableOffsets("open").offsets().equals(List.of(3L, 0L)));
    }
  }

  @Test
  void deletesRecordsOnlyForAPositionWithTheSameTopicId() throws Exception {
    BROKER.createTopic("trimmed", 1);
    try (var producer = BROKER.getClientFactory().createProducer()) {
      sendValues(producer, "trimmed", "a", "b", "c");
    }
    topics.deleteRecordsBefore("trimmed", new LogPosition("earlier-topic-id", List.of(2L)));
    assertThat(topics.getLogStartOffsets("trimmed").offsets()).containsExactly(0L);

    topics.deleteRecordsBefore(
        "trimmed", new LogPosition(topics.getLastStableOffsets("trimmed").topicId(), List.of(2L)));
    assertThat(topics.getLogStartOffsets("trimmed").offsets()).containsExactly(2L);
  }

  @Test
  void missingTopicHasTheStartPosition() {
    assertThat(
            List.of(
                topics.getLogStartOffsets("missing"),
                topics.getLastStableOffsets("missing"),
                topics.getHighWatermarks("missing")))
        .containsOnly(LogPosition.START);
    assertThat(topics.isCompacted("missing")).isFalse();
  }
}

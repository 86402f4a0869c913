package dev.tandem.kafka;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.TopicProvisioner.TopicSpecification;
import dev.tandem.kafka.TopicSettings.Kind;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Creates topics, and reads their offsets. It owns an admin client, so the caller closes it.
 * Thread-safe. Each method blocks, and throws a {@link TandemException} if Kafka fails the request.
 */
public final class TopicAdmin implements AutoCloseable {
  private static final int DEFAULT_PARTITION_COUNT = 4;

  private final KafkaClientFactory kafka;
  private final Admin admin;

  TopicAdmin(KafkaClientFactory kafka, Admin admin) {
    this.kafka = kafka;
    this.admin = admin;
  }

  /**
   * Creates the project's missing topics, and repairs the settings of its internal ones. An
   * existing source topic is never changed.
   *
   * @throws TandemException if an internal topic has a setting that loses records and cannot be
   *     repaired
   */
  public void createTopics(Project project) {
    createSourceTopics(project);
    List<TopicSpecification> required = new ArrayList<>();
    // The speed topic has half as many partitions as the largest source topic: deduplication costs
    // half as much as decoding, and each partition makes every commit slower.
    int maxPartitionCount =
        listSourceSpecifications(project.plan()).stream()
            .flatMap(source -> describeTopic(source.name()).stream())
            .mapToInt(source -> source.partitions().size())
            .reduce(DEFAULT_PARTITION_COUNT, Math::max);
    required.add(
        new TopicSpecification(project.getSpeedName(), maxPartitionCount / 2, Kind.EVENT_STATE));
    required.add(
        new TopicSpecification(project.getQuarantineTopic(), DEFAULT_PARTITION_COUNT, Kind.OUTPUT));
    required.add(
        new TopicSpecification(
            project.getLoggedLookupTopic(), DEFAULT_PARTITION_COUNT, Kind.OUTPUT));
    if (!project.plan().alerts().isEmpty()) {
      // A single partition keeps the alert messages in order.
      required.add(new TopicSpecification(project.getAlertsTopic(), 1, Kind.OUTPUT));
      required.add(new TopicSpecification(project.getAlertStateTopic(), 1, Kind.ALERT_STATE));
    }
    TopicProvisioner provisioner = getProvisioner();
    provisioner.provision(required);
    // Kafka Streams creates these two.
    provisioner.repair(project.getSpeedName() + "-by-id-repartition", Kind.EVENT_STATE);
    provisioner.repair(project.getSpeedName() + "-ids-changelog", Kind.COMPACTED_STATE);
  }

  /** Creates the missing source topics, and records them in the lake for {@link TopicEraser}. */
  public void createSourceTopics(Project project) {
    CreatedTopics created = new CreatedTopics(project.lake());
    getProvisioner()
        .provision(listSourceSpecifications(project.plan()))
        .forEach(topic -> created.add(topic, getLastStableOffsets(topic).topicId()));
  }

  /**
   * Returns the settings for the topics that Kafka Streams creates. Call {@link #createTopics}
   * first.
   */
  public Map<String, String> getStreamsTopicSettings(Project project) {
    return getProvisioner().getStreamsSettings(project.getSpeedName());
  }

  TopicProvisioner getProvisioner() {
    return new TopicProvisioner(kafka, this, admin);
  }

  private List<TopicSpecification> listSourceSpecifications(Plan plan) {
    return plan.sources().stream()
        .map(Source::topic)
        .distinct()
        .map(name -> new TopicSpecification(name, DEFAULT_PARTITION_COUNT, Kind.SOURCE))
        .toList();
  }

  /**
   * Returns the last stable offsets of {@code topic}, before which every record is committed or
   * aborted; {@link LogPosition#START} if the topic does not exist.
   */
  public LogPosition getLastStableOffsets(String topic) {
    return listOffsets(topic, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  /**
   * Returns the high watermarks of {@code topic}, which include open transactions; {@link
   * LogPosition#START} if the topic does not exist.
   */
  public LogPosition getHighWatermarks(String topic) {
    return listOffsets(topic, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /**
   * Returns the log start offsets of {@code topic}, before which Kafka has deleted the records;
   * {@link LogPosition#START} if the topic does not exist.
   */
  public LogPosition getLogStartOffsets(String topic) {
    return listOffsets(topic, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /**
   * Whether Kafka keeps only the last record of each key in {@code topic}; false if it is missing.
   *
   * @throws TandemException if its settings cannot be read
   */
  public boolean isCompacted(String topic) {
    return getProvisioner()
        .readSettings(topic)
        .getOrDefault(TopicSettings.CLEANUP_POLICY, "")
        .contains("compact");
  }

  /**
   * Deletes the records of {@code topic} before {@code position}. It does nothing if the position
   * belongs to an earlier topic with the same name.
   */
  public void deleteRecordsBefore(String topic, LogPosition position) {
    if (!position.offsets().isEmpty()
        && position.appliesTo(getLastStableOffsets(topic).topicId())) {
      Map<TopicPartition, RecordsToDelete> limits = new HashMap<>();
      for (int partition = 0; partition < position.offsets().size(); partition++) {
        limits.put(
            new TopicPartition(topic, partition),
            RecordsToDelete.beforeOffset(position.getOffset(partition)));
      }
      awaitResult(
          "trimming " + topic,
          admin.deleteRecords(limits).all(),
          UnknownTopicOrPartitionException.class);
    }
  }

  /**
   * Returns an eraser for the source topics of {@code project}, valid until this is closed.
   *
   * @param embedded whether this Kafka is the project's embedded broker
   */
  public TopicEraser createEraser(Project project, boolean embedded) {
    return new TopicEraser(admin, project, embedded);
  }

  /** Returns an admin for the topics and groups of deployments, valid until this is closed. */
  public DeploymentResourceAdmin getDeploymentAdmin() {
    return new DeploymentResourceAdmin(this, admin);
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  Optional<TopicDescription> describeTopic(String topic) {
    return awaitResult(
            "describing " + topic,
            admin.describeTopics(List.of(topic)).allTopicNames(),
            UnknownTopicOrPartitionException.class)
        .map(descriptions -> descriptions.get(topic));
  }

  private LogPosition listOffsets(String topic, OffsetSpec offsetSpec, IsolationLevel isolation) {
    TopicDescription description = describeTopic(topic).orElse(null);
    if (description == null) {
      return LogPosition.START;
    }
    List<TopicPartition> partitions =
        IntStream.range(0, description.partitions().size())
            .mapToObj(p -> new TopicPartition(topic, p))
            .toList();
    Map<TopicPartition, OffsetSpec> request =
        partitions.stream().collect(Collectors.toMap(partition -> partition, _ -> offsetSpec));
    return awaitResult(
            "reading the offsets of " + topic,
            admin.listOffsets(request, new ListOffsetsOptions(isolation)).all(),
            UnknownTopicOrPartitionException.class)
        .map(results ->
            new LogPosition(
                description.topicId().toString(),
                partitions.stream().map(p -> requireNonNull(results.get(p)).offset()).toList()))
        .orElse(LogPosition.START);
  }

  /**
   * Returns the result of {@code future}; empty if it is null, or if it failed with {@code
   * expected}.
   *
   * @param operation describes the request for the error message, as in "creating t"
   */
  <T> Optional<T> awaitResult(
      String operation, Future<T> future, Class<? extends Exception> expectedFailure) {
    try {
      return Optional.ofNullable(future.get());
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      if (expectedFailure.isInstance(cause)) {
        return Optional.empty();
      }
      throw kafka.wrapFailure(operation, cause);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw kafka.wrapFailure(operation, e);
    }
  }
}

package dev.tandem.kafka;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;

/**
 * Deletes an entity's records from a source topic. Kafka deletes only a prefix of a partition, so
 * other entities' records are deleted too. That is safe only if Tandem created the topic, a batch
 * view covers the prefix, and no other reader needs it.
 */
public final class TopicEraser {
  /** The overrides that every source topic had before created topics were recorded in the lake. */
  private static final Map<String, String> UNRECORDED_TOPIC_CONFIG =
      Map.of("retention.ms", "-1", "max.message.bytes", "33554432");

  private static final Pattern SPEED_GROUP = Pattern.compile(".+\\.speed\\.[0-9a-f]{16}\\.\\d+");

  /** The records must stay in the topic. The message is a clause that says why. */
  private static final class RefusedException extends Exception {
    RefusedException(String reason) {
      super(reason);
    }
  }

  private interface Operation {
    void run() throws RefusedException, ExecutionException, InterruptedException;
  }

  private final Project project;
  private final boolean embedded;
  private final Admin admin;

  TopicEraser(Admin admin, Project project, boolean embedded) {
    this.admin = admin;
    this.project = project;
    this.embedded = embedded;
  }

  /** Returns why {@code records} must stay even if a batch view covers them; empty if none. */
  public Optional<String> findObstacle(TopicRecords records) {
    return findRefusal(() -> listOtherConsumers(records));
  }

  /**
   * Deletes {@code records}, with all else that lies before {@code covered} in their partitions and
   * that no other consumer group needs.
   *
   * @param covered the position before which every layer of the project has the topic's records
   * @return why nothing was deleted; empty if the records were deleted
   */
  public Optional<String> deleteRecords(TopicRecords records, LogPosition covered) {
    return findRefusal(() -> {
      Collection<Map<Integer, Long>> groups = listOtherConsumers(records);
      if (!records.areBefore(covered)) {
        throw new RefusedException(
            "no batch view covers them yet; run 'tandem batch', then this command again");
      }
      Map<TopicPartition, RecordsToDelete> limits = new HashMap<>();
      for (int partition = 0; partition < records.end().offsets().size(); partition++) {
        long limit = covered.getOffset(partition);
        for (Map<Integer, Long> offsets : groups) {
          limit = Math.min(limit, offsets.getOrDefault(partition, 0L));
        }
        if (records.end().getOffset(partition) > 0) {
          limits.put(
              new TopicPartition(records.topic(), partition), RecordsToDelete.beforeOffset(limit));
        }
      }
      admin.deleteRecords(limits).all().get();
    });
  }

  private static Optional<String> findRefusal(Operation operation) {
    try {
      operation.run();
      return Optional.empty();
    } catch (RefusedException e) {
      return Optional.ofNullable(e.getMessage());
    } catch (ExecutionException e) {
      return Optional.of("a request to Kafka failed (" + e.getMessage() + ")");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TandemException(ErrorCode.INTERRUPTED, "Interrupted.", e);
    }
  }

  /** Returns the offsets of the other consumer groups, all of which have read {@code records}. */
  private Collection<Map<Integer, Long>> listOtherConsumers(TopicRecords records)
      throws RefusedException, ExecutionException, InterruptedException {
    requireOwnership(records);
    requireNoOtherEnvironment();
    requireGroupsVisible();
    Map<String, Map<Integer, Long>> groups = TopicConsumers.listOffsets(admin, records.topic());
    groups.keySet().removeIf(group -> group.startsWith(project.getSpeedPrefix()));
    for (Map.Entry<String, Map<Integer, Long>> group : groups.entrySet()) {
      // The offsets of a speed layer do not show up to which offset its lake has archived the
      // topic.
      if (SPEED_GROUP.matcher(group.getKey()).matches()) {
        throw new RefusedException(
            "another Tandem project reads the topic as the consumer group " + group.getKey());
      }
      for (int partition = 0; partition < records.end().offsets().size(); partition++) {
        if (group.getValue().getOrDefault(partition, 0L) < records.end().getOffset(partition)) {
          throw new RefusedException(
              "the consumer group %s has not read them; run this command again when it has"
                  .formatted(group.getKey()));
        }
      }
    }
    return groups.values();
  }

  private void requireOwnership(TopicRecords records)
      throws RefusedException, ExecutionException, InterruptedException {
    if (project.environment() != null) {
      throw new RefusedException(
          "the environment " + project.environment() + " shares the topic with the default one");
    }
    if (!new CreatedTopics(project.lake()).contains(records.end().topicId())
        && !(embedded && hasUnrecordedTopicConfig(records.topic()))) {
      throw new RefusedException(
          "Tandem did not create the topic, or has no record of that; its owner can delete the"
              + " records before offsets "
              + records.end().offsets()
              + " once two batch views cover them");
    }
  }

  private boolean hasUnrecordedTopicConfig(String topic)
      throws ExecutionException, InterruptedException {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Map<String, String> overrides = new HashMap<>();
    for (Config config : admin.describeConfigs(List.of(resource)).all().get().values()) {
      config.entries().stream()
          .filter(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
          .forEach(entry -> overrides.put(entry.name(), entry.value()));
    }
    return overrides.equals(UNRECORDED_TOPIC_CONFIG);
  }

  /** Kafka does not record which sources an environment reads, so any environment counts. */
  private void requireNoOtherEnvironment()
      throws RefusedException, ExecutionException, InterruptedException {
    Pattern environmentTopic =
        Pattern.compile(Pattern.quote(project.plan().name()) + "\\.env\\.([^.]+)\\.speed\\..+");
    List<String> environments =
        admin.listTopics().names().get().stream()
            .map(environmentTopic::matcher)
            .filter(Matcher::matches)
            .map(matcher -> matcher.group(1))
            .distinct()
            .sorted()
            .toList();
    if (!environments.isEmpty()) {
      throw new RefusedException(
          "other environments may still need the topic's records: "
              + String.join(", ", environments));
    }
  }

  /** Without Describe on the cluster, Kafka silently lists only some of the groups. */
  private void requireGroupsVisible()
      throws RefusedException, ExecutionException, InterruptedException {
    Set<AclOperation> allowed =
        admin
            .describeCluster(new DescribeClusterOptions().includeAuthorizedOperations(true))
            .authorizedOperations()
            .get();
    if (allowed == null || !allowed.contains(AclOperation.DESCRIBE)) {
      throw new RefusedException(
          "listing the topic's consumer groups needs the ACL Describe on the cluster");
    }
  }
}

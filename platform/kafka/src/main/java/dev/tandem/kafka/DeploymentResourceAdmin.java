package dev.tandem.kafka;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.error.TandemException;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Manages the topics and consumer groups of a project's deployments. A deployment is identified by
 * its {@linkplain Project#getSpeedName speed name}. Thread-safe. Each method blocks, and throws a
 * {@link TandemException} if Kafka fails the request.
 */
public final class DeploymentResourceAdmin {
  private final TopicAdmin topics;
  private final Admin admin;

  DeploymentResourceAdmin(TopicAdmin topics, Admin admin) {
    this.topics = topics;
    this.admin = admin;
  }

  /**
   * Returns the consumer group that a deployment's servers join, which shows that the deployment is
   * still in use.
   */
  public static String getServerGroup(String speedName) {
    return speedName + "-servers";
  }

  /** Returns the number of members of the consumer group {@code group}; 0 if it does not exist. */
  public int countMembers(String group) {
    return topics
        .awaitResult(
            "describing the group " + group,
            admin.describeConsumerGroups(List.of(group)).all(),
            GroupIdNotFoundException.class)
        .map(groups -> requireNonNull(groups.get(group)).members().size())
        .orElse(0);
  }

  /**
   * Commits the initial offsets of a speed layer, so that it skips the records that a batch view
   * covers. It does nothing if the group {@code speedName} already has offsets.
   *
   * @param cutoffsByTopic the cutoff offsets by topic; those of a topic that was recreated are
   *     ignored
   */
  public void initializeOffsets(String speedName, Map<String, LogPosition> cutoffsByTopic) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    cutoffsByTopic.forEach((topic, cutoff) -> {
      for (int partition = 0;
          partition < cutoff.offsets().size()
              && cutoff.topicId().equals(topics.getLastStableOffsets(topic).topicId());
          partition++) {
        offsets.put(
            new TopicPartition(topic, partition),
            new OffsetAndMetadata(cutoff.getOffset(partition)));
      }
    });
    if (!offsets.isEmpty()
        && topics
            .awaitResult(
                "reading the offsets of " + speedName,
                admin.listConsumerGroupOffsets(speedName).partitionsToOffsetAndMetadata(),
                GroupIdNotFoundException.class)
            .orElse(Map.of())
            .isEmpty()) {
      // Kafka refuses this if another instance has joined since, and that instance has set the
      // offsets.
      topics.awaitResult(
          "setting the offsets of " + speedName,
          admin.alterConsumerGroupOffsets(speedName, offsets).all(),
          UnknownMemberIdException.class);
    }
  }

  /**
   * Returns the topics of the other deployments whose epoch is not after {@code project}'s, by
   * speed name.
   */
  public Map<String, List<String>> listEarlier(Project project) {
    Map<String, List<String>> topicsBySpeedName = listAll(project);
    topicsBySpeedName
        .keySet()
        .removeIf(
            name -> name.equals(project.getSpeedName()) || parseEpoch(name) > project.epoch());
    return topicsBySpeedName;
  }

  /** Returns the topics of every deployment in {@code project}'s namespace, by speed name. */
  Map<String, List<String>> listAll(Project project) {
    Pattern speedTopicPattern =
        Pattern.compile(
            "(" + Pattern.quote(project.getSpeedPrefix()) + "[0-9a-f]{16}\\.\\d{1,18})(-.*)?");
    Map<String, List<String>> topicsBySpeedName = new TreeMap<>();
    for (String topic :
        topics
            .awaitResult(
                "listing topics",
                admin.listTopics().names(),
                UnknownTopicOrPartitionException.class)
            .orElse(Set.of())) {
      Matcher name = speedTopicPattern.matcher(topic);
      if (name.matches()) {
        topicsBySpeedName.computeIfAbsent(name.group(1), _ -> new ArrayList<>()).add(topic);
      }
    }
    return topicsBySpeedName;
  }

  /**
   * Deletes the groups and topics of each of {@code deployments} whose groups have no members.
   *
   * @param deployments topics by speed name, as {@link #listEarlier} returns them
   * @return whether {@code deployments} is empty. Brokers apply a deletion asynchronously, so the
   *     caller lists and deletes until this is true
   */
  public boolean deleteUnused(Map<String, List<String>> deployments) {
    for (Map.Entry<String, List<String>> deployment : deployments.entrySet()) {
      // Delete the groups first. If the deployment were reactivated with its offsets but without
      // its topics, it would skip the records that it had read.
      if (deleteGroupIfEmpty(getServerGroup(deployment.getKey()))
          && deleteGroupIfEmpty(deployment.getKey())) {
        topics.awaitResult(
            "deleting " + deployment.getValue(),
            admin.deleteTopics(deployment.getValue()).all(),
            UnknownTopicOrPartitionException.class);
      }
    }
    return deployments.isEmpty();
  }

  static long parseEpoch(String speedName) {
    return Long.parseLong(speedName.substring(speedName.lastIndexOf('.') + 1));
  }

  private boolean deleteGroupIfEmpty(String group) {
    try {
      topics.awaitResult(
          "deleting the group " + group,
          admin.deleteConsumerGroups(List.of(group)).all(),
          GroupIdNotFoundException.class);
      return true;
    } catch (TandemException e) {
      if (e.getCause() instanceof GroupNotEmptyException) {
        return false;
      }
      throw e;
    }
  }
}

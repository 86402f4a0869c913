package dev.tandem.kafka;

import static java.util.stream.Collectors.toMap;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;

/** Finds the groups that consume a topic. */
final class TopicConsumers {
  private TopicConsumers() {}

  /**
   * Returns the committed offsets by partition of each group that has an offset or an assignment in
   * {@code topic}. A partition with no committed offset is absent.
   *
   * @throws ExecutionException if Kafka refuses or fails a request
   */
  static Map<String, Map<Integer, Long>> listOffsets(Admin admin, String topic)
      throws ExecutionException, InterruptedException {
    Collection<GroupListing> groups = admin.listGroups().all().get();
    Map<String, Map<Integer, Long>> offsets = new TreeMap<>();
    OffsetCollector collector =
        (group, partition, offset) -> {
          if (partition.topic().equals(topic)) {
            offsets.computeIfAbsent(group, _ -> new HashMap<>()).put(partition.partition(), offset);
          }
        };
    collectCommittedOffsets(admin, groups, collector);
    collectShareOffsets(admin, groups, collector);

    List<String> activeGroups =
        groups.stream()
            .filter(group -> Set.of("consumer", "").contains(group.protocol()))
            .filter(group -> group.groupState().orElse(GroupState.UNKNOWN) != GroupState.EMPTY)
            .map(GroupListing::groupId)
            .toList();
    for (ConsumerGroupDescription group :
        admin.describeConsumerGroups(activeGroups).all().get().values()) {
      if (group.members().stream()
          .flatMap(member -> member.assignment().topicPartitions().stream())
          .anyMatch(partition -> partition.topic().equals(topic))) {
        offsets.putIfAbsent(group.groupId(), Map.of());
      }
    }
    return offsets;
  }

  private interface OffsetCollector {
    void add(String group, TopicPartition partition, long offset);
  }

  private static void collectCommittedOffsets(
      Admin admin, Collection<GroupListing> groups, OffsetCollector collector)
      throws ExecutionException, InterruptedException {
    Map<String, ListConsumerGroupOffsetsSpec> request =
        groups.stream()
            .filter(group -> !isShareGroup(group))
            .collect(toMap(GroupListing::groupId, _ -> new ListConsumerGroupOffsetsSpec()));
    admin
        .listConsumerGroupOffsets(request)
        .all()
        .get()
        .forEach((group, partitions) ->
            partitions.forEach((partition, committed) ->
                collector.add(group, partition, committed == null ? 0 : committed.offset())));
  }

  private static void collectShareOffsets(
      Admin admin, Collection<GroupListing> groups, OffsetCollector collector)
      throws ExecutionException, InterruptedException {
    Map<String, ListShareGroupOffsetsSpec> request =
        groups.stream()
            .filter(TopicConsumers::isShareGroup)
            .collect(toMap(GroupListing::groupId, _ -> new ListShareGroupOffsetsSpec()));
    if (!request.isEmpty()) {
      admin
          .listShareGroupOffsets(request)
          .all()
          .get()
          .forEach((group, partitions) ->
              partitions.forEach((partition, state) ->
                  collector.add(group, partition, state == null ? 0 : state.startOffset())));
    }
  }

  private static boolean isShareGroup(GroupListing group) {
    return group.type().filter(GroupType.SHARE::equals).isPresent();
  }
}

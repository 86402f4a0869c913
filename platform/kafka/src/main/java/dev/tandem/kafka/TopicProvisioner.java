package dev.tandem.kafka;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.kafka.TopicSettings.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.LoggerFactory;

/** Creates topics with their {@link TopicSettings}, and repairs those of internal topics. */
final class TopicProvisioner {
  /** A topic to create. */
  record TopicSpecification(String name, int partitionCount, Kind kind) {}

  private final KafkaClientFactory kafka;
  private final TopicAdmin topics;
  private final Admin admin;
  private final TopicSettings settings;

  TopicProvisioner(KafkaClientFactory kafka, TopicAdmin topics, Admin admin) {
    this.kafka = kafka;
    this.topics = topics;
    this.admin = admin;
    this.settings = new TopicSettings(kafka.settings());
  }

  /**
   * Creates the missing topics, and repairs the existing ones except sources.
   *
   * @return the names of the topics that this call created
   */
  List<String> provision(List<TopicSpecification> specifications) {
    List<TopicSpecification> missing = new ArrayList<>();
    for (TopicSpecification topic : specifications) {
      if (topics.describeTopic(topic.name()).isEmpty()) {
        missing.add(topic);
      } else if (topic.kind() != Kind.SOURCE) {
        repair(topic.name(), topic.kind());
      }
    }
    List<String> created = new ArrayList<>();
    admin
        .createTopics(
            missing.stream().map(topic -> toNewTopic(topic, readInherited(topic))).toList())
        .values()
        .forEach((name, result) ->
            topics
                .awaitResult(
                    "creating " + name, result.thenApply(_ -> name), TopicExistsException.class)
                .ifPresent(created::add));
    for (TopicSpecification topic : missing) {
      Polling.waitUntil(
          () -> !topics.getLastStableOffsets(topic.name()).topicId().isEmpty(),
          KafkaClientFactory.TIMEOUT,
          () -> "Kafka did not create the topic " + topic.name() + " in time.");
    }
    return created;
  }

  /**
   * Gives the internal {@code topic} the settings of {@code kind}, if it exists.
   *
   * @throws TandemException if a setting that loses records cannot be changed, or if compaction may
   *     already have dropped events
   */
  void repair(String topic, Kind kind) {
    Map<String, String> actual = readSettings(topic);
    Map<String, String> repairs = settings.getRepairs(kind, actual);
    if (repairs.isEmpty()) {
      return;
    }
    if (kind == Kind.EVENT_STATE
        && repairs.containsKey(TopicSettings.CLEANUP_POLICY)
        && topics.getHighWatermarks(topic).offsets().stream().anyMatch(offset -> offset > 0)) {
      throw new TandemException(
          ErrorCode.DATA_LOSS,
          "The topic "
              + topic
              + " has cleanup.policy="
              + actual.get(TopicSettings.CLEANUP_POLICY)
              + ", so Kafka may have dropped events from it. Stop the speed layer and the servers,"
              + " run 'tandem claim --rebuild', and start them again.");
    }
    // A policy that refuses an optional setting must not block the required ones.
    repairs.forEach((name, value) -> {
      try {
        alterSetting(topic, name, value);
      } catch (TandemException e) {
        String problem =
            "The topic "
                + topic
                + " has "
                + name
                + "="
                + actual.get(name)
                + " and needs "
                + value
                + ". Change it, or grant AlterConfigs on the topic. "
                + e.getMessage();
        if (TopicSettings.losesRecords(kind, name)) {
          throw new TandemException(ErrorCode.FAILED_PRECONDITION, problem, e);
        }
        LoggerFactory.getLogger(TopicProvisioner.class).warn(problem);
      }
    });
  }

  /** Returns the effective settings of {@code topic}; none if it does not exist. */
  Map<String, String> readSettings(String topic) {
    return describeConfig(topic).map(TopicProvisioner::toMap).orElse(Map.of());
  }

  /** Returns the settings that give Kafka Streams' topics the values of {@code speedTopic}. */
  Map<String, String> getStreamsSettings(String speedTopic) {
    Map<String, String> inherited = new HashMap<>();
    describeConfig(speedTopic).stream()
        .flatMap(config -> config.entries().stream())
        .filter(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
        // The speed topic overrides this setting, so the broker's default is not acceptable.
        .forEach(entry -> inherited.put(entry.name(), ""));
    Map<String, String> streams = settings.getCreationSettings(Kind.EVENT_STATE, inherited);
    // Kafka Streams sets it for each topic.
    streams.remove(TopicSettings.CLEANUP_POLICY);
    return streams;
  }

  /** Reads the broker's defaults by a validation request, which needs no ACL on the cluster. */
  private Map<String, String> readInherited(TopicSpecification topic) {
    NewTopic probe = toNewTopic(topic, Map.of());
    // It can conflict with an inherited min.compaction.lag.ms.
    probe.configs().remove("max.compaction.lag.ms");
    return topics
        .awaitResult(
            "creating " + topic.name(),
            admin
                .createTopics(List.of(probe), new CreateTopicsOptions().validateOnly(true))
                .config(topic.name()),
            TopicExistsException.class)
        .map(TopicProvisioner::toMap)
        .orElse(Map.of());
  }

  private NewTopic toNewTopic(TopicSpecification topic, Map<String, String> inherited) {
    return new NewTopic(
            topic.name(),
            Optional.of(topic.partitionCount()),
            Optional.ofNullable(kafka.settings().get("replication.factor")).map(Short::valueOf))
        .configs(settings.getCreationSettings(topic.kind(), inherited));
  }

  private void alterSetting(String topic, String name, String value) {
    AlterConfigOp change =
        new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    topics.awaitResult(
        "altering " + topic,
        admin.incrementalAlterConfigs(Map.of(toResource(topic), List.of(change))).all(),
        UnknownTopicOrPartitionException.class);
  }

  private Optional<Config> describeConfig(String topic) {
    ConfigResource resource = toResource(topic);
    return topics.awaitResult(
        "reading the settings of " + topic + " (DescribeConfigs)",
        requireNonNull(admin.describeConfigs(List.of(resource)).values().get(resource)),
        UnknownTopicOrPartitionException.class);
  }

  private static ConfigResource toResource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  private static Map<String, String> toMap(Config config) {
    return config.entries().stream()
        .filter(entry -> entry.value() != null)
        .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
  }
}

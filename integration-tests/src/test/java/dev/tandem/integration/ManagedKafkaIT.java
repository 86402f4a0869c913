package dev.tandem.integration;

import static dev.tandem.cli.CardProject.lookUpUses;
import static dev.tandem.cli.CardProject.writeEvents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.CardProject;
import dev.tandem.cli.TestProject;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.runtime.KafkaConnection;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A broker with an authorizer, a create-topic policy, and topic defaults that lose records. */
class ManagedKafkaIT {
  private static final int ONE_MIB = 1 << 20;
  private static final String SOURCE_TOPIC = "company-payments";

  @TempDir static Path brokerDirectory;
  private static EmbeddedKafka broker;
  private static KafkaClientFactory adminKafka;
  private static Admin admin;

  @TempDir Path directory;

  /** Refuses a {@code max.message.bytes} above 1 MiB, as managed services do. */
  public static final class MessageSizePolicy implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata request) {
      if (Integer.parseInt(request.configs().getOrDefault("max.message.bytes", "0")) > ONE_MIB) {
        throw new PolicyViolationException("max.message.bytes exceeds the limit of this plan");
      }
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @BeforeAll
  static void startBroker() {
    Map<String, String> settings = new HashMap<>();
    settings.put("listener.security.protocol.map", "CLIENTS:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT");
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put("sasl.mechanism.inter.broker.protocol", "PLAIN");
    settings.put(
        "listener.name.clients.plain.sasl.jaas.config",
        formatLogin("admin") + " user_admin=\"secret\" user_tandem=\"secret\";");
    settings.put(
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    settings.put("super.users", "User:admin;User:ANONYMOUS");
    settings.put("create.topic.policy.class.name", MessageSizePolicy.class.getName());
    settings.put("log.cleanup.policy", "compact");
    settings.put("log.retention.ms", "1000");
    settings.put("log.retention.bytes", "1");
    settings.put("log.cleaner.min.compaction.lag.ms", "86400000");
    settings.put("log.message.timestamp.type", "LogAppendTime");
    settings.put("log.message.timestamp.before.max.ms", "1000");
    settings.put("log.message.timestamp.after.max.ms", "1000");
    settings.put("message.max.bytes", "100000");
    settings.put("unclean.leader.election.enable", "true");
    broker = EmbeddedKafka.start(brokerDirectory, 0, settings);
    adminKafka = new KafkaClientFactory(broker.getAddress(), getClientSettings("admin"), null);
    admin = Admin.create(adminKafka.mergeClientConfig(Map.of()));
  }

  @AfterAll
  static void stopBroker() {
    admin.close();
    broker.close();
  }

  @Test
  void everyCommandWorksWithTheDocumentedAcls() throws Exception {
    createTopic(
        SOURCE_TOPIC,
        Map.of("cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1"));
    grantDocumentedAcls("shop", SOURCE_TOPIC, _ -> true);
    TestProject project = createProject("shop", "tandem");
    project.editDefinition("time: ts", "time: ts\n    topic: " + SOURCE_TOPIC);
    project.run("send", writeEvents(project, "c1", 50));
    try (ChildProcess up = ChildProcess.startUp(directory)) {
      project.run("send", "--wait", writeEvents(project, "c1", 4), writeEvents(project, "c2", 1));
      await()
          .atMost(ChildProcess.TIMEOUT)
          .untilAsserted(() -> assertThat(project.run("alerts")).contains("1 alert firing"));
      assertThat(lookUpUses(project, "c1")).isEqualTo(54);

      String speedTopic = project.openWorkspace().openProject().getSpeedName();
      for (String suffix : List.of("", "-by-id-repartition", "-ids-changelog")) {
        assertThat(describeConfig(speedTopic + suffix))
            .containsEntry("cleanup.policy", suffix.endsWith("changelog") ? "compact" : "delete")
            .containsEntry("retention.ms", "-1")
            .containsEntry("retention.bytes", "-1")
            .containsEntry("message.timestamp.type", "CreateTime")
            .containsEntry("message.timestamp.before.max.ms", String.valueOf(Long.MAX_VALUE))
            .containsEntry("unclean.leader.election.enable", "false")
            .containsEntry("max.message.bytes", String.valueOf(ONE_MIB));
      }

      project.run("batch");
      project.run("batch");
      try (TopicAdmin topics = adminKafka.createTopicAdmin()) {
        await()
            .atMost(ChildProcess.TIMEOUT)
            .until(() -> topics.getLogStartOffsets(speedTopic).getOffset(0) > 0);
      }
      project.editDefinition("sliding 1d", "sliding 2d");
      project.run("apply", "--skip-parity");
      project.run("forget", "card", "c2");
      assertThat(lookUpUses(project, "c1")).isEqualTo(54);
      assertThat(lookUpUses(project, "c2")).isZero();
      assertThat(up.stop()).isZero();
    }
    project.run("claim", "--rebuild");
    assertThat(Files.readString(directory.resolve(".tandem/logs/up.log")))
        .doesNotContain("AuthorizationException");
  }

  @Test
  void aSourceWhoseSettingsCannotBeReadIsNotAssumedToBeUncompacted() throws Exception {
    createTopic("hidden.payments", Map.of());
    // AlterConfigs implies DescribeConfigs.
    grantDocumentedAcls(
        "hidden",
        "unused",
        operation ->
            operation != AclOperation.DESCRIBE_CONFIGS && operation != AclOperation.ALTER_CONFIGS);
    try (TopicAdmin topics =
        new KafkaClientFactory(broker.getAddress(), getClientSettings("tandem"), null)
            .createTopicAdmin()) {
      assertThatThrownBy(() -> topics.isCompacted("hidden.payments"))
          .hasMessageContainingAll("hidden.payments", "DescribeConfigs");
    }
  }

  @Test
  void anExistingInternalTopicIsRepairedOrRefused() throws Exception {
    TestProject testProject = createProject("repair", "tandem");
    Project project = testProject.openWorkspace().openProject();
    String repartitionTopic = project.getSpeedName() + "-by-id-repartition";
    createTopic(repartitionTopic, Map.of("cleanup.policy", "delete"));
    createTopic(project.getAlertsTopic(), Map.of());
    grantDocumentedAcls("repair", "unused", operation -> operation != AclOperation.ALTER_CONFIGS);
    try (TopicAdmin topics =
        KafkaConnection.requireRunningKafka(testProject.openWorkspace()).createTopicAdmin()) {
      assertThatThrownBy(() -> topics.createTopics(project)).hasMessageContaining("AlterConfigs");

      grantDocumentedAcls("repair", "unused", _ -> true);
      topics.createTopics(project);
    }
    await()
        .untilAsserted(() -> {
          assertThat(describeConfig(repartitionTopic)).containsEntry("retention.bytes", "-1");
          assertThat(describeConfig(project.getAlertsTopic()))
              .containsEntry("cleanup.policy", "delete");
        });
  }

  @Test
  void aCompactedSpeedTopicIsRefusedUntilItIsRebuilt() throws Exception {
    TestProject testProject = createProject("compacted", "admin");
    Project project = testProject.openWorkspace().openProject();
    createTopic(project.getSpeedName(), Map.of());
    try (TopicAdmin topics = adminKafka.createTopicAdmin();
        var producer = adminKafka.createProducer()) {
      producer.send(new ProducerRecord<>(project.getSpeedName(), new byte[1], new byte[1])).get();
      assertThatThrownBy(() -> topics.createTopics(project))
          .hasMessageContainingAll("cleanup.policy", "tandem claim --rebuild");

      testProject.run("claim", "--rebuild");
      topics.createTopics(project);
    }
    assertThat(describeConfig(project.getSpeedName())).containsEntry("cleanup.policy", "delete");
  }

  @Test
  void overridesApplyToTheirKindOfTopic() throws Exception {
    TestProject testProject =
        createProject("override", "admin")
            .addSettings(
                "kafka.topic.segment.ms = 600000",
                "kafka.topic.source.retention.ms = 604800000",
                "kafka.topic.output.message.timestamp.type =");
    Project project = testProject.openWorkspace().openProject();
    try (TopicAdmin topics =
        KafkaConnection.requireRunningKafka(testProject.openWorkspace()).createTopicAdmin()) {
      topics.createTopics(project);
    }
    assertThat(describeConfig("override.payments"))
        .containsEntry("segment.ms", "600000")
        .containsEntry("retention.ms", "604800000")
        .containsEntry("retention.bytes", "-1")
        .containsEntry("cleanup.policy", "delete");
    assertThat(describeConfig(project.getSpeedName()))
        .containsEntry("segment.ms", "600000")
        .containsEntry("retention.ms", "-1");
    assertThat(describeConfig(project.getAlertsTopic()))
        .containsEntry("message.timestamp.type", "LogAppendTime");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cleanup.policy=compact",
        "source.cleanup.policy=compact,delete",
        "retention.ms=1000",
        "state.retention.bytes=1000",
        "state.max.message.bytes=1000",
        "message.timestamp.before.max.ms=1000"
      })
  void anOverrideThatBreaksCountingIsRefused(String override) {
    String[] parts = override.split("=", -1);
    assertThatThrownBy(
            () -> new KafkaClientFactory("unused", Map.of("topic." + parts[0], parts[1]), null))
        .hasMessageContaining("kafka.topic." + parts[0]);
  }

  @Test
  void aRecordThatDoesNotFitTheSourceTopicIsRefusedWithNothingSent() throws Exception {
    TestProject project =
        createProject("large", "admin").addSettings("kafka.topic.source.max.message.bytes = 50000");
    String oversized = formatEvent(10) + "\n" + formatEvent(60_000);
    try (InProcessLayers layers = new InProcessLayers(project);
        TopicAdmin topics = adminKafka.createTopicAdmin()) {
      ApiClient.Response refused =
          layers.getClient().post("/v1/sources/payments/events", oversized);
      assertThat(refused.status()).as("%s", refused.body()).isEqualTo(413);
      assertThat(refused.getDetail()).contains("Line 2", "max.message.bytes", "Nothing was sent");
      Path file = Files.writeString(directory.resolve("large.jsonl"), oversized);
      assertThat(project.tryRun("send", file).err()).contains("large.jsonl:2", "Nothing was sent");
      assertThat(topics.getHighWatermarks("large.payments").offsets()).containsOnly(0L);

      // Together these fill several producer batches that are larger than the topic's limit.
      String fitting =
          Stream.generate(() -> formatEvent(48_000)).limit(20).collect(Collectors.joining("\n"));
      ApiClient.Response accepted = layers.getClient().post("/v1/sources/payments/events", fitting);
      assertThat(accepted.status()).as("%s", accepted.body()).isEqualTo(200);
      await()
          .atMost(ChildProcess.TIMEOUT)
          .untilAsserted(() -> assertThat(lookUpUses(project, "c1")).isEqualTo(20));
    }
  }

  /** Grants the rows of the ACL table in docs/kafka.md to the user "tandem". */
  private static void grantDocumentedAcls(
      String name, String sourceTopic, Predicate<AclOperation> filter) throws Exception {
    List<AclBinding> bindings = new ArrayList<>();
    Pattern.compile("(?m)^\\| (\\w+) \\| (prefix )?`(.+?)` \\| ([\\w, ]+) \\|")
        .matcher(Files.readString(Path.of("../docs/kafka.md")))
        .results()
        .forEach(row ->
            Pattern.compile(", ")
                .splitAsStream(row.group(4))
                .map(operation -> AclOperation.fromString(toSnakeCase(operation)))
                .filter(filter)
                .forEach(operation ->
                    bindings.add(
                        new AclBinding(
                            new ResourcePattern(
                                ResourceType.fromString(toSnakeCase(row.group(1))),
                                row.group(3)
                                    .replace("<name>", name)
                                    .replace("<source topic>", sourceTopic),
                                row.group(2) == null ? PatternType.LITERAL : PatternType.PREFIXED),
                            new AccessControlEntry(
                                "User:tandem", "*", operation, AclPermissionType.ALLOW)))));
    assertThat(bindings).isNotEmpty();
    admin.createAcls(bindings).all().get();
    for (AclBinding binding : bindings) {
      await()
          .pollDelay(java.time.Duration.ZERO)
          .until(() -> !admin.describeAcls(binding.toFilter()).values().get().isEmpty());
    }
  }

  private static String toSnakeCase(String name) {
    return name.replaceAll("(?<=[a-z])(?=[A-Z])", "_");
  }

  private TestProject createProject(String name, String user) throws IOException {
    TestProject project = CardProject.create(directory, name, "kafka = " + broker.getAddress());
    for (var setting : getClientSettings(user).entrySet()) {
      project.addSettings("kafka." + setting.getKey() + " = " + setting.getValue());
    }
    return project;
  }

  private static Map<String, String> getClientSettings(String user) {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config", formatLogin(user) + ";");
  }

  private static String formatLogin(String user) {
    return "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"secret\""
        .formatted(user);
  }

  private static void createTopic(String name, Map<String, String> settings) throws Exception {
    admin.createTopics(List.of(new NewTopic(name, 2, (short) 1).configs(settings))).all().get();
    await().until(() -> admin.listTopics().names().get().contains(name));
  }

  private static Map<String, String> describeConfig(String topic) throws Exception {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return admin.describeConfigs(List.of(resource)).values().get(resource).get().entries().stream()
        .filter(entry -> entry.value() != null)
        .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
  }

  /** Returns an event with {@code paddingLength} random letters, which LZ4 cannot compress. */
  private static String formatEvent(int paddingLength) {
    String padding =
        new Random()
            .ints(paddingLength, 'a', 'z' + 1)
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    return "{\"card\": \"c1\", \"ts\": \"%s\", \"padding\": \"%s\"}"
        .formatted(Instant.now().minusSeconds(1), padding);
  }
}

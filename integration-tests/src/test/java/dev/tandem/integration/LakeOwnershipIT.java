package dev.tandem.integration;

import static dev.tandem.cli.CardProject.lookUpUses;
import static dev.tandem.cli.CardProject.writeEvents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.alerting.AlertTopics;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.CardProject;
import dev.tandem.cli.CommandResult;
import dev.tandem.cli.TestProject;
import dev.tandem.features.codec.Json;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.NamespaceOwnership;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.runtime.TandemClient;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Several lakes with one project name on one Kafka. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LakeOwnershipIT {
  private static final String OTHER_LAKE = "belong to another lake";

  @TempDir static Path brokerDirectory;
  private static EmbeddedKafka broker;
  private static KafkaClientFactory kafka;

  @TempDir Path directory;

  @BeforeAll
  static void startBroker() {
    broker = EmbeddedKafka.start(brokerDirectory);
    kafka = new KafkaClientFactory(broker.getAddress());
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void aSecondLakeIsRefusedUntilItHasAnEnvironment() throws IOException {
    TestProject production = createProject("production", "shop");
    production.run("send", writeEvents(production, "c1", 10));
    production.run("batch");
    TestProject copy = production.copyTo(directory.resolve("copy"));
    TestProject empty = createProject("empty", "shop");
    try (InProcessLayers _ = new InProcessLayers(production)) {
      for (TestProject second : List.of(copy, empty)) {
        assertRefused(second.tryRun("batch"), OTHER_LAKE);
        assertRefused(second.tryRun("apply", "--skip-parity"), OTHER_LAKE);
        assertRefused(second.tryRun("forget", "card", "c1"), OTHER_LAKE);
        assertRefused(second.tryRun("speed"), OTHER_LAKE);
        assertRefused(second.tryRun("serve", "--port", 0), OTHER_LAKE);
        assertRefused(second.tryRun("up", "--port", 0), OTHER_LAKE);
        assertRefused(second.tryRun("claim"), "Stop");
      }

      copy.addSettings("environment = staging").run("batch");
      try (InProcessLayers _ = new InProcessLayers(copy);
          TopicAdmin topics = kafka.createTopicAdmin()) {
        production.run("send", "--wait", writeEvents(production, "c1", 10));
        await()
            .atMost(ChildProcess.TIMEOUT)
            .untilAsserted(() -> {
              assertThat(lookUpUses(copy, "c1")).isEqualTo(20);
              assertThat(readAlertIds(copy)).isNotEmpty();
              assertThat(readAlertIds(production)).isNotEmpty();
            });
        assertThat(readAlertIds(copy)).doesNotContainAnyElementsOf(readAlertIds(production));
        assertThat(AlertTopics.readMessages(openProject(copy), kafka))
            .allMatch(message -> message.contains("\"environment\":\"staging\""));
        assertThat(AlertTopics.readMessages(openProject(production), kafka))
            .noneMatch(message -> message.contains("environment"));

        String productionUrl = TandemClient.require(production.openWorkspace()).url();
        assertRefused(
            CommandResult.runWithEnvironment(
                Map.of("TANDEM_SERVER", productionUrl), copy.directory(), "get", "card", "c1"),
            "does not run in the environment 'staging'");
        String stagingUrl = TandemClient.require(copy.openWorkspace()).url();
        assertThat(
                CommandResult.runWithEnvironment(
                        Map.of("TANDEM_SERVER", stagingUrl), copy.directory(), "get", "card", "c1")
                    .status())
            .isZero();

        copy.run("batch");
        copy.run("forget", "card", "c1");
        assertThat(lookUpUses(copy, "c1")).isZero();
        assertThat(lookUpUses(production, "c1")).isEqualTo(20);
        assertThat(topics.getLogStartOffsets(openProject(production).getSpeedName()).offsets())
            .containsOnly(0L);
        assertThat(topics.getLogStartOffsets("shop.payments").offsets()).containsOnly(0L);
      }
    }
  }

  @Test
  void oneLakeCannotServeTwoEnvironments() throws IOException {
    TestProject production = createProject("production", "single");
    production.run("batch");
    TestProject staging =
        createProject("staging", "single")
            .addSettings("environment = staging", "lake = " + getLakePath(production));

    String message = "belongs to the default environment";
    assertRefused(staging.tryRun("batch"), message);
    assertRefused(staging.tryRun("import", writeEvents(staging, "c1", 1)), message);
    assertRefused(staging.tryRun("rollback"), message);
    production.run("batch");
  }

  @Test
  void readOnlyCommandsClaimNothing() throws IOException {
    TestProject reader = createProject("reader", "unclaimed");
    reader.run("send", writeEvents(reader, "c1", 3));
    Path rows =
        Files.writeString(directory.resolve("rows.csv"), "card,at\nc1," + java.time.Instant.now());
    reader.run("training-set", rows, "--out", directory.resolve("first.csv"));

    createProject("production", "unclaimed").run("batch");
    reader.run("training-set", rows, "--out", directory.resolve("second.csv"));
    assertThat(Files.readString(directory.resolve("second.csv")).strip()).endsWith(",3");
  }

  @Test
  void aDeploymentWithNoOwnerRecordKeepsItsTopics() throws Exception {
    TestProject production = createProject("production", "released");
    TestProject empty = createProject("empty", "released");
    try (InProcessLayers _ = new InProcessLayers(production)) {
      production.run("send", "--wait", writeEvents(production, "c1", 3));
      assertRefused(empty.tryRun("batch"), OTHER_LAKE);
      production.run("batch");
    }

    // Only the manifest shows that the topics are this lake's: the command has no local state.
    try (Admin admin = Admin.create(kafka.mergeClientConfig(Map.of()))) {
      admin.deleteTopics(List.of("released.speed.owner")).all().get();
      await().until(() -> !admin.listTopics().names().get().contains("released.speed.owner"));
    }
    LocalFiles.delete(getLakePath(production).resolve("identity"));
    TestProject job =
        createProject("job", "released").addSettings("lake = " + getLakePath(production));
    assertRefused(empty.tryRun("batch"), OTHER_LAKE);
    assertRefused(
        CommandResult.runWithEnvironment(
            Map.of("TANDEM_ENVIRONMENT", "staging"), job.directory(), "batch"),
        "default environment");
    job.run("batch");
    assertRefused(empty.tryRun("batch"), OTHER_LAKE);
  }

  @Test
  void aLakeThatIsReadOnlyForTheFirstProcessKeepsItsTopics() throws IOException {
    Path lake = Files.createDirectory(directory.resolve("lake"));
    // A dangling link reads as a missing directory, and not even root can create files in it.
    Path identity = Files.createSymbolicLink(lake.resolve("identity"), directory.resolve("absent"));
    TestProject speed = createProject("speed", "readonly").addSettings("lake = " + lake);
    TestProject job = createProject("job", "readonly").addSettings("lake = " + lake);
    claimNamespace(speed);
    try (InProcessLayers _ = new InProcessLayers(speed)) {
      speed.run("send", "--wait", writeEvents(speed, "c1", 3));
    }

    claimNamespace(job);
    assertRefused(createProject("empty", "readonly").tryRun("batch"), OTHER_LAKE);
    Files.delete(identity);
    claimNamespace(job);
    claimNamespace(speed);

    // The completed claim has the lake's id, so the same directory with no id is refused.
    LocalFiles.delete(identity);
    assertRefused(job.tryRun("batch"), "has another id");
  }

  @Test
  void claimContinuesWithAMovedLakeAndWithARestoredOne() throws IOException {
    TestProject project = createProject("production", "restored");
    Path backup = directory.resolve("backup");
    Path moved = directory.resolve("moved");
    try (InProcessLayers _ = new InProcessLayers(project);
        TopicAdmin topics = kafka.createTopicAdmin()) {
      project.run("batch");
      TestProject.copyRecursively(getLakePath(project), backup);
      project.run("send", "--wait", writeEvents(project, "c1", 5));
      project.run("batch");
      project.run("batch");
      Project opened = openProject(project);
      var covered = opened.lake().getCatalog().findManifest(2).orElseThrow().speedPosition();
      await()
          .atMost(ChildProcess.TIMEOUT)
          .until(() -> topics.getLogStartOffsets(opened.getSpeedName()).equals(covered));
    }

    TestProject.copyRecursively(getLakePath(project), moved);
    assertRefused(project.addSettings("lake = " + moved).tryRun("batch"), "tandem claim");
    assertThat(project.run("claim", "--json")).contains("\"rebuild\":false");
    project.run("batch");
    assertRefused(project.addSettings("lake =").tryRun("batch"), OTHER_LAKE);

    assertThat(project.addSettings("lake = " + backup).run("claim", "--json"))
        .contains("\"rebuild\":true");
    project.run("apply", "--skip-parity");
    try (InProcessLayers _ = new InProcessLayers(project)) {
      await()
          .atMost(ChildProcess.TIMEOUT)
          .untilAsserted(() -> assertThat(lookUpUses(project, "c1")).isEqualTo(5));
    }
  }

  @Test
  void aProjectWithTheEmbeddedBrokerMovesWithNoStep() throws IOException {
    TestProject original = CardProject.create(directory.resolve("original"), "laptop");
    original.run("send", writeEvents(original, "c1", 2));
    original.run("batch");
    TestProject moved = original.copyTo(directory.resolve("moved"));
    LocalFiles.delete(original.directory());
    assertThat(moved.run("batch")).contains("Batch view 2");

    TestProject.copyRecursively(getLakePath(moved), moved.directory().resolve("second"));
    assertRefused(moved.addSettings("lake = second").tryRun("batch"), OTHER_LAKE);
  }

  @Test
  void aCopiedEmbeddedBrokerCannotWriteToTheOriginalsLake() throws IOException {
    TestProject original =
        CardProject.create(
            directory.resolve("original"), "laptop", "lake = " + directory.resolve("lake"));
    original.run("send", writeEvents(original, "c1", 2));
    original.run("batch");
    TestProject copy = original.copyTo(directory.resolve("copy"));
    assertRefused(copy.tryRun("batch"), "embedded Kafka");

    LocalFiles.delete(original.directory());
    assertThat(copy.run("batch")).contains("Batch view 2");
  }

  private TestProject createProject(String subdirectory, String name) throws IOException {
    return CardProject.create(
        directory.resolve(subdirectory), name, "kafka = " + broker.getAddress());
  }

  private static void claimNamespace(TestProject project) {
    try (NamespaceOwnership ownership = new NamespaceOwnership(openProject(project), kafka, null)) {
      ownership.claim();
    }
  }

  private static Project openProject(TestProject project) {
    return project.openWorkspace().openProject().loadActiveDeployment();
  }

  private static Path getLakePath(TestProject project) {
    return project.directory().resolve(".tandem/lake");
  }

  private static List<String> readAlertIds(TestProject project) {
    return AlertTopics.readMessages(openProject(project), kafka).stream()
        .map(message -> Json.parseFields(message.getBytes(StandardCharsets.UTF_8)).get("id"))
        .toList();
  }

  private static void assertRefused(CommandResult result, String expectedMessage) {
    assertThat(result.status()).as(result.out() + result.err()).isNotZero();
    assertThat(result.err()).contains(expectedMessage);
  }
}

package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.cli.CommandResult;
import dev.tandem.features.codec.Json;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens a stopped project that commit 83972fc wrote, and compares it with that build's own output.
 * src/test/released/record shows what the project contains.
 */
class ReleasedDataIT {
  private static final Path FIXTURE = Path.of("src/test/released/83972fc.tar.gz").toAbsolutePath();
  private static final String LOOKUP_TIME = "2026-06-04T12:00:00Z";
  private static final String BATCH_AS_OF = "2026-06-04T07:00:00Z";
  private static final List<String> CARDS = List.of("c0", "c1", "c2", "c3", "c4");

  @TempDir Path directory;
  private Path project;

  @BeforeEach
  void unpackFixture() throws Exception {
    ChildProcess.startProgram(directory, Map.of(), List.of("tar", "xzf", FIXTURE.toString()))
        .awaitSuccess();
    project = directory.resolve("project");
    // A server uses the first free state directory, and the recorded server had moved to the
    // second.
    Path serving = project.resolve(".tandem/serving");
    LocalFiles.delete(serving.resolve("0"));
    Files.move(serving.resolve("1"), serving.resolve("0"));
  }

  @Test
  void theLakeAndTopicsGiveTheReleasedTrainingSetAndReports() throws IOException {
    Path output = directory.resolve("training.jsonl");
    CommandResult.runSuccessfully(
        project, "training-set", project.resolve("rows.jsonl"), "--out", output);
    assertThat(Files.readString(output)).isEqualTo(readExpected("training.jsonl"));
    assertContainsFields(
        CommandResult.runSuccessfully(project, "runs", "--json"), readExpected("runs.json"));
    assertThat(CommandResult.runSuccessfully(project, "quarantine")).contains("not valid JSON");
    assertThat(CommandResult.runSuccessfully(project, "parity", "--served")).isNotBlank();
  }

  @Test
  void aServerContinuesFromTheReleasedStateThroughABatchARollbackAndAnErasure() throws Exception {
    Map<Path, String> storeIdentities = readStoreIdentities();
    assertThat(storeIdentities).hasSize(4);
    try (ChildProcess up = ChildProcess.startUp(project)) {
      assertReleasedLookups("values", "explain", "stale");
      assertThat(readStoreIdentities())
          .as("stores are reopened, not rebuilt")
          .isEqualTo(storeIdentities);
      assertContainsFields(
          CommandResult.runSuccessfully(project, "alerts", "--json"), readExpected("alerts.json"));

      // Duplicates of an event in the batch view and of one in the speed layer, and an erased
      // event.
      sendPayments(
          formatPayment("p1190", "c0", "2026-06-04T01:30:00Z"),
          formatPayment("p1398", "c0", "2026-06-04T11:54:00Z"),
          formatPayment("p7", "c4", "2026-06-01T14:21:00Z"));
      assertReleasedLookups("values");

      CommandResult.runSuccessfully(project, "rollback");
      assertThat(CARDS).map(this::getUseCount).containsExactly(700L, 175L, 175L, 175L, 0L);
      sendPayments(formatPayment("new", "c1", "2026-06-04T11:59:00Z"));
      assertThat(getUseCount("c1")).isEqualTo(176);

      CommandResult.runSuccessfully(project, "batch", "--as-of", BATCH_AS_OF);
      assertThat(CARDS).map(this::getUseCount).containsExactly(700L, 176L, 175L, 175L, 0L);
      CommandResult.runSuccessfully(project, "forget", "card", "c2");
      assertThat(CARDS).map(this::getUseCount).containsExactly(700L, 176L, 0L, 175L, 0L);
      assertContainsFields(
          CommandResult.runSuccessfully(project, "alerts", "--json"), readExpected("alerts.json"));
      assertThat(up.stop()).isZero();
    }
  }

  @Test
  void aRepeatedImportAddsNothingAndAFullBatchGivesTheReleasedValues() throws Exception {
    Location ingestBatchDirectory = getLake().root().resolve("loads").resolve("payments");
    List<Location> releasedIngestBatches = ingestBatchDirectory.list();
    CommandResult.runSuccessfully(project, "import", project.resolve("history.jsonl"));
    assertThat(ingestBatchDirectory.list()).isEqualTo(releasedIngestBatches);
    CommandResult.runSuccessfully(project, "batch", "--full", "--as-of", BATCH_AS_OF);
    try (ChildProcess _ = ChildProcess.startUp(project)) {
      assertReleasedLookups("values", "stale");
    }
  }

  @Test
  void aDamagedManifestStopsCommandsUntilAFullBatchReplacesIt() throws Exception {
    List<Location> manifests = getLake().root().resolve("manifests").list();
    for (Location manifest : manifests) {
      Files.writeString(manifest.findLocalPath().orElseThrow(), "{\"format\": 1, \"vers");
    }
    for (String command : List.of("status", "plan", "batch", "apply", "rollback", "up")) {
      CommandResult result = CommandResult.run(project, command);
      assertThat(result.status()).as(command).isEqualTo(1);
      assertThat(result.err())
          .as(command)
          .contains(manifests.getLast() + " is damaged", "tandem batch --full");
    }
    CommandResult.runSuccessfully(project, "batch", "--full", "--as-of", BATCH_AS_OF);
    try (ChildProcess _ = ChildProcess.startUp(project)) {
      assertReleasedLookups("values", "stale");
    }
  }

  @Test
  void aServerUsesTheViewThatTheReleaseLoadedIntoRedis() throws Exception {
    // Without these files, only Redis has the batch view's pages.
    Lake lake = getLake();
    lake.getCatalog()
        .findLatest()
        .orElseThrow()
        .aggregations()
        .forEach(fileGroup ->
            fileGroup
                .files()
                .forEach(file ->
                    lake.getLayout()
                        .getFileGroupDirectory(fileGroup)
                        .resolve(file.name())
                        .delete()));
    String port = String.valueOf(ChildProcess.findFreePort());
    List<String> command =
        List.of(
            ExternalService.requireProgram("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            port,
            "--save",
            "");
    try (ChildProcess _ =
            ChildProcess.startProgram(directory.resolve("redis"), Map.of(), command)
                .awaitOutput("Ready to accept connections");
        ChildProcess _ =
            ChildProcess.startUp(project, Map.of("TANDEM_STORE", "redis://127.0.0.1:" + port))) {
      assertReleasedLookups("values", "explain", "stale");
    }
  }

  private Lake getLake() {
    return new Lake(Location.of(project.resolve(".tandem/lake")));
  }

  /** Returns the id that RocksDB gave each local store when it was created. */
  private Map<Path, String> readStoreIdentities() throws IOException {
    Map<Path, String> identities = new HashMap<>();
    for (String role : List.of("speed", "serving")) {
      try (Stream<Path> files = Files.walk(project.resolve(".tandem").resolve(role))) {
        for (Path file : files.filter(path -> path.endsWith("IDENTITY")).toList()) {
          identities.put(file, Files.readString(file));
        }
      }
    }
    return identities;
  }

  private static String formatPayment(String id, String card, String time) {
    return Json.toText(Json.createObject("payment_id", id, "card", card, "amount", 1, "ts", time));
  }

  private void sendPayments(String... payments) throws IOException {
    CommandResult.runSuccessfully(
        project,
        "send",
        "--wait",
        Files.write(Files.createTempFile(directory, "payments", ".jsonl"), List.of(payments)));
  }

  private long getUseCount(String card) {
    String result =
        CommandResult.runSuccessfully(
            project, "get", "card", card, "--at", LOOKUP_TIME, "--features", "uses", "--json");
    return Long.parseLong(parseMembers(parseMembers(result).get("values")).get("uses"));
  }

  private void assertReleasedLookups(String... fields) throws IOException {
    // After a restart, values are stale until the speed layer has sent a heartbeat.
    await()
        .atMost(ChildProcess.TIMEOUT)
        .until(() ->
            parseMembers(CommandResult.runSuccessfully(project, "get", "everyone", "--json"))
                .get("stale")
                .equals("[]"));
    for (String card : CARDS) {
      assertSameFields(
          CommandResult.runSuccessfully(
              project, "get", "card", card, "--at", LOOKUP_TIME, "--explain", "--json"),
          readExpected(card + ".json"),
          fields);
    }
    assertSameFields(
        CommandResult.runSuccessfully(
            project, "get", "everyone", "--at", LOOKUP_TIME, "--explain", "--json"),
        readExpected("everyone.json"),
        fields);
  }

  /** Compares the fields as text, so that numbers must be equal in every digit. */
  private static void assertSameFields(String actual, String expected, String... fields) {
    for (String field : fields) {
      assertThat(parseMembers(actual)).containsEntry(field, parseMembers(expected).get(field));
    }
  }

  /** Allows fields that the release did not print. */
  private static void assertContainsFields(String actual, String expected) throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    assertContainsFields(mapper.readTree(actual), mapper.readTree(expected));
  }

  private static void assertContainsFields(JsonNode actual, JsonNode expected) {
    if (expected.isObject()) {
      expected.forEachEntry((name, value) -> assertContainsFields(actual.path(name), value));
    } else if (expected.isArray()) {
      assertThat(actual).hasSameSizeAs(expected);
      for (int index = 0; index < expected.size(); index++) {
        assertContainsFields(actual.get(index), expected.get(index));
      }
    } else {
      assertThat(actual).isEqualTo(expected);
    }
  }

  private static Map<String, String> parseMembers(String json) {
    return Json.parseFields(json.getBytes(UTF_8));
  }

  private String readExpected(String name) throws IOException {
    return Files.readString(directory.resolve("expected").resolve(name));
  }
}

package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.broker.EmbeddedKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that only read leave the lake and Kafka's topics as they were. */
class ReadOnlyCommandsTest {
  private static final String DEFINITION =
      """
      name: NAME
      sources:
        s:
          time: ts
          columns: {k: string, x: long, ts: timestamp}
          checks: {sane: {expect: x < 1000, else: block}}
      views:
        v:
          source: s
          key: [k]
          features:
            total: {agg: sum(x), window: sliding 7d}
          alerts:
            large: {when: total > 2, every: 1h}
      """;

  private static EmbeddedKafka broker;

  @TempDir Path directory;

  @BeforeAll
  static void startKafka(@TempDir Path state) {
    broker = EmbeddedKafka.start(state);
  }

  @AfterAll
  static void stopKafka() {
    broker.close();
  }

  @Test
  void commandsOnAnUnappliedDefinitionChangeNoSharedState() throws Exception {
    String active = writeDefinition(DEFINITION.replace("NAME", "shared"));
    sendValues(1, 2);
    runSuccessfully("batch");
    sendValues(4);
    writeDefinition(
        active.replace("time: ts", "time: ts\n    topic: other").replace("{k:", "{y: long, k:"));
    sendValues(8);

    assertNoSharedChange("training-set", writeRows(), "--out", directory.resolve("out.csv"));
    assertThat(Files.readAllLines(directory.resolve("out.csv"))).endsWith("a,2025-01-02,15");
    assertNoSharedChange("quarantine");
    assertThat(assertNoSharedChange("alerts", "--replay", "--to", "2025-01-02")).contains("firing");
    assertNoSharedChange("freshness", writeRows());
    assertThat(assertNoSharedChange("parity", "--cuts", 1)).contains("over 4 records");
    assertNoSharedChange("plan");
    assertNoSharedChange("runs");

    writeDefinition(active);
    assertNoSharedChange("training-set", writeRows(), "--out", directory.resolve("out.csv"));
    assertThat(Files.readAllLines(directory.resolve("out.csv"))).endsWith("a,2025-01-02,7");
    runSuccessfully("freshness", writeRows());
    assertThat(directory.resolve(".tandem/lake/reports/freshness.json")).exists();
  }

  @Test
  void applySavesItsParityReportOnlyIfItPublishes() throws IOException {
    String active = writeDefinition(DEFINITION.replace("NAME", "applying"));
    sendValues(1, 20);
    runSuccessfully("batch");
    writeDefinition(active.replace("x < 1000", "x < 10"));
    Path report = directory.resolve(".tandem/lake/reports/parity.json");

    CommandResult blocked = runCommand("apply");
    assertThat(blocked.out()).contains("Parity holds", "over 2 records");
    assertThat(blocked.status()).isEqualTo(1);
    assertThat(report).doesNotExist();

    runSuccessfully("apply", "--accept");
    assertThat(report).exists();
  }

  @Test
  void streamedBlockingRecordStopsOnlyBatchRunsUntilAccepted() throws IOException {
    writeDefinition(DEFINITION.replace("NAME", "blocking"));
    sendValues(1, 5_000, 2);

    assertThat(runCommand("batch").status()).isEqualTo(1);
    assertThat(runCommand("status", "--json").out()).contains("\"blocked\":true");
    assertThat(runSuccessfully("quarantine")).contains("1 record: it fails check sane", "5000");

    assertThat(runSuccessfully("batch", "--accept"))
        .contains("2 events added; 1 quarantined", "Accepted: s, sane");
    assertThat(runCommand("status", "--json").out()).contains("\"blocked\":false");
  }

  /** Runs a command that must succeed, and returns its output. */
  private String assertNoSharedChange(String command, Object... arguments) throws Exception {
    Map<Path, Integer> checksums = computeLakeChecksums();
    Set<String> topics = listTopics();
    String output = runSuccessfully(command, arguments);
    assertThat(computeLakeChecksums()).as("the lake after %s", command).isEqualTo(checksums);
    assertThat(listTopics()).as("the topics after %s", command).isEqualTo(topics);
    return output;
  }

  private Map<Path, Integer> computeLakeChecksums() throws IOException {
    Path lake = directory.resolve(".tandem/lake");
    Map<Path, Integer> checksums = new TreeMap<>();
    try (Stream<Path> files = Files.walk(lake)) {
      for (Path file : files.toList()) {
        checksums.put(
            lake.relativize(file),
            Files.isDirectory(file) ? 0 : Arrays.hashCode(Files.readAllBytes(file)));
      }
    }
    return checksums;
  }

  private static Set<String> listTopics() throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.getAddress()))) {
      return admin.listTopics().names().get();
    }
  }

  private String writeDefinition(String text) throws IOException {
    Files.writeString(directory.resolve("tandem.yaml"), text);
    return text;
  }

  private Path writeRows() throws IOException {
    return Files.writeString(directory.resolve("rows.csv"), "k,at\na,2025-01-02\n");
  }

  private void sendValues(int... values) throws IOException {
    String csv =
        IntStream.of(values)
            .mapToObj(x -> "a," + x + ",2025-01-01")
            .collect(Collectors.joining("\n", "k,x,ts\n", "\n"));
    runSuccessfully("send", Files.writeString(directory.resolve("events.csv"), csv));
  }

  private String runSuccessfully(String command, Object... arguments) {
    CommandResult result = runCommand(command, arguments);
    assertThat(result.status()).as(result.err()).isZero();
    return result.out();
  }

  private CommandResult runCommand(String command, Object... arguments) {
    return CommandResult.runWithEnvironment(
        Map.of("TANDEM_KAFKA", broker.getAddress()), directory, command, arguments);
  }
}

package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checks that keep imports and training sets from giving wrong or harmful output. */
class TrainingGuardsTest {
  private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");
  private static final AtomicInteger PROJECT_COUNT = new AtomicInteger();
  private static EmbeddedKafka broker;

  @TempDir Path directory;
  private Plan plan;

  @BeforeAll
  static void startBroker(@TempDir Path brokerDirectory) {
    broker = EmbeddedKafka.start(brokerDirectory.resolve("kafka"));
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @BeforeEach
  void createProject() throws IOException {
    String definition =
        """
        name: guards%s
        sources: {s: {time: ts, columns: {k: string, note: string, ts: timestamp}}}
        views:
          v:
            source: s
            key: [k]
            features:
              n: {agg: count(*), window: sliding 30d}
              last_note: {agg: last(note), window: sliding 30d}
        """
            .formatted(PROJECT_COUNT.incrementAndGet());
    writeDefinition(definition);
  }

  private void writeDefinition(String definition) throws IOException {
    Files.writeString(directory.resolve("tandem.yaml"), definition);
    plan = DefinitionCompiler.compile(definition);
  }

  @Test
  void importedEventsDoNotMaskAReplay() throws IOException {
    runOk("import", writeFile("history.jsonl", createEvents(0, 3)));
    produce(createEvents(3, 4), false);
    Path rows = writeFile("rows.csv", List.of("k,at", "a,2025-01-02"));

    for (CommandResult result : List.of(buildTrainingSet(rows), run("freshness", rows))) {
      assertThat(result.status()).as(result.out()).isEqualTo(1);
      assertThat(result.err()).contains("1 of 1 records", "arrival: ts");
    }
    assertThat(directory.resolve("out.csv")).doesNotExist();
  }

  @Test
  void theSummaryCountsTheEventsThatArrivalHid() throws IOException {
    runOk("import", writeFile("history.jsonl", createEvents(0, 3)));
    produce(createEvents(3, 5), false);
    // No row has the key of the first event, and the second is before every row's window.
    produce(
        List.of("{\"k\": \"b\", \"ts\": \"2025-01-01\"}", "{\"k\": \"a\", \"ts\": \"2024-06-01\"}"),
        false);
    Path rows =
        writeFile(
            "rows.csv",
            List.of("k,at", "a,2024-01-01", "a,2025-01-02", "a,2025-01-03", "a,2999-01-01"));

    assertThat(buildTrainingSet(rows).out()).contains("Arrival hid 2 events");
    assertThat(
            parseOutput(buildTrainingSet(rows, "--json")).path("events_hidden_by_arrival").asInt())
        .isEqualTo(2);
    assertThat(runOk("freshness", rows).out()).contains("Arrival hid 2 events");
    assertThat(
            parseOutput(run("freshness", rows, "--json")).path("events_hidden_by_arrival").asInt())
        .isEqualTo(2);
  }

  @Test
  void oneLateRecordInALargeTopicIsNoReplay() throws IOException {
    runOk("import", writeFile("history.jsonl", createEvents(0, 3)));
    produce(createEvents(3, 4), false);
    produce(createEvents(2_000, 2_200), false);

    CommandResult result = buildTrainingSet(writeFile("rows.csv", List.of("k,at", "a,2025-01-02")));
    assertThat(result.status()).as(result.err()).isZero();
    assertThat(result.out()).contains("Arrival hid 1 event ");
  }

  @Test
  void historyThatTheTopicDuplicatesStopsTheRunUntilItIsCorrected() throws IOException {
    Path history = writeFile("history.jsonl", createEvents(0, 4));
    runOk("import", history);
    produce(createEvents(1, 5), true);
    Path rows = writeFile("rows.csv", List.of("k,at", "a,2025-01-02"));

    for (CommandResult result : List.of(buildTrainingSet(rows), run("batch"))) {
      assertThat(result.status()).as(result.out()).isEqualTo(1);
      assertThat(result.err())
          .contains("3 of the 4 imported events", "'id'", "--until 2025-01-01T00:01:00Z");
    }
    runOk("import", history, "--replace", "--until", "2025-01-01T00:01:00Z");
    runOk("batch");
    assertThat(buildTrainingSet(rows).status()).isZero();
    assertThat(Files.readAllLines(directory.resolve("out.csv"))).contains("a,2025-01-02,5,");
  }

  @Test
  void anImportThatEndsWithTheTopicsRecordsIsRefused() throws IOException {
    produce(createEvents(900, 1_300), true);
    runOk("batch");
    Path history = writeFile("history.jsonl", createEvents(0, 1_000));

    CommandResult refused = run("import", history);
    assertThat(refused.status()).as(refused.out()).isEqualTo(1);
    assertThat(refused.err())
        .contains("100 of the 1,000 imported events", "'id'", "--until", "Nothing was imported");

    runOk("import", history, "--until", START.plusSeconds(60 * 900));
    assertThat(buildTrainingSet(writeFile("rows.csv", List.of("k,at", "a,2025-01-02"))).status())
        .isZero();
    assertThat(Files.readAllLines(directory.resolve("out.csv"))).contains("a,2025-01-02,1300,");
  }

  @Test
  void aFewEqualEventsOrAnAcceptedOverlapStopNothing() throws IOException {
    runOk("import", writeFile("history.jsonl", createEvents(0, 4)));
    produce(createEvents(3, 5), true);
    runOk("batch");

    produce(createEvents(0, 3), true);
    assertThat(run("batch").status()).isEqualTo(1);
    runOk("batch", "--accept");
    produce(
        List.of("{\"k\": \"b\", \"ts\": \"2025-01-01\"}", "{\"k\": \"b\", \"ts\": \"2025-01-02\"}"),
        true);
    runOk("batch");
  }

  @Test
  void refusedTopicChangeArchivesNothing() throws IOException {
    runOk("import", writeFile("history.jsonl", createEvents(0, 4)));
    runOk("batch");
    String original = plan.text();
    writeDefinition(original.replace("{time: ts,", "{topic: other-topic, time: ts,"));
    produce(createEvents(0, 4), true);

    assertThat(run("apply").err()).contains("4 of the 4 imported events");

    writeDefinition(original);
    runOk("batch");
    assertThat(buildTrainingSet(writeFile("rows.csv", List.of("k,at", "a,2025-01-02"))).status())
        .isZero();
    assertThat(Files.readAllLines(directory.resolve("out.csv"))).contains("a,2025-01-02,4,");
  }

  @Test
  void removingIdChecksThePublishedOverlap() throws IOException {
    String withoutId = plan.text();
    writeDefinition(withoutId.replace("{time: ts,", "{id: [k, ts], time: ts,"));
    runOk("import", writeFile("history.jsonl", createEvents(0, 4)));
    produce(createEvents(0, 4), true);
    runOk("batch");
    writeDefinition(withoutId);

    CommandResult refused = run("apply");
    assertThat(refused.status()).as(refused.out()).isEqualTo(1);
    assertThat(refused.err()).contains("4 of the 4 imported events");
  }

  @Test
  void overlapRefusalIsReportedAsBlockedRun() throws IOException {
    runOk("import", writeFile("history.jsonl", createEvents(0, 4)));
    produce(createEvents(1, 5), true);
    assertThat(run("batch").status()).isEqualTo(1);

    assertThat(run("status").out()).contains("blocked the last batch run");
    assertThat(runOk("runs", 1).out()).contains("history overlap", "3 of 4");
  }

  @Test
  void acceptedImportPassesLaterOverlapChecks() throws IOException {
    produce(createEvents(0, 4), true);
    runOk("batch");
    runOk("import", writeFile("history.jsonl", createEvents(0, 4)), "--accept");

    CommandResult training =
        buildTrainingSet(writeFile("rows.csv", List.of("k,at", "a,2025-01-02")));
    assertThat(training.status()).as(training.err()).isZero();
    assertThat(Files.readAllLines(directory.resolve("out.csv"))).contains("a,2025-01-02,8,");
    runOk("batch");
  }

  @Test
  void delimitedOutputEscapesFormulasUnlessRaw() throws IOException {
    runOk(
        "import",
        writeFile(
            "history.jsonl",
            List.of("{\"k\": \"a\", \"note\": \"=SUM(1,2)\", \"ts\": \"2025-01-01\"}")));
    Path rows =
        writeFile(
            "rows.csv",
            List.of(
                "k,at,=own", "a,2025-01-02,-5", "-b_1,2025-01-02,+1.5e3", "c,2025-01-02,@SUM(A1)"));
    Path tsv = directory.resolve("out.tsv");

    assertThat(buildTrainingSet(rows).out()).contains("Escaped 3 cells", "--csv-raw");
    assertThat(Files.readAllLines(directory.resolve("out.csv")))
        .containsExactly(
            "k,at,'=own,n,last_note",
            "a,2025-01-02,-5,1,\"'=SUM(1,2)\"",
            "-b_1,2025-01-02,+1.5e3,0,",
            "c,2025-01-02,'@SUM(A1),0,");
    assertThat(
            parseOutput(run("training-set", rows, "--out", tsv, "--json"))
                .path("cells_escaped")
                .asInt())
        .isEqualTo(3);
    assertThat(Files.readString(tsv)).contains("\t'=SUM(1,2)");
    assertThat(buildTrainingSet(rows, "--csv-raw").out())
        .contains("Wrote")
        .doesNotContain("Escaped");
    assertThat(Files.readString(directory.resolve("out.csv")))
        .contains("=own", "=SUM(1,2)")
        .doesNotContain("'");
  }

  @Test
  void aGridPastTheRowLimitIsRefused() throws IOException {
    importKeys(1_000);

    CommandResult result =
        CommandResult.run(
            directory,
            "training-set",
            "--every",
            "1s",
            "--from",
            "2025-01-01",
            "--to",
            "2025-04-03",
            "--out",
            directory.resolve("out.csv"));
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("7,948,801,000 rows", "1,000 keys", "100,000,000");
    assertThat(LocalFiles.list(directory.resolve(".tandem/scratch"))).isEmpty();
  }

  private void importKeys(int keyCount) throws IOException {
    List<String> events =
        IntStream.range(0, keyCount)
            .mapToObj(key -> "{\"k\": " + key + ", \"ts\": \"2025-01-01\"}")
            .toList();
    CommandResult.runSuccessfully(directory, "import", writeFile("history.jsonl", events));
  }

  /** Returns one event of the key "a" for each minute in the range, counted from {@link #START}. */
  private static List<String> createEvents(int fromMinute, int toMinute) {
    return IntStream.range(fromMinute, toMinute)
        .mapToObj(minute -> "{\"k\": \"a\", \"ts\": \"" + START.plusSeconds(60L * minute) + "\"}")
        .toList();
  }

  private void produce(List<String> events, boolean history) {
    KafkaClientFactory kafka = new KafkaClientFactory(broker.getAddress());
    try (TopicAdmin topics = kafka.createTopicAdmin();
        EventProducer sender = new EventProducer(kafka)) {
      topics.createSourceTopics(Project.createLocal(plan, directory.resolve("producer")));
      EventProducer.Delivery delivery = sender.startDelivery(plan.getSource("s"), history);
      events.forEach(event -> delivery.send(event.getBytes(UTF_8)));
      delivery.finish();
    }
  }

  private Path writeFile(String name, List<String> lines) throws IOException {
    return Files.write(directory.resolve(name), lines);
  }

  private CommandResult buildTrainingSet(Path rows, String option) {
    return run("training-set", rows, "--out", directory.resolve("out.csv"), option);
  }

  private CommandResult buildTrainingSet(Path rows) {
    return run("training-set", rows, "--out", directory.resolve("out.csv"));
  }

  private CommandResult run(String command, Object... arguments) {
    return CommandResult.runWithEnvironment(
        Map.of("TANDEM_KAFKA", broker.getAddress()), directory, command, arguments);
  }

  private CommandResult runOk(String command, Object... arguments) {
    CommandResult result = run(command, arguments);
    assertThat(result.status()).as(result.err()).isZero();
    return result;
  }

  private static JsonNode parseOutput(CommandResult result) throws IOException {
    return new ObjectMapper().readTree(result.out());
  }
}

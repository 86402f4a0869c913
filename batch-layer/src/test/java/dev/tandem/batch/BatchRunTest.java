package dev.tandem.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs, applies and erasures against a real broker and lake. */
class BatchRunTest {
  private static SparkRuntime sparkRuntime;
  private static EmbeddedKafka broker;
  private static KafkaClientFactory kafka;

  @TempDir Path directory;

  @BeforeAll
  static void startSparkAndKafka(@TempDir Path state) {
    sparkRuntime = BatchFixture.createSparkRuntime(state);
    broker = EmbeddedKafka.start(state.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
  }

  @AfterAll
  static void stopSparkAndKafka() {
    sparkRuntime.close();
    broker.close();
  }

  @Test
  void aNightlyRunReadsOnlyNewAndRecentEventsAndEqualsAFullOne() {
    String nightlyFeature = "      nightly: {agg: sum(x), window: lifetime, refresh: 1d}\n";
    BatchFixture fixture =
        BatchFixture.of(sparkRuntime, directory, BatchFixture.DEFINITION + nightlyFeature);
    String year =
        IntStream.range(0, 365 * 24)
            .mapToObj(hour ->
                hour + ",a,1," + Instant.parse("2024-01-01T00:00:00Z").plusSeconds(3_600L * hour))
            .collect(Collectors.joining("\n"));
    fixture.importFiles(fixture.writeFile("year.csv", "id,k,x,ts\n" + year));
    assertThat(fixture.runBatch(null, "2024-12-31").eventsRead()).isEqualTo(365 * 24);
    fixture.importFiles(
        fixture.writeFile(
            "day.csv",
"""
id,k,x,ts
new,a,10,2024-12-31 12:00
late,a,20,2024-03-01
5,a,1,2024-01-01 05:00
"""));
    assertThat(fixture.runBatch(null, "2025-01-01").eventsRead()).isEqualTo(25 + 2);
    assertThat(fixture.readServedValues("a", "2025-01-01")).containsExactly(1L, 365 * 24 + 30L);
    Set<String> nightly = readViewEntries(fixture);

    assertThat(
            BatchRun.run(
                    sparkRuntime,
                    fixture.project(),
                    null,
                    new BatchRun.Options(BatchFixture.parseTime("2025-01-01"), true, false))
                .eventsRead())
        .isEqualTo(365 * 24 + 2);
    assertThat(readViewEntries(fixture)).isEqualTo(nightly);
    assertThat(fixture.project().lake().getLayout().getBatchViewRoot().list()).hasSize(2);

    // Inserting a feature view changes the existing aggregation's ordinal, but its tiles are
    // reused.
    BatchFixture edited =
        BatchFixture.of(
            sparkRuntime,
            directory,
            (BatchFixture.DEFINITION + nightlyFeature)
                .replace(
                    "views:",
                    "views:\n"
                        + "  w: {source: s, key: [], features: {m: {agg: count(*), window: sliding"
                        + " 1h}}}"));
    assertThat(edited.runBatch(null, "2025-01-01").eventsRead()).isLessThan(30);
    assertThat(edited.readServedValues("a", "2025-01-01")).containsExactly(1L, 365 * 24 + 30L);

    edited.runBatch(null, "2024-06-01");
    assertThat(edited.readServedValues("a", "2024-06-01")).containsExactly(24L, 152 * 24 + 20L);
  }

  @Test
  void aFailedRunPublishesNothingAndEachRecordIsArchivedOnce() {
    BatchFixture fixture = createProject("blocked");
    sendValues(fixture, true, 1, 2);
    Manifest first = fixture.runBatch(kafka, "2025-02-01").manifest();
    sendValues(fixture, true, 5_000, 4);
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> fixture.runBatch(kafka, "2025-02-01"))
          .hasMessageContaining("s, sane: the number of records that fail this row check");
    }
    assertThat(fixture.project().lake().getCatalog().findLatest()).contains(first);
    assertThat(fixture.readRawTable().count()).isEqualTo(4);

    BatchFixture fixed =
        BatchFixture.of(
            sparkRuntime,
            directory,
            fixture.project().plan().text().replace("block}", "quarantine}"));
    assertThat(
            fixed
                .runBatch(kafka, "2025-02-01")
                .manifest()
                .sources()
                .get("s")
                .position()
                .offsets()
                .stream()
                .mapToLong(Long::longValue)
                .sum())
        .isEqualTo(4);
    assertThat(fixed.readServedValues("a", "2025-02-01")).containsExactly(0L, 7L);
  }

  @Test
  void droppedRecordsAndARecreatedTopicFailTheRun() throws Exception {
    BatchFixture fixture = createProject("dropped");
    fixture.runBatch(kafka, "2025-02-01");
    sendValues(fixture, true, 1);
    try (TopicAdmin topics = kafka.createTopicAdmin();
        Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.servers()))) {
      topics.deleteRecordsBefore("dropped.s", topics.getLastStableOffsets("dropped.s"));
      assertThatThrownBy(() -> fixture.runBatch(kafka, "2025-02-01"))
          .hasMessageContainingAll("dropped offsets 0 to 0 of dropped.s", "--accept-loss");
      assertThat(
              BatchRun.run(
                      sparkRuntime, fixture.project(), kafka, new BatchRun.Options(0, false, true))
                  .manifest()
                  .version())
          .isEqualTo(2);

      admin.deleteTopics(List.of("dropped.s")).all().get();
      org.awaitility.Awaitility.await()
          .until(() -> !admin.listTopics().names().get().contains("dropped.s"));
      topics.createTopics(fixture.project());
      assertThatThrownBy(() -> fixture.runBatch(kafka, "2025-02-01"))
          .hasMessageContaining("recreated");

      sendValues(fixture, true, 2);
      BatchFixture moved = changeTopic("moved", fixture);
      sendValues(moved, true, 4);
      moved.runBatch(kafka, "2025-02-01");
      assertThat(moved.readServedValues("a", "2025-02-01")).containsExactly(0L, 6L);
    }
  }

  @Test
  void aFormerTopicIsArchivedToItsEndAfterATopicChange() {
    BatchFixture before = createProject("before");
    sendValues(before, true, 1);
    before.runBatch(kafka, "2025-02-01");
    sendValues(before, true, 2);
    BatchFixture after = changeTopic("after", before);
    sendValues(after, true, 4);
    after.runBatch(kafka, "2025-02-01");
    assertThat(after.readServedValues("a", "2025-02-01")).containsExactly(0L, 7L);

    // A server writes to the former topic until its cutover.
    sendValues(before, true, 8);
    after.runBatch(kafka, "2025-02-01");
    assertThat(after.readServedValues("a", "2025-02-01")).containsExactly(0L, 15L);

    BatchFixture absent =
        BatchFixture.of(
            sparkRuntime,
            directory,
            after.project().plan().text().replace("topic: after", "topic: absent"));
    BatchRun.apply(sparkRuntime, absent.project(), kafka, new BatchRun.Options(0, false, false));
    sendValues(changeTopic("absent", before), true, 16);
    after.project().lake().getCatalog().rollBack();
    after.runBatch(kafka, "2025-02-01");
    assertThat(after.readServedValues("a", "2025-02-01")).containsExactly(0L, 31L);
  }

  @Test
  void anErasurePublishesNoNewRecordsAndAppliesToAColumnDeclaredLater() {
    BatchFixture fixture = BatchFixture.of(sparkRuntime, directory, BatchFixture.DEFINITION);
    fixture.importFiles(
        fixture.writeFile(
            "first.csv",
            """
            id,k,x,ts,who
            1,a,1,2025-01-01,ann
            2,a,2,2025-01-01,bo
            3,b,4,2025-01-01,bo
            """));
    fixture.runBatch(null, "2025-02-01");
    fixture.importFiles(fixture.writeFile("later.csv", "id,k,x,ts\n4,a,8,2025-01-01"));
    BatchRun.Options options = new BatchRun.Options(0, false, false);
    assertThat(
            BatchRun.eraseEntity(
                    sparkRuntime,
                    fixture.project(),
                    null,
                    Map.of("k", "misspelt"),
                    options,
                    _ -> false)
                .batchView()
                .version())
        .isEqualTo(1);
    BatchRun.eraseEntity(
        sparkRuntime, fixture.project(), null, Map.of("k", "b"), options, _ -> false);
    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(0L, 3L);

    BatchRun.eraseEntity(
        sparkRuntime, fixture.project(), null, Map.of("who", "ann"), options, _ -> false);
    BatchFixture declared =
        BatchFixture.of(
            sparkRuntime,
            directory,
            BatchFixture.DEFINITION.replace("{id: string,", "{id: string, who: string,"));
    declared.runBatch(null, "2025-02-01");
    assertThat(declared.readServedValues("a", "2025-02-01")).containsExactly(0L, 10L);
  }

  private BatchFixture changeTopic(String topic, BatchFixture from) {
    BatchFixture fixture =
        BatchFixture.of(
            sparkRuntime,
            directory,
            from.project().plan().text().replace("time: ts", "time: ts\n    topic: " + topic));
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      topics.createTopics(fixture.project());
    }
    return fixture;
  }

  @Test
  void aTrainingSetStopsOnAReplayUntilArrivalIsDeclared() throws IOException {
    BatchFixture fixture = createProject("replayed");
    sendValues(fixture, false, 1, 2);
    TrainingRows.Origin rows =
        BatchFixture.createRowOrigin(fixture.writeFile("rows.csv", "k,at\na,2025-02-01\n"));
    assertThatThrownBy(() -> fixture.buildTrainingSet(rows, "out.csv", kafka))
        .hasMessageContainingAll("2 of 2 records", "arrival: ");
    assertThat(directory.resolve("out.csv")).doesNotExist();
    BatchFixture declared =
        BatchFixture.of(
            sparkRuntime,
            directory,
            fixture.project().plan().text().replace("time: ts", "time: ts\n    arrival: ts"));
    assertThat(Files.readAllLines(declared.buildTrainingSet(rows, "out.csv", kafka)))
        .endsWith("a,2025-02-01,0,3");
  }

  @Test
  void applyRebuildsOnlyWhatChangedAndKeepsTheCutoffOffsets() {
    BatchFixture before = createProject("applied");
    sendValues(before, true, 1, 2);
    Manifest first = before.runBatch(kafka, "2025-02-01").manifest();
    sendValues(before, true, 4);
    before.buildTrainingSet(
        BatchFixture.createRowOrigin(before.writeFile("rows.csv", "k,at\na,2025-02-01\n")),
        "out.csv",
        kafka);
    String text = before.project().plan().text();

    BatchFixture added =
        BatchFixture.of(
            sparkRuntime,
            directory,
            text.replace(
                "views:",
                "views:\n"
                    + "  w: {source: s, key: [], features: {m: {agg: count(*), window:"
                    + " lifetime}}}"));
    BatchRun.Result second =
        BatchRun.apply(sparkRuntime, added.project(), kafka, new BatchRun.Options(0, false, false));
    assertThat(second.eventsRead()).isEqualTo(2);
    assertThat(second.manifest().aggregations().getLast())
        .isEqualTo(first.aggregations().getFirst());
    assertThat(second.manifest().sources()).isEqualTo(first.sources());
    assertThat(second.manifest().deployment().epoch()).isEqualTo(2);
    assertThat(added.readServedValues("a", "2025-02-01")).containsExactly(0L, 3L);

    BatchFixture checked = BatchFixture.of(sparkRuntime, directory, text.replace("x > 0", "x > 1"));
    BatchRun.apply(sparkRuntime, checked.project(), kafka, new BatchRun.Options(0, false, false));
    assertThat(checked.readServedValues("a", "2025-02-01")).containsExactly(0L, 2L);
    checked.runBatch(kafka, "2025-02-01");
    assertThat(checked.readServedValues("a", "2025-02-01")).containsExactly(0L, 6L);
    assertThatThrownBy(() -> createProject("renamed").runBatch(kafka, "2025-02-01"))
        .hasMessageContaining("Put 'name: applied' back");
  }

  @Test
  void smallFilesAreCompactedAndNoRecordIsLost() {
    BatchFixture fixture = createProject("compacted");
    for (int run = 1; run <= 23; run++) {
      sendValues(fixture, true, run, -1);
      fixture.runBatch(kafka, "2025-02-01");
    }

    Lake lake = fixture.project().lake();
    Manifest view = lake.getCatalog().findLatest().orElseThrow();
    Source source = fixture.project().plan().getSource("s");
    for (Location table :
        List.of(
            lake.getLayout().getRawTable(source),
            lake.getLayout()
                .getEventTableRoot(source)
                .resolve(view.sources().get("s").eventTable()))) {
      assertThat(table.list())
          .filteredOn(file -> file.getName().endsWith(".parquet"))
          .hasSizeLessThan(10);
      assertThat(sparkRuntime.getSession().read().format("delta").load(table.toString()).count())
          .isEqualTo(46);
    }
    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(0L, 23 * 24 / 2L);
    BatchRun.run(
        sparkRuntime, fixture.project(), kafka, new BatchRun.Options(view.asOf(), true, false));
    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(0L, 23 * 24 / 2L);
  }

  @Test
  void anErasedEntityIsInNoVersionOfAnyTableAndIsNotIngestedAgain() throws IOException {
    BatchFixture fixture = createProject("forgotten");
    String rows =
        """
        id,k,x,ts
        1,secret,1,2025-01-01
        2,a,2,2025-01-01
        3,secret,-1,2025-01-01
        4,secret,bad,2025-01-01
        5,secret,1,2099-01-01
        """;
    fixture.importFiles(fixture.writeFile("first.csv", rows));
    fixture.runBatch(kafka, "2025-02-01");
    fixture.runBatch(kafka, "2025-02-01");

    assertThat(
            BatchRun.eraseEntity(
                    sparkRuntime,
                    fixture.project(),
                    kafka,
                    Map.of("k", "secret"),
                    new BatchRun.Options(0, false, false),
                    _ -> false)
                .getRecordCounts())
        .isEqualTo(Map.of("s", 4L));
    assertThat(
            fixture
                .importFiles(fixture.writeFile("again.csv", rows + "6,a,4,2025-01-01\n"))
                .erasedCount())
        .isEqualTo(4);
    try (EventProducer sender = new EventProducer(kafka)) {
      EventProducer.Delivery delivery =
          sender.startDelivery(fixture.project().plan().getSource("s"), false);
      Stream.of("{\"k\": \"secret\", \"x\": 1, \"ts\": \"2025-01-01\"}", "{\"k\": \"secret\", \"x")
          .forEach(record -> delivery.send(record.getBytes(UTF_8)));
      delivery.finish();
    }
    assertThatThrownBy(fixture.project().lake().getCatalog()::rollBack)
        .hasMessageContaining("tandem forget");
    fixture.runBatch(kafka, "2025-02-01");

    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(0L, 6L);
    assertThat(fixture.readRawTable().count()).isEqualTo(3);
    try (Stream<Path> files = Files.walk(fixture.project().stateDirectory().resolve("lake"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String contents =
            !file.toString().endsWith(".parquet")
                ? Files.readString(file, ISO_8859_1)
                : sparkRuntime
                    .getSession()
                    .read()
                    .parquet(file.toString())
                    .selectExpr("cast(struct(*) as string)", "hex(payload)")
                    .collectAsList()
                    .toString();
        assertThat(contents)
            .as("%s", file)
            .doesNotContain("secret", "736563726574", "73 65 63 72 65 74");
      }
    }
    assertThatThrownBy(() ->
            io.delta.tables.DeltaTable.forPath(
                    sparkRuntime.getSession(), fixture.project().lake().root() + "/raw/s")
                .delete())
        .hasMessageContaining("appendOnly");
  }

  private BatchFixture createProject(String name) {
    BatchFixture fixture =
        BatchFixture.of(
            sparkRuntime, directory, BatchFixture.DEFINITION.replace("name: t", "name: " + name));
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      topics.createTopics(fixture.project());
    }
    return fixture;
  }

  private static void sendValues(BatchFixture fixture, boolean history, int... values) {
    try (EventProducer sender = new EventProducer(kafka)) {
      EventProducer.Delivery delivery =
          sender.startDelivery(fixture.project().plan().getSource("s"), history);
      Arrays.stream(values)
          .forEach(x ->
              delivery.send(
                  ("{\"k\": \"a\", \"ts\": \"2025-01-01\", \"x\": " + x + "}").getBytes(UTF_8)));
      delivery.finish();
    }
  }

  private static Set<String> readViewEntries(BatchFixture fixture) {
    Manifest manifest = fixture.project().lake().getCatalog().findLatest().orElseThrow();
    return Stream.concat(manifest.aggregations().stream(), manifest.eventIds().stream())
        .flatMap(part -> part.readEntries(fixture.project().lake()))
        .map(entry ->
            HexFormat.of().formatHex(entry.key()) + "=" + HexFormat.of().formatHex(entry.value()))
        .collect(Collectors.toSet());
  }
}

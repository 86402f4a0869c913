package dev.tandem.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.ProcessLock;
import dev.tandem.storage.report.RunReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Readers of the lake beside its writers, and the runs that must leave the lake as it was. */
class LakeSnapshotTest {
  private static final String AS_OF = "2025-02-01";
  private static final BatchRun.Options DEFAULT = createOptions(false, false);
  private static final BatchRun.Options FULL = createOptions(true, false);
  private static final BatchRun.Options ACCEPT = createOptions(false, true);

  private static SparkRuntime sparkRuntime;
  private static EmbeddedKafka broker;
  private static KafkaClientFactory kafka;

  @TempDir Path directory;

  @BeforeAll
  static void startSparkAndKafka(@TempDir Path state) {
    sparkRuntime = BatchFixture.createSparkRuntime(state);
    sparkRuntime.getContext();
    broker = EmbeddedKafka.start(state.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
  }

  @AfterAll
  static void stopSparkAndKafka() {
    sparkRuntime.close();
    broker.close();
  }

  @Test
  void trainingSetOfUnappliedTopicDoesNotChangeServedValues() throws IOException {
    BatchFixture production = createProject("production");
    sendValues(production, 1, 2);
    production.runBatch(kafka, AS_OF);
    BatchFixture experiment =
        editDefinition(production, "time: ts", "time: ts\n    topic: experiment");
    sendValues(experiment, 5);

    assertThat(computeTotal(experiment, _ -> {})).isEqualTo(8);

    production.runBatch(kafka, AS_OF);
    assertThat(production.readServedValues("a", AS_OF)).containsExactly(0L, 3L);
  }

  @Test
  void blockedApplyDoesNotArchiveTheNewTopic() {
    BatchFixture production = createProject("unapplied");
    sendValues(production, 1, 2);
    production.runBatch(kafka, AS_OF);
    BatchFixture experiment =
        editDefinition(production, "time: ts", "time: ts\n    topic: refused");
    sendValues(experiment, 5, 5_000);

    assertThatThrownBy(() -> BatchRun.apply(sparkRuntime, experiment.project(), kafka, DEFAULT))
        .hasMessageContaining("sane");

    production.runBatch(kafka, AS_OF);
    assertThat(production.readServedValues("a", AS_OF)).containsExactly(0L, 3L);
  }

  @Test
  void readerReusesTheSharedEventTableAndDeduplicatesTheTailAgainstIt() throws IOException {
    BatchFixture fixture = createProject("reused");
    sendRecords(fixture, formatRecord("1", "a", 1, "2025-01-02"));
    fixture.runBatch(kafka, AS_OF);
    List<String> steps = new ArrayList<>();
    assertThat(computeTotal(fixture, steps::add)).isEqualTo(1);
    assertThat(steps).noneMatch(step -> step.startsWith("Checking"));

    sendRecords(
        fixture, formatRecord("1", "a", 1, "2025-01-02"), formatRecord("2", "a", 2, "2025-01-02"));
    assertThat(computeTotal(fixture, steps::add)).isEqualTo(3);
    assertThat(steps).contains("Checking the new records of s");

    // An earlier arrival with the same id displaces the event in the shared table.
    sendRecords(fixture, formatRecord("1", "a", 8, "2025-01-01"));
    assertThat(computeTotal(fixture, _ -> {})).isEqualTo(10);
  }

  @Test
  void readerSeesAReplacedImportBeforeTheNextBatch() throws IOException {
    BatchFixture fixture = createProject("replaced");
    fixture.importFiles(
        fixture.writeFile("history.csv", "id,k,x,ts\n1,a,1,2025-01-01\n2,a,2,2025-01-01"));
    fixture.runBatch(kafka, AS_OF);
    fixture.importFiles(
        new FileImporter.Options(Long.MAX_VALUE, true),
        fixture.writeFile("history.csv", "id,k,x,ts\n3,a,4,2025-01-01"));

    assertThat(computeTotal(fixture, _ -> {})).isEqualTo(4);
  }

  @Test
  void fullBatchAtEveryStepNeitherWaitsForTheReaderNorFailsIt() throws IOException {
    BatchFixture fixture = createProject("rebuilt");
    sendValues(fixture, 1, 2);
    fixture.runBatch(kafka, AS_OF);
    sendValues(fixture, 4);

    long total =
        computeTotal(
            fixture,
            step -> {
              if (step.startsWith("Computing")) {
                assertLockIsFree(fixture);
                BatchRun.run(sparkRuntime, fixture.project(), kafka, FULL);
                fixture.project().lake().getCatalog().rollBack();
              }
            });

    assertThat(total).isEqualTo(7);
    assertThat(LocalFiles.list(fixture.project().stateDirectory().resolve("scratch")))
        .allMatch(scratch -> LocalFiles.list(scratch).isEmpty());
  }

  @Test
  void readerRacingBatchRunsAndCompactionCountsEachRecordOnce() throws IOException {
    BatchFixture fixture = createProject("racing");
    sendValues(fixture, 1);
    AtomicInteger sentCount = new AtomicInteger(1);
    try (ExecutorService executor = Executors.newSingleThreadExecutor()) {
      Future<?> writer =
          executor.submit(() -> {
            for (int run = 1; run <= 25; run++) {
              sendRecords(fixture, formatRecord("run" + run, "a", 1, "2025-01-01"));
              sentCount.incrementAndGet();
              BatchRun.run(sparkRuntime, fixture.project(), kafka, run % 4 == 0 ? FULL : DEFAULT);
            }
          });
      do {
        long minimum = sentCount.get();
        long total = computeTotal(fixture, _ -> {});
        // One more record can be in Kafka than the writer has counted.
        assertThat(total).isBetween(minimum, sentCount.get() + 1L);
      } while (!writer.isDone());
      assertThat(writer).succeedsWithin(Duration.ZERO);
    }
    assertThat(
            fixture
                .project()
                .lake()
                .getLayout()
                .getRawTable(fixture.project().plan().getSource("s"))
                .list())
        .as("the raw table's files after compaction")
        .hasSizeLessThan(10);
  }

  @Test
  void erasureDuringATrainingSetReachesItsOutput() throws IOException {
    BatchFixture fixture = createProject("erased");
    // Without an event table the reader computes from private files, which outlast the erasure.
    sendRecords(
        fixture, formatRecord("1", "a", 1, "2025-01-01"), formatRecord("2", "a", 2, "2025-01-01"));
    AtomicBoolean erased = new AtomicBoolean();

    long total =
        computeTotal(
            fixture,
            step -> {
              if (step.startsWith("Computing") && !erased.getAndSet(true)) {
                assertLockIsFree(fixture);
                BatchRun.eraseEntity(
                    sparkRuntime, fixture.project(), kafka, Map.of("id", "2"), DEFAULT, _ -> false);
              }
            });

    assertThat(total).isEqualTo(1);
  }

  @Test
  void readerFiltersAnErasureThatNoWriterHasAppliedYet() throws IOException {
    BatchFixture fixture = createProject("pending");
    fixture.importFiles(
        fixture.writeFile("history.csv", "id,k,x,ts\n1,a,1,2025-01-01\n2,a,2,2025-01-01"));
    fixture.runBatch(kafka, AS_OF);
    Lake lake = fixture.project().lake();
    lake.addTombstone(lake.readTombstones().createTombstone(Map.of("id", "2")));
    List<Location> rawFiles =
        lake.getLayout().getRawTable(fixture.project().plan().getSource("s")).list();

    assertThat(computeTotal(fixture, _ -> {})).isEqualTo(1);
    assertThat(lake.getLayout().getRawTable(fixture.project().plan().getSource("s")).list())
        .isEqualTo(rawFiles);
  }

  @Test
  void largeImportWithAnUnappliedEditKeepsTheActiveEventTable() {
    BatchFixture production = createProject("imported");
    sendValues(production, 1);
    production.runBatch(kafka, AS_OF);
    Location events =
        production
            .project()
            .lake()
            .getLayout()
            .getEventTableRoot(production.project().plan().getSource("s"));
    List<Location> expected = events.list();
    BatchFixture experiment =
        editDefinition(production, "{id: string,", "{id: string, extra: long,");

    experiment.importFiles(
        experiment.writeFile(
            "large.csv",
            IntStream.range(0, 100_000)
                .mapToObj(id -> id + ",b,1,2025-01-01")
                .collect(Collectors.joining("\n", "id,k,x,ts\n", ""))));

    assertThat(events.list()).isEqualTo(expected);
  }

  @Test
  void acceptedBlockingRecordIsQuarantinedAndBlocksNoLaterRun() throws IOException {
    BatchFixture fixture = createProject("accepted");
    sendValues(fixture, 1, 5_000, 2);
    assertThat(computeTotal(fixture, _ -> {})).isEqualTo(3);
    assertThatThrownBy(() -> fixture.runBatch(kafka, AS_OF))
        .hasMessageContainingAll("s, sane: ", "accepted.s, partition ", "--accept");

    BatchRun.Result accepted = BatchRun.run(sparkRuntime, fixture.project(), kafka, ACCEPT);
    assertThat(accepted.report().describeChecks(RunReport.CheckStatus.ACCEPTED)).hasSize(1);
    assertThat(accepted.sources().get("s").quarantined()).isEqualTo(1);

    BatchRun.run(sparkRuntime, fixture.project(), kafka, FULL);
    BatchFixture edited = editDefinition(fixture, "{id: string,", "{id: string, extra: long,");
    BatchRun.apply(sparkRuntime, edited.project(), kafka, DEFAULT);
    assertThat(edited.readServedValues("a", AS_OF)).containsExactly(0L, 3L);

    sendValues(edited, 6_000);
    assertThatThrownBy(() -> edited.runBatch(kafka, AS_OF))
        .hasMessageContaining("is 1, and must be");
  }

  @Test
  void stricterBlockingCheckBlocksOnPublishedRecords() {
    BatchFixture fixture = createProject("stricter");
    sendValues(fixture, 1, 20);
    fixture.runBatch(kafka, AS_OF);
    BatchFixture stricter = editDefinition(fixture, "x < 1000", "x < 10");

    assertThatThrownBy(() -> BatchRun.apply(sparkRuntime, stricter.project(), kafka, DEFAULT))
        .hasMessageContainingAll("s, sane: ", "is 1, and must be 0");
    assertThatThrownBy(() -> stricter.runBatch(kafka, AS_OF))
        .hasMessageContainingAll("s, sane: ", "is 1, and must be 0");

    BatchRun.apply(sparkRuntime, stricter.project(), kafka, ACCEPT);
    assertThat(stricter.readServedValues("a", AS_OF)).containsExactly(0L, 1L);
  }

  private static BatchRun.Options createOptions(boolean full, boolean accept) {
    return new BatchRun.Options(BatchFixture.parseTime(AS_OF), full, false, accept);
  }

  private static void assertLockIsFree(BatchFixture fixture) {
    assertThat(ProcessLock.tryAcquire(fixture.project().stateDirectory().resolve("lake/lock")))
        .as("the lake's lock")
        .hasValueSatisfying(ProcessLock::close);
  }

  /** Builds a training set of one row, and returns the lifetime sum of the key {@code a}. */
  private long computeTotal(BatchFixture fixture, Consumer<String> progress) throws IOException {
    TrainingRows.Origin rows =
        BatchFixture.createRowOrigin(fixture.writeFile("rows.csv", "k,at\na," + AS_OF + "\n"));
    // This engine shares the class's Spark context, which closing it would stop.
    BatchFixture reader =
        new BatchFixture(
            SparkRuntime.createLocal(fixture.project(), progress), fixture.project(), directory);
    String row = Files.readAllLines(reader.buildTrainingSet(rows, "out.csv", kafka)).getLast();
    return Long.parseLong(row.substring(row.lastIndexOf(',') + 1));
  }

  private BatchFixture createProject(String name) {
    return editDefinition(
        BatchFixture.of(sparkRuntime, directory, BatchFixture.DEFINITION),
        "name: t",
        "name: " + name);
  }

  private BatchFixture editDefinition(BatchFixture base, String target, String replacement) {
    BatchFixture edited =
        BatchFixture.of(
            sparkRuntime, directory, base.project().plan().text().replace(target, replacement));
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      topics.createSourceTopics(edited.project());
    }
    return edited;
  }

  private static String formatRecord(String id, String key, int x, String time) {
    return "{\"id\": \"%s\", \"k\": \"%s\", \"x\": %s, \"ts\": \"%s\"}".formatted(id, key, x, time);
  }

  private static void sendValues(BatchFixture fixture, int... values) {
    sendRecords(
        fixture,
        IntStream.of(values)
            .mapToObj(x -> formatRecord("x" + x, "a", x, "2025-01-01"))
            .toArray(String[]::new));
  }

  private static void sendRecords(BatchFixture fixture, String... records) {
    try (EventProducer sender = new EventProducer(kafka)) {
      EventProducer.Delivery delivery =
          sender.startDelivery(fixture.project().plan().getSource("s"), true);
      for (String record : records) {
        delivery.send(record.getBytes(UTF_8));
      }
      delivery.finish();
    }
  }
}

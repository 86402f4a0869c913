package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.BatchRun;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.serving.ServingLayer;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.document.JsonDocuments;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Document;

/** Plants a fault in one path at a time, and expects the checker to report only that path. */
class PlantedFaultsTest {
  private static final String DEFINITION =
      """
      name: t
      timezone: America/New_York
      sources:
        s: {time: ts, id: id, columns: {id: string, k: string, x: double, ts: timestamp}}
      views:
        v:
          source: s
          key: [k]
          features:
            recent: {agg: count(*), window: sliding 5m}
            today: {agg: sum(x), window: current 1d}
            ever: {agg: count(*), window: lifetime}
      """;
  private static final Plan PLAN = DefinitionCompiler.compile(DEFINITION);
  private static final RecordSample SAMPLE = RecordSample.generate(PLAN, 300, 1);
  private static SparkRuntime spark;
  @TempDir Path directory;

  @BeforeAll
  static void startSpark(@TempDir Path state) {
    spark = SparkRuntime.createLocal(Project.createLocal(PLAN, state), _ -> {});
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @Test
  void detectsAWindowBoundaryOffByOneMicrosecond() {
    ParityReport report =
        checkParity(() ->
            new EmbeddedCluster(PLAN, directory.resolve("cluster")) {
              @Override
              List<String> buildTrainingSet(
                  SparkRuntime spark, List<Object[]> rows, boolean includesLateEvents) {
                return super.buildTrainingSet(
                    spark,
                    rows.stream()
                        .map(row -> new Object[] {((Instant) row[0]).plusNanos(1_000), row[1]})
                        .toList(),
                    includesLateEvents);
              }
            });

    assertThat(listFailures(report))
        .contains("recent by training")
        .allMatch(found -> found.endsWith("training"));
  }

  @Test
  void detectsAWrongTimeZone() {
    ParityReport report =
        checkParity(() ->
            new FaultyPathCluster(
                ExecutionPath.TRAINING,
                DEFINITION.replace("New_York", "Chicago"),
                UnaryOperator.identity()));

    assertThat(listFailures(report)).containsExactly("today by training");
  }

  @Test
  void detectsADroppedLateEvent() {
    RecordDecoder decoder = new RecordDecoder(PLAN.getSource("s"));
    UnaryOperator<List<byte[]>> inOrder =
        records -> {
          List<byte[]> orderedRecords = new ArrayList<>();
          long latest = Micros.MIN;
          for (byte[] record : records) {
            if (decoder.decode(record) instanceof DecodeResult.Parsed event
                && event.time() >= latest) {
              latest = event.time();
              orderedRecords.add(record);
            }
          }
          return orderedRecords;
        };

    assertThat(
            listFailures(
                checkParity(() -> new FaultyPathCluster(ExecutionPath.SPEED, DEFINITION, inOrder))))
        .contains("ever by speed")
        .allMatch(found -> found.endsWith("speed"));
  }

  @Test
  void minimizesMissingDeduplicationToTwoRecords() throws Exception {
    ParityChecker faulty =
        new ParityChecker(
            spark,
            PLAN,
            () ->
                new FaultyPathCluster(
                    ExecutionPath.SPEED,
                    DEFINITION.replace(" id: id,", ""),
                    UnaryOperator.identity()));

    ParityReport report =
        faulty.checkSample(SAMPLE, new ParityChecker.Options(1, 1, Duration.ofMinutes(5)));

    assertThat(listFailures(report))
        .contains("ever by speed")
        .allMatch(found -> found.endsWith("speed"));
    ParityReport.MinimizedCase minimizedCase = report.minimizedCase();
    assertThat(minimizedCase.minimal()).isTrue();
    List<Reproducer.SentRecord> records = minimizedCase.reproducer().records();
    assertThat(records).hasSize(2);
    assertThat(records.getFirst().record()).isEqualTo(records.getLast().record());
    Reproducer saved =
        JsonDocuments.parse(
            JsonDocuments.toBytes(minimizedCase.reproducer()), Reproducer.class, "the example");
    assertThat(faulty.runReproducer(saved).divergences()).contains(minimizedCase.divergence());
    assertThat(
            ParityChecker.of(spark, Project.createLocal(PLAN, directory))
                .runReproducer(saved)
                .isPassing())
        .isTrue();

    Document xml =
        DocumentBuilderFactory.newDefaultInstance()
            .newDocumentBuilder()
            .parse(new ByteArrayInputStream(JUnitXml.of(report, "<&\0").getBytes(UTF_8)));
    assertThat(xml.getElementsByTagName("testcase").getLength()).isEqualTo(report.results().size());
    assertThat(xml.getElementsByTagName("failure").getLength())
        .isEqualTo(listFailures(report).size());
    assertThat(xml.getElementsByTagName("failure").item(0).getTextContent()).isEqualTo("<&?");
  }

  /**
   * Cutoff offsets that are too low put records in both layers, and offsets that are too high put
   * records in neither.
   */
  @ParameterizedTest
  @ValueSource(ints = {-3, 3})
  void detectsWrongCutoffOffsets(int shift) {
    ParityReport report =
        checkParity(() ->
            // The shifted view replays the whole speed topic, so the speed layer must not trim it.
            new EmbeddedCluster(
                PLAN,
                directory.resolve("cluster"),
                Project.createLocal(PLAN, directory.resolve("empty")).lake()) {
              @Override
              BatchRun.Result runBatch(SparkRuntime spark, long asOf, boolean full) {
                BatchRun.Result outcome = super.runBatch(spark, asOf, full);
                if (outcome.manifest().version() == 1) {
                  getProject()
                      .lake()
                      .getCatalog()
                      .publish(shiftCutoffOffsets(outcome.manifest(), shift));
                  waitForStatus(getMergedServer(), status -> status.batchViewVersion() == 2);
                }
                return outcome;
              }
            });

    assertThat(listFailures(report))
        .contains("ever by merged")
        .allMatch(found -> found.endsWith("merged"));
  }

  private static Manifest shiftCutoffOffsets(Manifest original, int shift) {
    Manifest.SourceCutoff cutoff = original.sources().get("s");
    LogPosition moved =
        new LogPosition(
            cutoff.position().topicId(),
            cutoff.position().offsets().stream().map(offset -> offset + shift).toList());
    return new Manifest(
        original.version() + 1,
        original.version(),
        original.deployment(),
        original.asOf(),
        original.earliestLookupTime(),
        original.startedAt(),
        Map.of(
            "s",
            new Manifest.SourceCutoff(
                moved,
                cutoff.lastIngestBatch(),
                cutoff.firstIdBatch(),
                cutoff.lastReplacingBatch(),
                cutoff.rawTableVersion(),
                cutoff.eventTable(),
                cutoff.eventTableVersion())),
        LogPosition.START,
        original.aggregations(),
        List.of(),
        original.correctionReasons(),
        null);
  }

  private ParityReport checkParity(Supplier<EmbeddedCluster> clusterFactory) {
    return new ParityChecker(spark, PLAN, clusterFactory)
        .checkSample(SAMPLE, new ParityChecker.Options(1, 1, Duration.ZERO));
  }

  private static List<String> listFailures(ParityReport report) {
    assertThat(report.isPassing()).isFalse();
    return report.results().stream()
        .filter(tested -> tested.differingCount() > 0)
        .map(tested -> tested.feature() + " by " + tested.path())
        .toList();
  }

  /**
   * Serves one path from a second cluster, which has a different definition or different records.
   */
  private final class FaultyPathCluster extends EmbeddedCluster {
    private final ExecutionPath faulty;
    private final UnaryOperator<List<byte[]>> recordFilter;
    private final EmbeddedCluster secondCluster;

    FaultyPathCluster(
        ExecutionPath faulty, String definition, UnaryOperator<List<byte[]>> recordFilter) {
      super(PLAN, directory.resolve("cluster"));
      this.faulty = faulty;
      this.recordFilter = recordFilter;
      secondCluster =
          new EmbeddedCluster(DefinitionCompiler.compile(definition), directory.resolve("twin"));
    }

    @Override
    void sendRecords(Map<String, List<byte[]>> records) {
      super.sendRecords(records);
      records.forEach((source, payloads) ->
          secondCluster.sendRecords(Map.of(source, recordFilter.apply(payloads))));
    }

    @Override
    ServingLayer getSpeedOnlyServer() {
      return faulty == ExecutionPath.SPEED
          ? secondCluster.getSpeedOnlyServer()
          : super.getSpeedOnlyServer();
    }

    @Override
    List<String> buildTrainingSet(
        SparkRuntime spark, List<Object[]> rows, boolean includesLateEvents) {
      return faulty == ExecutionPath.TRAINING
          ? secondCluster.buildTrainingSet(spark, rows, includesLateEvents)
          : super.buildTrainingSet(spark, rows, includesLateEvents);
    }

    @Override
    public void close() {
      secondCluster.close();
      super.close();
    }
  }
}

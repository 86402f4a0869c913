package dev.tandem.speed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.Json;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The topology without a broker. {@link TopologyTestDriver} has one partition and commits after
 * each record; {@link SpeedLayerTest} covers several partitions and restarts.
 */
class SpeedTopologyTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            payments:
              time: ts
              id: id
              columns: {id: string, card: string, shop: string, amount: long, ts: timestamp}
              checks:
                positive: {expect: amount > 0}
                bounded: {expect: amount < 1000, else: block}
                usual: {expect: amount < 100, else: warn}
            refunds: {time: ts, id: id, columns: {id: string, card: string, ts: timestamp}}
          views:
            by_card: {source: payments, key: [card], features: {spend: {agg: sum(amount), window: lifetime}}}
            by_shop: {source: payments, key: [shop], features: {sales: {agg: sum(amount), window: lifetime}}}
            nightly: {source: payments, key: [], features: {total: {agg: count(*), window: lifetime, refresh: 1d}}}
            refunded: {source: refunds, key: [card], features: {refund_count: {agg: count(*), window: lifetime}}}
          """);
  private static final Instant EVENT_TIME = Instant.parse("2025-01-01T12:00:00Z");

  private final List<String> blockedChecks = new ArrayList<>();
  private final List<Long> prunedVersions = new ArrayList<>();
  private RetentionBoundary boundary = RetentionBoundary.NONE;
  private Project project;
  private TopologyTestDriver driver;
  private TestInputTopic<String, String> payments;

  @BeforeEach
  void startDriver(@TempDir Path directory) {
    project = Project.createLocal(PLAN, directory);
    Properties config = new Properties();
    config.setProperty(StreamsConfig.APPLICATION_ID_CONFIG, project.getSpeedName());
    config.setProperty(StreamsConfig.STATE_DIR_CONFIG, project.getSpeedStateDirectory().toString());
    driver =
        new TopologyTestDriver(
            SpeedTopology.build(
                project,
                new KafkaClientFactory("never-connected"),
                1,
                _ -> 0,
                new OffsetResets(),
                () -> boundary,
                (_, version) -> prunedVersions.add(version),
                (_, check) -> blockedChecks.add(check.toString())),
            config);
    payments = createInput("payments");
  }

  @AfterEach
  void closeDriver() {
    driver.close();
  }

  @Test
  void decodesAnEventAndKeysItForEachLiveAggregation() {
    payments.pipeInput("ignored key", createPayment("p1", 42));

    EventBatch batch = readBatches().getFirst();
    assertThat(batch.endOffset()).isEqualTo(1);
    assertThat(batch.events())
        .singleElement()
        .satisfies(event -> {
          assertThat(event.offset()).isZero();
          assertThat(event.time()).isEqualTo(Micros.of(EVENT_TIME));
          assertThat(describeKeys(event)).containsExactly("{card=c} [42]", "{shop=s} [42]");
        });
  }

  @Test
  void omitsAnAggregationWhoseKeyIsNull() {
    payments.pipeInput(Json.toText(Map.of("id", "p1", "shop", "s", "amount", 7, "ts", EVENT_TIME)));

    assertThat(describeKeys(readBatches().getFirst().events().getFirst()))
        .containsExactly("{shop=s} [7]");
  }

  @Test
  void quarantinesInvalidRecordsAndAdvancesTheEndOffset() {
    payments.pipeValueList(
        List.of(
            "not json",
            createPayment("p1", -1),
            createPayment("p2", 5_000),
            createPayment("p3", 500)));

    List<EventBatch> batches = readBatches();
    assertThat(listOffsets(batches)).containsExactly(3L);
    assertThat(batches).extracting(EventBatch::endOffset).containsExactly(1L, 2L, 3L, 4L);
    assertThat(sumCounts(batches, EventBatch.Counts::quarantined)).isEqualTo(3);
    assertThat(sumCounts(batches, EventBatch.Counts::blocked)).isEqualTo(1);
    assertThat(sumCounts(batches, EventBatch.Counts::warned)).isEqualTo(1);
    assertThat(blockedChecks).singleElement().asString().contains("bounded");
    assertThat(
            driver
                .createOutputTopic(
                    project.getQuarantineTopic(),
                    new StringDeserializer(),
                    new StringDeserializer())
                .readValuesToList())
        .satisfiesExactly(
            entry ->
                assertThat(entry)
                    .contains("\"offset\":0", "not valid JSON", "\"record\":\"not json\""),
            entry -> assertThat(entry).contains("\"offset\":1", "fails check positive"),
            entry -> assertThat(entry).contains("\"offset\":2", "fails check bounded"));
  }

  @Test
  void forwardsTheFirstRecordOfAnIdAndCountsDuplicatesAndConflicts() {
    payments.pipeValueList(
        List.of(
            createPayment("p1", 1),
            createPayment("p1", 1),
            createPayment("p1", 2),
            createPayment("p2", 1),
            createPayment("p1", 1)));

    List<EventBatch> batches = readBatches();
    assertThat(listOffsets(batches)).containsExactly(0L, 3L);
    assertThat(sumCounts(batches, EventBatch.Counts::duplicates)).isEqualTo(2);
    assertThat(sumCounts(batches, EventBatch.Counts::conflicting)).isEqualTo(1);
  }

  @Test
  void forwardsEveryEventWithoutAnId() {
    payments.pipeValueList(List.of(createPayment(null, 1), createPayment(null, 1)));

    assertThat(listOffsets(readBatches())).containsExactly(0L, 1L);
  }

  @Test
  void aQuarantinedRecordDoesNotReserveItsId() {
    payments.pipeValueList(List.of(createPayment("p1", -1), createPayment("p1", 1)));

    assertThat(listOffsets(readBatches())).containsExactly(1L);
  }

  @Test
  void eachSourceHasItsOwnIds() {
    payments.pipeInput(createPayment("p1", 1));
    createInput("refunds").pipeInput(createPayment("p1", 1));

    assertThat(readBatches())
        .filteredOn(batch -> batch.events().size() == 1)
        .extracting(EventBatch::source)
        .containsExactly(0, 1);
  }

  @Test
  void prunesTheIdsBeforeTheRetentionBoundaryAndKeepsTheIdAtIt() {
    payments.pipeValueList(List.of(createPayment("before", 1), createPayment("at", 1)));
    assertThat(listOffsets(readBatches())).containsExactly(0L, 1L);

    setBoundary(1);
    driver.advanceWallClockTime(Duration.ofSeconds(1));

    assertThat(prunedVersions).containsExactly(7L);
    assertThat(readBatches()).containsExactly(EventBatch.createHeartbeat(7));
    payments.pipeValueList(List.of(createPayment("before", 1), createPayment("at", 1)));
    List<EventBatch> batches = readBatches();
    assertThat(listOffsets(batches)).containsExactly(2L);
    assertThat(batches).extracting(EventBatch::retentionBoundary).containsOnly(7L);
  }

  @Test
  void skipsRecordsThatTheRetentionBoundaryCovers() {
    setBoundary(1);

    payments.pipeValueList(List.of(createPayment("p1", 1), createPayment("p2", 1)));

    List<EventBatch> batches = readBatches();
    assertThat(listOffsets(batches)).containsExactly(1L);
    assertThat(batches).extracting(EventBatch::endOffset).containsExactly(1L, 2L);
  }

  /** Sets the boundary to batch view 7, which covers the payments before {@code cutoffOffset}. */
  private void setBoundary(long cutoffOffset) {
    boundary =
        new RetentionBoundary(
            7,
            List.of(new LogPosition("", List.of(cutoffOffset)), LogPosition.START),
            LogPosition.START);
  }

  private TestInputTopic<String, String> createInput(String source) {
    return driver.createInputTopic(
        PLAN.getSource(source).topic(), new StringSerializer(), new StringSerializer());
  }

  /** Returns the records of the speed topic since the last call. */
  private List<EventBatch> readBatches() {
    return driver
        .createOutputTopic(
            project.getSpeedName(), new IntegerDeserializer(), new ByteArrayDeserializer())
        .readValuesToList()
        .stream()
        .map(value -> EventBatch.read(new ByteReader(value)))
        .toList();
  }

  private static List<Long> listOffsets(List<EventBatch> batches) {
    return batches.stream()
        .flatMap(batch -> batch.events().stream())
        .map(EventBatch.Event::offset)
        .toList();
  }

  private static long sumCounts(
      List<EventBatch> batches, ToLongFunction<EventBatch.Counts> counter) {
    return batches.stream().map(EventBatch::counts).mapToLong(counter).sum();
  }

  private static List<String> describeKeys(EventBatch.Event event) {
    List<String> descriptions = new ArrayList<>();
    event.forEachKey(
        PLAN,
        (key, inputs) -> {
          Aggregation aggregation = PLAN.getAggregationForKey(key);
          descriptions.add(
              aggregation.decodeKey(key)
                  + " "
                  + Arrays.toString(ValueCodec.readRow(aggregation.getSchema().inputs(), inputs)));
        });
    return descriptions;
  }

  private static String createPayment(String id, long amount) {
    return Json.toText(
        Json.createObject("id", id, "card", "c", "shop", "s", "amount", amount, "ts", EVENT_TIME));
  }
}

package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.alerting.AlertEvaluator;
import dev.tandem.alerting.AlertTopics;
import dev.tandem.batch.alert.AlertReplayJob;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.ServerStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Live alerts and replays on the real layers. */
class AlertsTest {
  private static final long START = Micros.of(Instant.parse("2026-06-01T02:00:00Z"));

  @TempDir Path directory;
  private EmbeddedCluster cluster;
  private SparkRuntime spark;
  private AlertEvaluator evaluator;

  private void startCluster(String definition) {
    cluster =
        new EmbeddedCluster(DefinitionCompiler.compile(definition), directory.resolve("cluster"));
    spark = SparkRuntime.createLocal(cluster.getProject(), _ -> {});
    evaluator = new AlertEvaluator(cluster.getMergedServer(), cluster.getKafka());
  }

  private void startFreezers() throws IOException {
    startCluster(Files.readString(Path.of("../examples/freezers/tandem.yaml")));
  }

  @AfterEach
  void stopCluster() {
    evaluator.close();
    spark.close();
    cluster.close();
  }

  @Test
  void firesOnceAtTheRightMinuteWhenTheEvaluatorIsReplaced() throws IOException {
    startFreezers();
    sendAndEvaluate(createReadings("f1", 0, 14, 10));
    assertThat(readMessages()).isEmpty();
    sendAndEvaluate(
        createReadings("f1", 14, 16, 10),
        List.of(
            createReading("stray", 60 * 24 * 30 * 60, -18),
            createReading("stray", Integer.MAX_VALUE, -18)));
    assertThat(readMessages()).containsExactly("warm f1 firing 02:15");
    assertThat(AlertTopics.readSnapshot(cluster.getProject(), cluster.getKafka()).firing())
        .extracting(AlertTransition::alert)
        .containsExactly("warm");

    try (AlertEvaluator fenced = evaluator) {
      evaluator = new AlertEvaluator(cluster.getMergedServer(), cluster.getKafka());
      sendAndEvaluate(createReadings("f1", 16, 18, 99));
      assertThatThrownBy(fenced::runRound)
          .isInstanceOf(org.apache.kafka.common.KafkaException.class);
    }
    assertThat(readMessages()).containsExactly("warm f1 firing 02:15", "warm f1 resolved 02:17");
    assertThat(AlertTopics.readSnapshot(cluster.getProject(), cluster.getKafka()).firing())
        .isEmpty();
  }

  @Test
  void readingsThatAGatewaySendsLateCountAndCorrectItsAlerts() throws IOException {
    startFreezers();
    sendAndEvaluate(createReadings("near", 0, 31, 99), createReadings("far", 0, 10, 99));
    assertThat(readMessages()).containsExactly("silent far firing 02:25");
    cluster.runBatch(spark, START + 30 * Micros.MINUTE, false);

    sendAndEvaluate(createReadings("far", 10, 31, 20));

    assertThat(readMessages())
        .containsExactlyInAnyOrder(
            "silent far firing 02:25",
            "silent far retracted 02:25 correction",
            "warm far firing 02:25 correction");
    assertThat(cluster.readAlertTransitions()).isEqualTo(replayAlerts(START + 30 * Micros.MINUTE));
  }

  @Test
  void nothingIsSentAgainAfterARollback() throws IOException {
    startFreezers();
    sendAndEvaluate(createReadings("f1", 0, 10, 0), createReadings("f1", 10, 30, 99));
    cluster.runBatch(spark, START, false);
    sendAndEvaluate(createReadings("f1", 30, 180, 999));
    cluster.runBatch(spark, START + 3 * Micros.HOUR, false);
    sendAndEvaluate(createReadings("f1", 180, 182, 999));
    long restored = cluster.getProject().lake().getCatalog().rollBack().version();
    cluster.waitForStatus(
        cluster.getMergedServer(), status -> status.batchViewVersion() == restored);

    sendAndEvaluate(List.of(createReading("f1", 1, -5)));

    assertThat(readMessages()).containsExactly("warm f1 firing 02:05", "warm f1 resolved 02:11");
  }

  @Test
  void theWatermarkAdvancesWhenTheTopicIsIdle() {
    startCluster(createDefinition("quiet: {when: n = 0, every: 1s}", "sliding 2s"));
    sendAndEvaluate(List.of(createReading("f", 0, 1), createReading("f", 1, 1)));

    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              evaluator.runRound();
              return cluster.readAlertTransitions();
            },
            Set.of(
                    new AlertTransition(
                        "quiet", "{\"freezer\":\"f\"}", true, START + 4 * Micros.SECOND))
                ::equals);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void lateDuplicateAndShuffledReadingsMatchANaiveModel(int seed) {
    startCluster(
        createDefinition(
            "busy: {when: n > 1, every: 1m, for: 3, grace: 5s}, quiet: {when: n = 0, every: 2m,"
                + " forget_after: 20m}",
            "sliding 5m"));
    Random random = new Random(seed);
    List<int[]> events =
        Stream.generate(() -> new int[] {random.nextInt(6), 30 * random.nextInt(1_200)})
            .limit(600)
            .toList();
    List<byte[]> records =
        events.stream()
            .map(event -> createReading("f" + event[0], event[1], 1))
            .collect(Collectors.toCollection(ArrayList::new));
    records.addAll(List.copyOf(records.subList(0, 100)));
    for (int part = 0; part < 7; part++) {
      sendAndEvaluate(records.subList(100 * part, 100 * part + 100));
      if (part == 3) {
        evaluator.close();
        evaluator = new AlertEvaluator(cluster.getMergedServer(), cluster.getKafka());
      }
    }

    int end = 9 * 3_600;
    Set<AlertTransition> model = new HashSet<>();
    for (int key = 0; key < 6; key++) {
      int keyIndex = key;
      int[] times =
          events.stream()
              .filter(event -> event[0] == keyIndex)
              .mapToInt(event -> event[1])
              .distinct()
              .toArray();
      BiFunction<Integer, Integer, Long> count =
          (at, seconds) ->
              Arrays.stream(times).filter(time -> time >= at - seconds && time < at).count();
      Map.<String, IntPredicate>of(
              "busy",
              at -> IntStream.range(0, 3).allMatch(back -> count.apply(at - 60 * back, 300) > 1),
              "quiet",
              at -> count.apply(at, 300) == 0 && count.apply(at, 1_200) > 0)
          .forEach((alert, firing) -> {
            for (int step = alert.equals("busy") ? 60 : 120, at = 0; at <= end; at += step) {
              if (firing.test(at) != firing.test(at - step)) {
                model.add(
                    new AlertTransition(
                        alert,
                        "{\"freezer\":\"f" + keyIndex + "\"}",
                        firing.test(at),
                        START + at * Micros.SECOND));
              }
            }
          });
    }
    assertThat(model).hasSizeGreaterThan(200);
    assertThat(replayAlerts(START + end * Micros.SECOND)).isEqualTo(model);
    assertThat(cluster.readAlertTransitions())
        .filteredOn(transition -> transition.at() <= START + end * Micros.SECOND)
        .containsExactlyInAnyOrderElementsOf(model);
    assertThat(AlertTopics.readMessages(cluster.getProject(), cluster.getKafka()))
        .extracting(message -> Json.parseFields(message.getBytes(UTF_8)).get("id"))
        .doesNotHaveDuplicates();
  }

  @Test
  void aReplayReadsTheRefreshedValueThatWasServed() {
    startCluster(
        createDefinition("more: {when: n >= 2, every: 1m}", "lifetime, refresh: 10m after 3m"));
    sendAndEvaluate(
        List.of(
            createReading("f", 0, 1),
            createReading("f", 599, 1),
            createReading("g", 0, 1),
            createReading("g", 600, 1)));

    assertThat(replayAlerts(START + Micros.HOUR))
        .extracting(transition -> transition.key() + (transition.at() - START) / Micros.MINUTE)
        .containsExactlyInAnyOrder("{\"freezer\":\"f\"}13", "{\"freezer\":\"g\"}23");
  }

  @Test
  void anErrorEndsARunAndResolvesNothingLiveInAReplayAndInParity() {
    startCluster(
        """
        name: t
        sources: {readings: {time: ts, columns: {freezer: string, ts: timestamp, x: long}}}
        views:
          v:
            source: readings
            key: [freezer]
            features: {total: {agg: sum(x), window: sliding 1m}}
            alerts: {high: {when: total > 0, every: 1m, for: 2, forget_after: 10m}}
        """);
    // In each minute '+' makes the condition true, '-' false, and 'E' overflows the sum.
    List<byte[]> records = new ArrayList<>();
    Map.of("firing", "++EE+-", "pending", "+E++--", "failing", "--+++EEE", "clock", "--------")
        .forEach((key, minutes) -> {
          for (int index = 0; index < 2 * minutes.length(); index++) {
            char kind = minutes.charAt(index / 2);
            records.add(
                Json.toBytes(
                    Json.createObject(
                        "freezer",
                        key,
                        "x",
                        kind == 'E' ? Long.MAX_VALUE : kind == '+' ? 1L : -1L,
                        "ts",
                        Micros.toInstant(START + 30L * index * Micros.SECOND))));
          }
        });
    List<byte[]> shuffled = new ArrayList<>(records);
    Collections.shuffle(shuffled, new Random(1));
    sendAndEvaluate(shuffled.subList(0, 30));
    sendAndEvaluate(shuffled.subList(30, shuffled.size()));

    long end = START + 7 * Micros.MINUTE;
    Set<AlertEvent> replayed = replayAlerts(end);
    assertThat(replayed)
        .extracting(AlertsTest::summarizeEvent)
        .containsExactlyInAnyOrder(
            "firing firing 2",
            "firing error 3",
            "firing resolved 6",
            "pending error 2",
            "pending firing 4",
            "pending resolved 5",
            "failing firing 4",
            "failing error 6");
    assertThat(cluster.readAlertTransitions())
        .filteredOn(transition -> transition.at() <= end)
        .map(AlertEvent.class::cast)
        .containsExactlyInAnyOrderElementsOf(
            replayed.stream().filter(AlertTransition.class::isInstance).toList());

    Plan plan = cluster.getProject().plan();
    AlertCheck check = new AlertCheck();
    try (EmbeddedCluster parityCluster = new EmbeddedCluster(plan, directory.resolve("parity"))) {
      check.run(spark, parityCluster, RecordSample.of(plan, Map.of("readings", records)), 1);
    }
    assertThat(check.divergences).isEmpty();
    assertThat(check.results)
        .containsExactly(new ParityReport.PathResult("alert high", "alerts", 5, 0));
  }

  private static String summarizeEvent(AlertEvent event) {
    return event.key().replaceAll(".*:\"|\"}", "")
        + " "
        + event.state()
        + " "
        + (event.at() - START) / Micros.MINUTE;
  }

  private static String createDefinition(String alerts, String window) {
    return """
    name: t
    sources: {readings: {time: ts, id: [freezer, ts], columns: {freezer: string, ts: timestamp}}}
    views: {v: {source: readings, key: [freezer], features: {n: {agg: count(*), window: %s}}, alerts: {%s}}}
    """
        .formatted(window, alerts);
  }

  private Set<AlertEvent> replayAlerts(long until) {
    Set<AlertEvent> transitions = new HashSet<>();
    AlertReplayJob.run(
        spark, cluster.getProject(), cluster.getKafka(), OptionalLong.of(until), transitions::add);
    return transitions;
  }

  @SafeVarargs
  private void sendAndEvaluate(List<byte[]>... records) {
    List<byte[]> all = new ArrayList<>();
    for (List<byte[]> group : records) {
      all.addAll(group);
    }
    cluster.sendRecords(Map.of("readings", all));
    cluster.waitForStatus(cluster.getMergedServer(), ServerStatus::isReady);
    evaluator.runRound();
  }

  private List<String> readMessages() {
    return AlertTopics.readMessages(cluster.getProject(), cluster.getKafka()).stream()
        .map(message ->
            message.replaceFirst(
                    ".*\"alert\":\"(\\w+)\".*\"freezer\":\"(\\w+)\".*\"state\":\"(\\w+)\".*T(\\d\\d:\\d\\d).*",
                    "$1 $2 $3 $4")
                + (message.contains("\"correction\":true") ? " correction" : ""))
        .toList();
  }

  /**
   * Returns two readings for each minute of a range. They are warm from minute {@code warmFrom}.
   */
  private static List<byte[]> createReadings(String freezer, int from, int to, int warmFrom) {
    return IntStream.range(2 * from, 2 * to)
        .mapToObj(half -> createReading(freezer, 30L * half, half >= 2 * warmFrom ? -5 : -18))
        .toList();
  }

  private static byte[] createReading(String freezer, long second, double celsius) {
    return Json.toBytes(
        Json.createObject(
            "freezer",
            freezer,
            "celsius",
            celsius,
            "ts",
            Micros.toInstant(START + second * Micros.SECOND)));
  }
}

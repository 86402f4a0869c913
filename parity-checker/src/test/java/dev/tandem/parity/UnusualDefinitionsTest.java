package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnusualDefinitionsTest {
  private static final Plan SHARED_TOPIC =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            orders:
              topic: activity
              time: ts
              id: id
              columns: {id: string, k: string, x: long, ts: timestamp}
              checks: {bounded: {expect: x < 150, else: block}}
            visits: {topic: activity, time: ts, columns: {k: string, ts: timestamp}}
          views:
            buyer:
              source: orders
              key: [k]
              features: {spend: {agg: sum(x), window: sliding 1h}}
            visitor:
              source: visits
              key: [k]
              features: {visit_count: {agg: count(*), window: sliding 1h}}
              alerts: {busy: {when: visit_count > 3, every: 10m}}
          """);

  private static SparkRuntime spark;
  @TempDir Path directory;

  @BeforeAll
  static void startSpark(@TempDir Path state) {
    spark = SparkRuntime.createLocal(Project.createLocal(SHARED_TOPIC, state), _ -> {});
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @Test
  void parityHoldsWhenTwoSourcesShareATopic() {
    ParityReport report = checkParity(SHARED_TOPIC, RecordSample.generate(SHARED_TOPIC, 100, 1));

    assertThat(report.divergences()).isEmpty();
    assertThat(report.countValuesByPath())
        .containsOnlyKeys("speed", "merged", "batch", "batch at once", "training", "alerts")
        .allSatisfy((_, valueCount) -> assertThat(valueCount).isPositive());
  }

  @Test
  void aRecordThatTwoSourcesArchivedIsSentOnceAndADuplicateTwice() {
    RecordSample sample =
        RecordSample.of(
            SHARED_TOPIC,
            Map.of(
                "orders",
                List.of(createRecord(1), createRecord(1), createRecord(2)),
                "visits",
                List.of(createRecord(1), createRecord(1), createRecord(3))));

    assertThat(SharedTopics.mergeSamples(SHARED_TOPIC, sample).records().values())
        .hasSize(2)
        .allSatisfy(payloads ->
            assertThat(payloads)
                .containsExactly(
                    createRecord(1), createRecord(1), createRecord(2), createRecord(3)));
  }

  @Test
  void parityHoldsOnAChainOfAThousandDerivedFeatures() {
    Plan plan =
        DefinitionCompiler.compile(
            """
            name: t
            sources: {s: {time: ts, columns: {k: string, ts: timestamp}}}
            views:
              v:
                source: s
                key: [k]
                features: {d0: {agg: count(*), window: sliding 1h}}
                derived: {%s}
            """
                .formatted(
                    IntStream.iterate(1_000, i -> i > 0, i -> i - 1)
                        .mapToObj(i ->
                            "d%d: \"greatest(d%d, d%d) + 1\""
                                .formatted(i, i - 1, Math.max(0, i - 2)))
                        .collect(Collectors.joining(", "))));

    ParityReport report = checkParity(plan, RecordSample.generate(plan, 150, 1));

    assertThat(report.divergences()).isEmpty();
    assertThat(report.countValuesByPath().values()).allMatch(valueCount -> valueCount > 100_000);
  }

  private static byte[] createRecord(int id) {
    return "{\"id\":\"%d\",\"k\":\"a\",\"x\":1,\"ts\":\"2025-01-01\"}"
        .formatted(id)
        .getBytes(UTF_8);
  }

  private ParityReport checkParity(Plan plan, RecordSample sample) {
    return ParityChecker.of(spark, Project.createLocal(plan, directory))
        .checkSample(sample, new ParityChecker.Options(1, 1, Duration.ZERO));
  }
}

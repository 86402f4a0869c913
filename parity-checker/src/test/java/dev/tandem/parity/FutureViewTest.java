package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.BatchRun;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.LookupResult;
import dev.tandem.serving.ServerStatus;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Batch views whose as-of time is ahead of the clock, as after the clock is set back. */
class FutureViewTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources: {s: {time: ts, arrival: ts, columns: {k: string, ts: timestamp}}}
          views:
            v:
              source: s
              key: [k]
              features:
                recent: {agg: count(*), window: sliding 1h}
                refreshed: {agg: count(*), window: lifetime, refresh: 10m}
          """);

  @TempDir Path directory;

  @Test
  void aFutureViewIsReportedUntilApplyReplacesIt() {
    try (SparkRuntime spark =
            SparkRuntime.createLocal(Project.createLocal(PLAN, directory), _ -> {});
        EmbeddedCluster cluster = new EmbeddedCluster(PLAN, directory.resolve("cluster"))) {
      String event = "{\"k\":\"a\",\"ts\":\"" + Instant.now().minusSeconds(600) + "\"}";
      cluster.sendRecords(Map.of("s", List.of(event.getBytes(UTF_8))));
      cluster.waitForStatus(cluster.getMergedServer(), ServerStatus::isReady);
      SoftAssertions softly = new SoftAssertions();

      long asOf = Micros.now() + 3 * Micros.HOUR;
      cluster.runBatch(spark, asOf, false);
      softly
          .assertThat(cluster.getMergedServer().getStatus().problem())
          .contains("future", "tandem batch");
      softly
          .assertThat(
              lookUp(cluster, "refreshed", Micros.toInstant(asOf))
                  .aggregationResults()
                  .getFirst()
                  .stale())
          .as("a refresh value that was computed before its time is stale")
          .isTrue();

      BatchRun.Options options = new BatchRun.Options(Micros.now(), false, false);
      BatchRun.Result applied =
          BatchRun.apply(spark, cluster.getProject(), cluster.getKafka(), options);
      softly.assertThat(applied.manifest().asOf()).isLessThanOrEqualTo(Micros.now());
      softly.assertAll();

      cluster.waitForStatus(
          cluster.getMergedServer(), status -> status.batchViewVersion() == 2 && status.isReady());
      assertThat(lookUp(cluster, "recent", null).values()).containsExactly(1L);
    }
  }

  private static LookupResult lookUp(EmbeddedCluster cluster, String feature, Instant at) {
    return cluster
        .getMergedServer()
        .lookUp(new FeatureQuery(PLAN, List.of(feature)), new Object[] {at, "a"}, false);
  }
}

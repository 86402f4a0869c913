package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.storage.report.RunReport;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each gate check, on data that fails only that check. */
class QualityGateTest extends AbstractSparkTest {
  private static final String DEFINITION =
      """
      name: t
      sources:
        s:
          time: ts
          id: id
          max_malformed: 100%
          columns: {id: string, k: string, x: long, ts: timestamp}
          checks: {positive: {expect: x > 0}}
          gate:
            enough:   {measure: rows, min: 500}
            keyed:    {measure: null_rate(k), max: 1%}
            accepted: {measure: quarantined, max: 2%}
            unique:   {measure: duplicates(id), max: 0}
            usual:    {measure: mean(x), min: 40, max: 60}
            ordered:  {measure: backwards(k), max: 0}
            steady:   {measure: drift(x), max: 0.25}
            same:     {measure: drift(k), max: 0.25, else: warn}
      views:
        v: {source: s, key: [k], features: {n: {agg: count(*), window: sliding 1d}, total: {agg: sum(x), window: lifetime}}}
      """;

  @TempDir Path directory;
  private BatchFixture fixture;

  @BeforeEach
  void publishACleanDay() {
    fixture = BatchFixture.of(sparkRuntime, directory, DEFINITION);
    fixture.importFiles(writeDay(1, ""));
    fixture.runBatch(null, "2025-01-02");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "enough",
        "keyed",
        "accepted",
        "unique",
        "usual",
        "ordered",
        "steady",
        "keyed accepted unique"
      })
  void eachKindOfInvalidDataBlocksTheRunUntilItIsFixed(String failingChecks) {
    fixture.importFiles(writeDay(2, failingChecks));

    assertThatThrownBy(() -> fixture.runBatch(null, "2025-01-03"))
        .hasMessageContainingAll(
            Arrays.stream(failingChecks.split(" ", -1))
                .map(check -> "s, " + check + ": ")
                .toArray(String[]::new));
    assertThat(fixture.project().lake().getCatalog().getLatestVersion()).isEqualTo(1);
    assertThat(
            fixture
                .project()
                .lake()
                .runReports()
                .listNewestFirst()
                .findFirst()
                .orElseThrow()
                .sources()
                .get("s")
                .checkResults())
        .filteredOn(finding -> finding.status() == RunReport.CheckStatus.BLOCKED)
        .extracting(RunReport.CheckResult::check)
        .containsExactly(failingChecks.split(" ", -1));

    fixture.importFiles(new FileImporter.Options(Long.MAX_VALUE, true), writeDay(2, ""));
    assertThat(fixture.runBatch(null, "2025-01-03").report().sources().get("s").checkResults())
        .hasSize(8)
        .allMatch(finding ->
            finding.status() == RunReport.CheckStatus.PASSED
                && !finding.value().equals("not measured"));
  }

  @Test
  void aWarningAndAnAcceptedFailurePublishAndFeatureDriftIsReported() {
    fixture.importFiles(writeDay(2, "same"));
    RunReport warned = fixture.runBatch(null, "2025-01-03").report();
    assertThat(warned.describeChecks(RunReport.CheckStatus.WARNED))
        .singleElement()
        .asString()
        .contains("drift(k)");
    assertThat(warned.features().get("n").drift()).isGreaterThan(0.25);
    assertThat(warned.features().get("n").values().getCount()).isGreaterThanOrEqualTo(250);

    assertThatThrownBy(() -> fixture.runBatch(null, "2025-01-03"))
        .hasMessageContaining("rows is 0, and must be at least 500");
    RunReport accepted =
        BatchRun.run(
                sparkRuntime,
                fixture.project(),
                null,
                new BatchRun.Options(BatchFixture.parseTime("2025-01-03"), false, false, true))
            .report();
    assertThat(accepted.batchViewVersion()).isEqualTo(3);
    assertThat(accepted.describeChecks(RunReport.CheckStatus.ACCEPTED)).hasSize(1);
  }

  /**
   * Writes 1,000 records for 250 keys, which fail only the checks named in {@code failingChecks}.
   */
  private Path writeDay(int day, String failingChecks) {
    Random random = new Random(day);
    StringBuilder csv = new StringBuilder("id,k,x,ts\n");
    for (int i = 0; i < (failingChecks.contains("enough") ? 499 : 1_000); i++) {
      long x =
          failingChecks.contains("accepted") && i % 40 == 1
              ? -1
              : failingChecks.contains("usual") && i == 5
                  ? 50_000
                  : failingChecks.contains("steady")
                      ? 45 + random.nextInt(11)
                      : 1 + random.nextInt(99);
      String key =
          failingChecks.contains("keyed") && i % 50 == 0
              ? ""
              : "k" + i % (failingChecks.contains("same") ? 3 : 250);
      long second = failingChecks.contains("ordered") && i == 900 ? 0 : i;
      csv.append(day)
          .append('-')
          .append(failingChecks.contains("unique") && i == 8 ? 7 : i)
          .append(',')
          .append(key)
          .append(',')
          .append(x)
          .append(',')
          .append(Instant.parse("2025-01-0" + day + "T00:00:00Z").plusSeconds(second))
          .append('\n');
    }
    return fixture.writeFile("day" + day + ".csv", csv.toString());
  }
}

package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.lake.EventCounts;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Imports of text files: validation, replacement and crash recovery. */
class ImportTest extends AbstractSparkTest {
  private static final String HEADER = "id,k,x,ts\n";

  private BatchFixture fixture;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    fixture = BatchFixture.of(sparkRuntime, directory.resolve("a [b] c"), BatchFixture.DEFINITION);
  }

  @Test
  void aLakePathWithSpecialCharactersWorksAfterACheckpointACompactionAndAMove() throws IOException {
    BatchFixture original =
        BatchFixture.of(
            sparkRuntime, fixture.directory().resolve("my 100% [é] #1"), BatchFixture.DEFINITION);
    for (int file = 1; file <= 12; file++) {
      original.importFiles(original.writeFile(file + ".csv", HEADER + file + ",a,1,2025-01-01\n"));
    }
    Path raw =
        original
            .project()
            .lake()
            .getLayout()
            .getRawTable(original.project().plan().getSource("s"))
            .findLocalPath()
            .orElseThrow();
    assertThat(raw.resolve("_delta_log/_last_checkpoint")).exists();
    io.delta.tables.DeltaTable.forPath(sparkRuntime.getSession(), raw.toString())
        .optimize()
        .executeCompaction();
    original.importFiles(original.writeFile("more.csv", HEADER + "13,a,1,2025-01-01\n"));
    BatchFixture moved =
        BatchFixture.of(
            sparkRuntime,
            Files.move(original.directory(), fixture.directory().resolve("moved")),
            BatchFixture.DEFINITION);
    moved.runBatch(null, "2025-02-01");
    assertThat(moved.readServedValues("a", "2025-02-01")).containsExactly(0L, 13L);
  }

  @Test
  void aFileCountsOnceUntilItIsReplaced() {
    Path file = fixture.writeFile("a.csv", HEADER + ",a,1,2025-01-01\n,a,2,2025-01-02\n");
    fixture.importFiles(file);
    Path copy = fixture.writeFile("copy.csv", HEADER + ",a,1,2025-01-01\n,a,2,2025-01-02\n");
    assertThat(fixture.importFiles(file, copy).unchanged()).containsExactly(file, copy);
    fixture.runBatch(null, "2025-02-01");
    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(0L, 3L);

    fixture.writeFile("a.csv", HEADER + ",a,10,2025-01-01\n");
    assertThatThrownBy(() -> fixture.importFiles(file)).hasMessageContaining("--replace");
    fixture.importFiles(new FileImporter.Options(Long.MAX_VALUE, true), file);
    fixture.runBatch(null, "2025-02-02");
    assertThat(fixture.readServedValues("a", "2025-02-02")).containsExactly(0L, 10L);
    assertThat(fixture.readRawTable().count()).isEqualTo(3);
    assertThatThrownBy(() ->
            io.delta.tables.DeltaTable.forPath(
                    sparkRuntime.getSession(),
                    fixture.project().lake().root().resolve("raw/s").toString())
                .delete())
        .hasMessageContaining("appendOnly");
  }

  @Test
  void aRefusedImportReportsEveryFaultAndStoresNothing() {
    Path validFile = fixture.writeFile("good.csv", HEADER + "1,a,1,2025-01-01\n");
    Path invalidFile =
        fixture.writeFile(
            "bad.csv",
            HEADER
                +
"""
2,a,-1,2025-01-01
3,a,-2,2025-01-01
4,a,5000,2025-01-01
5,a,many,2025-01-01
6,a,1,
""");
    assertThatThrownBy(() -> fixture.importFiles(validFile, invalidFile))
        .hasMessageContainingAll(
            "2 of 6 records are malformed",
            "a blocking check failed",
            "2 failing check positive",
            "1 failing check modest",
            "1 failing check sane",
            invalidFile + ":4",
            invalidFile + ":5: x: 'many' is not a number",
            "Nothing was imported");
    assertThat(fixture.project().lake().root().resolve("raw/s").list()).isEmpty();
  }

  @Test
  void quarantinedRecordsKeepTheirOriginAndUndeclaredFieldsStay() {
    Path file =
        fixture.writeFile(
            "a.csv",
"""
id,k,x,ts,note
1,a,1,2025-01-01,kept
2,a,-1,2025-01-01,
3,a,500,2025-01-01,
1,a,1,2025-01-01,
3,a,7,2025-01-02,
9,a,1,2025-01-03,
""");
    assertThat(
            fixture
                .importFiles(
                    new FileImporter.Options(BatchFixture.parseTime("2025-01-03"), false), file)
                .pastUntilCount())
        .isEqualTo(1);
    BatchRun.Result run = fixture.runBatch(null, "2025-02-01");
    assertThat(run.sources().get("s")).isEqualTo(new EventCounts(2, 1, 1, 1, 1));
    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(0L, 501L);
    Location events =
        fixture
            .project()
            .lake()
            .root()
            .resolve("events/s")
            .resolve(run.manifest().sources().get("s").eventTable());
    Row quarantined =
        sparkRuntime
            .getSession()
            .read()
            .format("delta")
            .load(events.toString())
            .where("reason is not null")
            .select("origin", "reason")
            .first();
    assertThat(quarantined.getString(0)).isEqualTo(file + ":3");
    assertThat(quarantined.getString(1)).contains("positive");
    assertThat(fixture.readRawTable().where("cast(payload as string) like '%kept%'").count())
        .isEqualTo(1);
  }

  @Test
  void aColumnDeclaredLaterIsFoundAndATypeThatDoesNotFitStopsTheRun() {
    fixture.importFiles(fixture.writeFile("a.csv", "id,k,x,ts,Net Price\n1,a,1,2025-01-01,2.5\n"));
    String later =
        BatchFixture.DEFINITION
            .replace("x: long", "x: long, net_price: double")
            .replace("sum(x)", "sum(net_price)");
    BatchFixture edited = BatchFixture.of(sparkRuntime, fixture.directory(), later);
    edited.buildTrainingSet(fixture.writeFile("rows.csv", "k,at\na,2025-02-01\n"), "out.csv");
    assertThat(edited.runBatch(null, "2025-02-01").sources().get("s").counted()).isEqualTo(1);
    assertThat(edited.readServedValues("a", "2025-02-01")).containsExactly(0L, 2.5);
    assertThat(edited.runBatch(null, "2025-02-01").sources().get("s").counted()).isZero();
    assertThatThrownBy(() ->
            BatchFixture.of(sparkRuntime, fixture.directory(), later.replace("double", "long"))
                .runBatch(null, "2025-02-01"))
        .hasMessageContaining("1 of 1 records are malformed");
  }

  @Test
  void recordsPastUntilCountAsWellFormed() {
    Path file =
        fixture.writeFile(
            "a.csv", HEADER + "1,a,many,2025-01-01\n" + "2,a,1,2025-06-01\n".repeat(9));
    assertThat(
            fixture
                .importFiles(
                    new FileImporter.Options(BatchFixture.parseTime("2025-02-01"), false), file)
                .validation()
                .getQuarantinedCount())
        .isEqualTo(1);
  }

  @Test
  void anInterruptedIngestBatchIsInTheTableOnceOrNotAtAll() throws IOException {
    Path first = fixture.writeFile("a.csv", HEADER + ",a,1,2025-01-01\n");
    fixture.importFiles(first);
    Path ingestBatchDirectory =
        fixture.project().lake().root().resolve("loads/s").findLocalPath().orElseThrow();
    String pending =
        Files.readString(ingestBatchDirectory.resolve("0000000001.json"))
            .replace("\"deltaVersion\" : 0", "\"deltaVersion\" : -1");
    assertThat(pending).contains("\"deltaVersion\" : -1");

    // Killed after the commit.
    Files.writeString(ingestBatchDirectory.resolve("0000000001.json"), pending);
    assertThat(fixture.importFiles(first).unchanged()).containsExactly(first);

    // Killed before the commit.
    Path second = fixture.writeFile("b.csv", HEADER + ",a,2,2025-01-01\n");
    Files.writeString(
        ingestBatchDirectory.resolve("0000000002.json"),
        pending.replace("\"number\" : 1", "\"number\" : 2").replace("a.csv", "b.csv"));
    assertThat(fixture.importFiles(second).imported()).containsExactly(second);
    assertThat(fixture.readRawTable().count()).isEqualTo(2);
  }
}

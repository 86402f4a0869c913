package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.file.SparkParquet;
import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.lake.WholeDirectoryImports;
import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.features.error.UsageException;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The source has no id, and each row's value is a power of ten, so a sum shows each row's count.
 */
class ParquetImportTest extends AbstractSparkTest {
  private static final FileImporter.Options REPLACE =
      new FileImporter.Options(Long.MAX_VALUE, true);
  private static final StructType SCHEMA = new StructType().add("x", "long").add("ts", "string");

  private BatchFixture fixture;
  private Path table;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    fixture =
        BatchFixture.of(
            sparkRuntime,
            directory,
            """
            name: t
            sources: {s: {time: ts, columns: {k: string, x: long, ts: timestamp}}}
            views:
              v:
                source: s
                key: [k]
                features:
                  n: {agg: count(*), window: lifetime}
                  total: {agg: sum(x), window: lifetime}
            """);
    table = directory.resolve("table");
  }

  @Test
  void replacingADirectoryIncludesAPartitionThatWasImportedSeparately() throws IOException {
    writeFile("k=a/day=1/0.parquet", 1, 10);
    fixture.importFiles(table);
    writeFile("k=a/day=2/0.parquet", 100);
    fixture.importFiles(table.resolve("k=a/day=2"));
    assertThat(computeTotal("a")).as("the partition keeps its column").isEqualTo(111);

    fixture.importFiles(REPLACE, table);
    assertThat(computeTotal("a")).isEqualTo(111);
  }

  @Test
  void aGrownDirectoryAddsOnlyItsNewFiles() throws IOException {
    writeFile("k=a/0.parquet", 1);
    fixture.importFiles(table);
    Path sameRows = writeFile("k=a/1.parquet", 1);
    Path otherPartition = writeFile("k=b%2Fc/0.parquet", 1);

    assertThat(fixture.importFiles(table, table).imported())
        .containsExactly(sameRows, otherPartition);
    assertThat(fixture.importFiles(table, sameRows).imported()).isEmpty();
    assertThat(fixture.importFiles(Files.move(table, table.resolveSibling("moved"))).imported())
        .isEmpty();
    assertThat(computeTotal("a")).isEqualTo(2);
    assertThat(computeTotal("b/c")).isEqualTo(1);
  }

  @Test
  void aRewrittenOrRemovedFileNeedsReplace() throws IOException {
    writeFile("k=a/0.parquet", 1);
    Path second = writeFile("k=a/1.parquet", 10);
    fixture.importFiles(table);
    fixture.runBatch(null, "2025-02-01");

    Path renamed = Files.move(second, second.resolveSibling("2.parquet"));
    assertThat(fixture.importFiles(table).imported()).isEmpty();

    writeFile("k=a/2.parquet", 10, 100);
    assertThatThrownBy(() -> fixture.importFiles(table))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll(renamed + " has changed", "--replace");
    fixture.importFiles(REPLACE, table);
    assertThat(computeTotal("a")).isEqualTo(111);

    Path first = writeFile("k=a/0.parquet", 1000);
    assertThatThrownBy(() -> fixture.importFiles(table))
        .hasMessageContainingAll(first + " has changed", "--replace");
    LocalFiles.delete(renamed);
    fixture.importFiles(REPLACE, table);
    fixture.runBatch(null, "2025-02-01");
    assertThat(fixture.readServedValues("a", "2025-02-01")).containsExactly(1L, 1000L);
    assertThat(fixture.importFiles(table).imported()).isEmpty();
  }

  @Test
  void replacingAMovedDirectoryCountsEachFileOnce() throws IOException {
    writeFile("k=a/day=1/0.parquet", 1);
    fixture.importFiles(table);
    table = Files.move(table, table.resolveSibling("moved"));
    writeFile("k=a/day=2/0.parquet", 10);
    fixture.importFiles(table);

    fixture.importFiles(REPLACE, table);
    assertThat(computeTotal("a")).isEqualTo(11);
  }

  @Test
  void aFileThatWasRewrittenAfterAMoveIsReplaced() throws IOException {
    writeFile("k=a/day=1/0.parquet", 1);
    fixture.importFiles(table);
    table = Files.move(table, table.resolveSibling("moved"));
    fixture.importFiles(table);
    assertThat(computeTotal("a")).isEqualTo(1);
    writeFile("k=a/day=1/0.parquet", 100);

    assertThatThrownBy(() -> fixture.importFiles(table)).hasMessageContaining("--replace");
    fixture.importFiles(REPLACE, table);
    assertThat(computeTotal("a")).isEqualTo(100);
  }

  @Test
  void replacingACopiedDirectoryCountsEachFileOnce() throws IOException {
    writeFile("k=a/day=1/0.parquet", 1);
    fixture.importFiles(table);
    table = table.resolveSibling("copy");
    writeFile("k=a/day=1/0.parquet", 1);
    writeFile("k=a/day=2/0.parquet", 10);
    fixture.importFiles(table);

    fixture.importFiles(REPLACE, table);
    assertThat(computeTotal("a")).isEqualTo(11);
  }

  @Test
  void aGrownDirectoryOfFormat1CountsEachRowOnce() throws IOException {
    writeFile("k=a/day=1/0.parquet", 1);
    writeFile("k=a/day=2/0.parquet", 10);
    WholeDirectoryImports.append(sparkRuntime, fixture.project(), table);
    assertThat(fixture.importFiles(table).imported()).isEmpty();
    assertThat(fixture.importFiles(table.resolve("k=a/day=1")).imported()).isEmpty();

    writeFile("k=a/day=3/0.parquet", 100);
    fixture.importFiles(table.resolve("k=a/day=3"));
    writeFile("k=a/day=4/0.parquet", 1000);
    fixture.importFiles(table);
    assertThat(computeTotal("a")).isEqualTo(1111);
    assertThat(fixture.importFiles(table).imported()).isEmpty();
  }

  @Test
  void aRewrittenDirectoryOfFormat1NeedsReplace() throws IOException {
    writeFile("day=1/k=a/0.parquet", 1, 10);
    WholeDirectoryImports.append(sparkRuntime, fixture.project(), table);
    writeFile("day=2/k=a/0.parquet", 100);
    WholeDirectoryImports.append(sparkRuntime, fixture.project(), table.resolve("day=2"));
    writeFile("day=1/k=a/0.parquet", 1, 1000);

    assertThatThrownBy(() -> fixture.importFiles(table)).hasMessageContaining("--replace");
    assertThatThrownBy(() -> fixture.importFiles(table.resolve("day=1")))
        .hasMessageContaining("Import " + table + " ");
    fixture.importFiles(REPLACE, table);
    assertThat(computeTotal("a")).isEqualTo(1101);
  }

  private Path writeFile(String name, long... values) throws IOException {
    Path file = table.resolve(name);
    try (var writer = SparkParquet.openWriter(Location.of(file)::create, SCHEMA)) {
      for (long value : values) {
        writer.write(new Object[] {value, SparkInternals.toCatalystString("2025-01-01")});
      }
    }
    return file;
  }

  private long computeTotal(String key) throws IOException {
    Path output =
        fixture.buildTrainingSet(
            fixture.writeFile("rows.csv", "k,at\n" + key + ",2025-02-01\n"), "out.csv");
    return Long.parseLong(Files.readAllLines(output).getLast().replaceFirst(".*,", ""));
  }
}

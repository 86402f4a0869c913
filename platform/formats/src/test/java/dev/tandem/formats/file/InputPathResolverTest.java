package dev.tandem.formats.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InputPathResolverTest {
  @TempDir Path directory;

  @BeforeEach
  void createFiles() throws IOException {
    create("b.csv", "a [1].csv", "_SUCCESS", ".b.csv.crc", ".git/x.csv", "sub/c.csv");
    create("sub/_d.JSONL.gz", "delta/_delta_log/0.json", "delta/part.parquet");
    create("hive/day=1/part.parquet", "hive/day=2/part.parquet", "hive/_SUCCESS");
  }

  @Test
  void expandsDirectoryToVisibleFilesAndTables() {
    assertThat(expand("sub/.."))
        .containsExactly("a [1].csv", "b.csv", "delta", "hive", "sub/_d.JSONL.gz", "sub/c.csv");
    assertThat(RecordFiles.expand(directory.toString()).stream().map(FileFormat::of))
        .containsExactly(
            FileFormat.CSV,
            FileFormat.CSV,
            FileFormat.DELTA,
            FileFormat.PARQUET,
            FileFormat.JSON,
            FileFormat.CSV);
  }

  @Test
  void globsMatchAsInAShellAndAnExistingNameIsNoGlob() {
    assertThat(expand("*.csv")).containsExactly("a [1].csv", "b.csv");
    assertThat(expand("**/*.csv")).containsExactly("a [1].csv", "b.csv", "sub/c.csv");
    assertThat(expand("{delta,h?ve}")).containsExactly("delta", "hive");
    assertThat(expand("a [1].csv")).containsExactly("a [1].csv");
  }

  @Test
  void splitsDirectoryThatSparkWouldReadPartially() throws IOException {
    create("mixed/a.parquet", "mixed/2024/b.parquet");
    assertThat(expand("mixed")).containsExactly("mixed/2024", "mixed/a.parquet");
  }

  @Test
  void rejectsUnsupportedAndMissingPaths() throws IOException {
    create("sub/book.xlsx");
    assertRefused("sub", "book.xlsx", "Save it as CSV");
    assertRefused("*.tsv", "No file was found");
    assertRefused("missing.csv", "No file was found");
    assertRefused("[a.csv", "not a path or a glob");
    assertRefused("delta/*.parquet", "deleted rows");
  }

  private void assertRefused(String glob, String... parts) {
    assertThatThrownBy(() -> expand(glob))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll(parts);
  }

  private List<String> expand(String glob) {
    return RecordFiles.expand(directory + "/" + glob).stream()
        .map(path -> directory.relativize(path).toString())
        .toList();
  }

  private void create(String... names) throws IOException {
    for (String name : names) {
      Files.createDirectories(directory.resolve(name).getParent());
      Files.createFile(directory.resolve(name));
    }
  }
}

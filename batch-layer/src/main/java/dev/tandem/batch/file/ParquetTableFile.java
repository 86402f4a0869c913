package dev.tandem.batch.file;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.features.value.Field;
import dev.tandem.formats.file.FileFormat;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.record.NameMatcher;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One file of a Parquet table, which may be in Hive partition directories.
 *
 * @param root the path that the user gave: {@code path} itself, or a directory above it
 */
public record ParquetTableFile(Path root, Path path) {
  /** Returns the files of {@code root}, a Parquet file or directory, sorted by path. */
  public static List<ParquetTableFile> listFiles(Path root) {
    return FileFormat.listTableFiles(root).stream()
        .map(path -> new ParquetTableFile(root, path))
        .toList();
  }

  /** Returns a hash of the file's bytes and partition directories, whatever {@code root} is. */
  public String computeHash() {
    HashStream128 hash = Hashing.xxh3_128().hashStream();
    listPartitionDirectories()
        .forEach(directory -> hash.putString(String.valueOf(directory.getFileName())));
    return InputFile.finishHash(hash, () -> Files.newInputStream(path), path);
  }

  /**
   * Returns the partition columns' values by name; null for Hive's default partition. A directory
   * below {@code root} overrides a column of the file, as in Spark. Any other only supplies a
   * declared column that the file lacks.
   */
  Map<String, @Nullable String> getPartitionValues(
      FileReadSchema readSchema, List<String> fileColumns) {
    NameMatcher declared = new NameMatcher(readSchema.fields().stream().map(Field::name).toList());
    NameMatcher stored = new NameMatcher(fileColumns);
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    for (Path directory : listPartitionDirectories()) {
      String[] parts = String.valueOf(directory.getFileName()).split("=", 2);
      String name = SparkInternals.unescapePartitionText(parts[0]);
      if (!root.startsWith(directory)
          || (!declared.findCandidates(name).isEmpty() && stored.findCandidates(name).isEmpty())) {
        values.put(name, SparkInternals.parsePartitionValue(parts[1]));
      }
    }
    return values;
  }

  /** Returns the consecutive name=value directories above the file, outermost first. */
  private List<Path> listPartitionDirectories() {
    List<Path> directories = new ArrayList<>();
    for (Path directory = path.getParent();
        directory != null && String.valueOf(directory.getFileName()).contains("=");
        directory = directory.getParent()) {
      directories.addFirst(directory);
    }
    return directories;
  }
}

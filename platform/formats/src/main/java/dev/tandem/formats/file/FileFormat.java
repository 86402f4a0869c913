package dev.tandem.formats.file;

import dev.tandem.features.error.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The supported formats of input files, and their detection on the local file system. */
public enum FileFormat {
  CSV,
  JSON,
  PARQUET,
  DELTA;

  /**
   * Returns the format of a file by its extension, or of a directory that is one table.
   *
   * @throws UsageException if the format is not supported
   */
  public static FileFormat of(Path path) {
    boolean directory = Files.isDirectory(path);
    FileFormat format = directory ? ofTable(path) : ofName(path);
    if (format != null) {
      return format;
    }
    throw new UsageException(
        directory
            ? path + " is a directory, but not a Delta or Parquet table. Name a file in it."
            : path
                + " is not a kind of file that Tandem reads. Save it as CSV in UTF-8, or give it"
                + " the extension of its format: .csv, .tsv, .txt, .jsonl, .ndjson or .json (each"
                + " also with .gz), or .parquet. To leave it out, use a glob such as '*.csv'.");
  }

  /** Returns whether {@code path}, which need not exist, has the extension of CSV or JSON. */
  public static boolean hasTextExtension(Path path) {
    FileFormat format = ofName(path);
    return format != null && !format.isColumnar();
  }

  /** Returns {@code path} if it is a file, and otherwise the visible files below it, sorted. */
  public static List<Path> listTableFiles(Path path) {
    return Files.isDirectory(path)
        ? listVisibleEntries(path).stream()
            .flatMap(entry -> listTableFiles(entry).stream())
            .sorted()
            .toList()
        : List.of(path);
  }

  public boolean isColumnar() {
    return this == PARQUET || this == DELTA;
  }

  static @Nullable FileFormat ofTable(Path directory) {
    if (isDelta(directory)) {
      return DELTA;
    }
    return containsOnlyParquet(directory) && containsFiles(directory) ? PARQUET : null;
  }

  static boolean isDelta(Path directory) {
    return Files.isDirectory(directory.resolve("_delta_log"));
  }

  /** Returns whether {@code path} is a dot file, or a Spark or Hadoop marker such as _SUCCESS. */
  static boolean isHidden(Path path) {
    String name = getLowerCaseName(path);
    return name.startsWith(".")
        || (name.startsWith("_") && !name.contains("=") && ofName(path) == null);
  }

  static String getLowerCaseName(Path path) {
    return String.valueOf(path.getFileName()).toLowerCase(Locale.ROOT);
  }

  private static @Nullable FileFormat ofName(Path file) {
    String name = getLowerCaseName(file);
    if (name.endsWith(".parquet")) {
      return PARQUET;
    }
    String uncompressedName = name.replaceFirst("\\.gz$", "");
    return switch (uncompressedName.substring(Math.max(0, uncompressedName.lastIndexOf('.')))) {
      case ".csv", ".tsv", ".txt" -> CSV;
      case ".jsonl", ".ndjson", ".json" -> JSON;
      default -> null;
    };
  }

  /**
   * Returns whether Spark would read all of {@code directory}. It silently skips subdirectories
   * that are not partitions, files next to partitions, and files whose names start with an
   * underscore.
   */
  private static boolean containsOnlyParquet(Path directory) {
    List<Path> entries = listVisibleEntries(directory);
    return entries.stream().allMatch(FileFormat::isTableFile)
        || entries.stream().allMatch(FileFormat::isPartition);
  }

  private static boolean isTableFile(Path path) {
    return ofName(path) == PARQUET
        && !getLowerCaseName(path).startsWith("_")
        && Files.isRegularFile(path);
  }

  private static boolean isPartition(Path path) {
    return getLowerCaseName(path).contains("=")
        && Files.isDirectory(path)
        && !isDelta(path)
        && containsOnlyParquet(path);
  }

  private static boolean containsFiles(Path path) {
    return !Files.isDirectory(path)
        || listVisibleEntries(path).stream().anyMatch(FileFormat::containsFiles);
  }

  private static List<Path> listVisibleEntries(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.filter(entry -> !isHidden(entry)).toList();
    } catch (IOException e) {
      throw TextFile.createReadError(directory, 0, e);
    }
  }
}

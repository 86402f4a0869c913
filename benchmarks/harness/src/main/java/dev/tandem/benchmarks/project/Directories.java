package dev.tandem.benchmarks.project;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Recursive directory operations: size, copy and delete. */
public final class Directories {
  private Directories() {}

  /** Formats the bytes per event of each subdirectory, except logs and those below 0.05. */
  public static String formatBytesPerEvent(Path directory, long eventCount) {
    return listChildren(directory.toFile())
        .filter(child -> child.isDirectory() && !child.getName().equals("logs"))
        .map(child -> Map.entry(child.getName(), (double) computeSize(child) / eventCount))
        .filter(part -> part.getValue() >= 0.05)
        .map(part -> String.format(Locale.ROOT, "`%s` %.1f", part.getKey(), part.getValue()))
        .collect(joining(", "));
  }

  public static long computeSize(Path directory, Predicate<String> nameFilter) {
    return listChildren(directory.toFile())
        .filter(child -> nameFilter.test(child.getName()))
        .mapToLong(Directories::computeSize)
        .sum();
  }

  public static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.skip(1).toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }

  public static void delete(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path path : paths.toList().reversed()) {
        Files.delete(path);
      }
    }
  }

  /**
   * Tolerates files that a running store deletes concurrently. Excludes Kafka's index files, which
   * are sparse while open.
   */
  private static long computeSize(File file) {
    if (file.isDirectory()) {
      return listChildren(file).mapToLong(Directories::computeSize).sum();
    }
    return file.getName().matches("\\d{20}\\.(time)?index") ? 0 : file.length();
  }

  private static Stream<File> listChildren(File directory) {
    File[] children = directory.listFiles();
    return children == null ? Stream.empty() : Arrays.stream(children).sorted();
  }
}

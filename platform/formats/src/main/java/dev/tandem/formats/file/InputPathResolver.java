package dev.tandem.formats.file;

import dev.tandem.features.error.UsageException;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Expands a file name, a directory or a glob to files and tables. */
final class InputPathResolver {
  private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

  private final SortedSet<Path> paths = new TreeSet<>();

  private InputPathResolver() {}

  static List<Path> find(String pathOrGlob) {
    if (pathOrGlob.isEmpty()) {
      throw new UsageException("A file's name is empty. Give a file, a directory or a glob.");
    }
    InputPathResolver resolver = new InputPathResolver();
    Path path;
    try {
      path = Path.of(pathOrGlob).toAbsolutePath().normalize();
      if (Files.exists(path)) {
        resolver.add(path);
      } else if (WILDCARD.matcher(pathOrGlob).find()) {
        resolver.addMatches(path);
      }
    } catch (InvalidPathException | PatternSyntaxException e) {
      String reason = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      throw new UsageException("'" + pathOrGlob + "' is not a path or a glob: " + reason);
    }
    if (resolver.paths.isEmpty()) {
      throw new UsageException(
          "No file was found at " + path + ". Check the name; hidden files are skipped.");
    }
    resolver.paths.forEach(FileFormat::of);
    return List.copyOf(resolver.paths);
  }

  private void add(Path start) {
    walk(
        start,
        Integer.MAX_VALUE,
        path -> {
          boolean isInput = !Files.isDirectory(path) || FileFormat.ofTable(path) != null;
          if (isInput) {
            paths.add(path);
          }
          return isInput;
        });
  }

  private void addMatches(Path glob) {
    Path existing = glob;
    while (!Files.isDirectory(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    Path base = existing;
    Path pattern = base.relativize(glob);
    // In a shell, **/ also matches zero directories.
    PathMatcher matcher =
        base.getFileSystem().getPathMatcher("glob:" + pattern.toString().replace("**/", "{**/,}"));
    walk(
        base,
        pattern.toString().contains("**") ? Integer.MAX_VALUE : pattern.getNameCount(),
        path -> {
          boolean matches = !path.equals(base) && matcher.matches(base.relativize(path));
          if (matches) {
            requireOutsideDeltaTable(path);
            add(path);
          }
          return matches;
        });
  }

  private static void requireOutsideDeltaTable(Path path) {
    for (Path directory = path.getParent(); directory != null; directory = directory.getParent()) {
      if (FileFormat.isDelta(directory)) {
        throw new UsageException(
            "The glob matches files of the Delta table %s, which may hold deleted rows. Name the table's directory instead."
                .formatted(directory));
      }
    }
  }

  /**
   * Passes each visible path to {@code consumer}, and skips the contents of a directory for which
   * it returns true.
   */
  private static void walk(Path start, int depth, Predicate<Path> consumer) {
    SimpleFileVisitor<Path> visitor =
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
            return visitPath(directory) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            visitPath(file);
            return FileVisitResult.CONTINUE;
          }

          private boolean visitPath(Path path) {
            return (!path.equals(start) && FileFormat.isHidden(path)) || consumer.test(path);
          }
        };
    try {
      Files.walkFileTree(start, Set.of(FileVisitOption.FOLLOW_LINKS), depth, visitor);
    } catch (IOException e) {
      throw TextFile.createReadError(start, 0, e);
    }
  }
}

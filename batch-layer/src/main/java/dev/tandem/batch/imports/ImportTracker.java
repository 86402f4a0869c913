package dev.tandem.batch.imports;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.file.ParquetTableFile;
import dev.tandem.batch.internal.quality.EventIntersection;
import dev.tandem.batch.lake.IngestBatch;
import dev.tandem.batch.lake.IngestBatch.ImportedFile;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.formats.file.FileFormat;
import dev.tandem.formats.file.FileLayoutException;
import dev.tandem.formats.file.FileReadSchema;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which files of one source's import are new, unchanged or replaced. A text file or Delta
 * table has one entry, and a Parquet directory has one for each of its files.
 */
final class ImportTracker {
  private final SparkRuntime sparkRuntime;
  private final RawTable raw;
  private final FileImporter.Options options;
  private final Consumer<InputFile> recordWriter;

  /** The entries whose records count, by path, with {@code changes} applied. */
  private final Map<String, ImportedFile> activeEntries;

  private final Map<String, ImportedFile> changes = new LinkedHashMap<>();

  /** The last known paths of moved files, by entry path, including {@code newMoves}. */
  private final Map<String, String> moves;

  private final Map<String, String> newMoves = new LinkedHashMap<>();

  /** {@code recordWriter} is called with each file whose records must be stored. */
  ImportTracker(
      SparkRuntime sparkRuntime,
      RawTable raw,
      FileImporter.Options options,
      Consumer<InputFile> recordWriter) {
    this.sparkRuntime = sparkRuntime;
    this.raw = raw;
    this.options = options;
    this.recordWriter = recordWriter;
    this.activeEntries = raw.getImportedFiles();
    this.moves = raw.getMoves();
    activeEntries.values().removeIf(ImportedFile::isTombstone);
  }

  /** Returns the entries of the ingest batch to append, with at most one for each path. */
  List<ImportedFile> getChanges() {
    return List.copyOf(changes.values());
  }

  /** Returns the {@link IngestBatch#moves} of the ingest batch to append. */
  Map<String, String> getNewMoves() {
    return new LinkedHashMap<>(newMoves);
  }

  /**
   * Imports what is new in {@code target}, a file or table, and returns whether anything changed.
   *
   * @throws UsageException if it conflicts with an earlier import
   */
  boolean importTarget(Path target) {
    int changeCount = changes.size();
    boolean isDirectory = Files.isDirectory(target);
    List<ImportedFile> earlierEntries =
        (isDirectory ? streamTableEntries() : activeEntries.values().stream())
            .filter(entry ->
                streamPaths(entry)
                    .anyMatch(path -> isDirectory ? path.startsWith(target) : path.equals(target)))
            .filter(entry -> !changes.containsKey(entry.path()))
            .toList();
    boolean replacing = options.replace() && !earlierEntries.isEmpty();
    Set<Path> replacedPaths =
        replacing
            ? earlierEntries.stream().flatMap(this::streamPaths).collect(Collectors.toSet())
            : Set.of();
    if (replacing) {
      earlierEntries.forEach(this::removeEntry);
    }
    if (FileFormat.of(target) != FileFormat.PARQUET) {
      importAsOneEntry(target, earlierEntries, replacing);
    } else if (!reconcileWholeTableImports(
        target, replacing ? List.of() : earlierEntries, replacing)) {
      importParquetFiles(target, earlierEntries, replacedPaths);
    }
    return changes.size() > changeCount;
  }

  private void importAsOneEntry(Path target, List<ImportedFile> earlierEntries, boolean replacing) {
    try (InputFile input =
        InputFile.of(sparkRuntime, raw.getProject(), target, FileReadSchema.of(raw.getSource()))) {
      String digest = input.computeDigest();
      if (!replacing && isDigestImported(digest)) {
        return;
      }
      if (!replacing && !earlierEntries.isEmpty()) {
        throw createChangedException(target);
      }
      addEntry(input, digest, null, replacing);
    }
  }

  /**
   * Handles the earlier imports in or above {@code target} that have no entries for their files.
   * Those that {@code target} has only added to are removed, so that it is imported file by file.
   *
   * @return whether they already have all records of {@code target}
   */
  private boolean reconcileWholeTableImports(
      Path target, List<ImportedFile> earlierEntries, boolean replacing) {
    List<ImportedFile> wholeTables =
        streamTableEntries().filter(entry -> entry.fileHash() == null).toList();
    if (wholeTables.isEmpty()) {
      return false;
    }
    List<ImportedFile> inside =
        earlierEntries.stream().filter(entry -> entry.fileHash() == null).toList();
    List<ImportedFile> above =
        wholeTables.stream()
            .filter(
                entry -> target.startsWith(entry.path()) && !target.equals(Path.of(entry.path())))
            .toList();
    if (!replacing
        && above.isEmpty()
        && inside.equals(earlierEntries)
        && (inside.size() == 1 || (inside.isEmpty() && Files.isDirectory(target)))
        && isWholeTableImported(target)) {
      return true;
    }
    List<ParquetTableFile> untracked =
        ParquetTableFile.listFiles(target).stream()
            .filter(file -> findEntry(file).map(ImportedFile::fileHash).isEmpty())
            .toList();
    if (!inside.isEmpty()) {
      inside.forEach(this::requireSameUntil);
      EventIntersection events =
          WholeTableImports.intersect(sparkRuntime, raw, inside, untracked, options.until());
      if (events.shared().count() < events.left().count()) {
        throw createChangedException(target);
      }
      inside.forEach(this::removeEntry);
    }
    if (above.isEmpty() || untracked.isEmpty()) {
      return false;
    }
    EventIntersection events =
        WholeTableImports.intersect(sparkRuntime, raw, above, untracked, options.until());
    if (events.shared().count() == 0 && (replacing || !options.replace())) {
      return false;
    }
    if (events.shared().count() == events.right().count()
        && earlierEntries.isEmpty()
        && !options.replace()) {
      return true;
    }
    throw new UsageException(
        "%1$s is part of %2$s, which was imported as one table. Import %2$s instead; with --replace if rows were changed or removed."
            .formatted(target, above.getFirst().path()));
  }

  private boolean isWholeTableImported(Path target) {
    try (InputFile input =
        InputFile.of(sparkRuntime, raw.getProject(), target, FileReadSchema.of(raw.getSource()))) {
      return isDigestImported(input.computeDigest());
    } catch (FileLayoutException _) {
      // A required column may come from a partition directory above the target.
      return false;
    }
  }

  /** A file in {@code replacedPaths} has lost its entry, and is stored even if another is equal. */
  private void importParquetFiles(
      Path target, List<ImportedFile> earlierEntries, Set<Path> replacedPaths) {
    boolean replacing = !replacedPaths.isEmpty();
    List<ParquetTableFile> files = ParquetTableFile.listFiles(target);
    Set<ImportedFile> matched = new HashSet<>();
    files.forEach(file -> findEntry(file).ifPresent(matched::add));
    // An entry matches one file at most, because equal files of one table are all counted.
    Map<String, List<ImportedFile>> entriesByHash = new HashMap<>();
    for (ImportedFile entry : activeEntries.values()) {
      Stream.concat(Stream.of(entry.digest()), Stream.ofNullable(entry.fileHash()))
          .forEach(hash -> entriesByHash.computeIfAbsent(hash, _ -> new ArrayList<>()).add(entry));
    }
    BiPredicate<ParquetTableFile, String> isImported =
        (file, hash) -> {
          if (replacedPaths.contains(file.path())) {
            return false;
          }
          Optional<ImportedFile> matchingEntry =
              findEntry(file).isPresent()
                  ? findEntry(file)
                      .filter(known -> hash.equals(known.fileHash()) || hash.equals(known.digest()))
                  : entriesByHash.getOrDefault(hash, List.of()).stream()
                      .filter(matched::add)
                      .findFirst();
          matchingEntry.ifPresent(this::requireSameUntil);
          matchingEntry.ifPresent(entry -> recordMove(entry, file.path()));
          return matchingEntry.isPresent();
        };
    Map<ParquetTableFile, String> unknownFiles = new LinkedHashMap<>();
    for (ParquetTableFile file : files) {
      String hash = file.computeHash();
      if (!isImported.test(file, hash)) {
        unknownFiles.put(file, hash);
      }
    }
    convertFiles(
        List.copyOf(unknownFiles.keySet()),
        (file, input) -> {
          String digest = input.computeDigest();
          if (!isImported.test(file, digest)) {
            if (findEntry(file).isPresent()) {
              throw createChangedException(file.path());
            }
            addEntry(input, digest, unknownFiles.get(file), replacing);
          }
        });
    for (ImportedFile entry : earlierEntries) {
      if (!matched.contains(entry) && !changes.containsKey(entry.path())) {
        if (files.stream().anyMatch(file -> file.path().equals(getLastKnownPath(entry)))) {
          throw createChangedException(getLastKnownPath(entry));
        }
        throw new UsageException(
            "%s was imported and is no longer in %s, so new files may duplicate its rows. Add --replace to make the lake match the directory, or import only the new files or partitions to keep those rows."
                .formatted(getLastKnownPath(entry), target));
      }
    }
  }

  /** Converts one file for each core at a time, and passes them to {@code action} in order. */
  private void convertFiles(
      List<ParquetTableFile> files, BiConsumer<ParquetTableFile, InputFile> action) {
    for (List<ParquetTableFile> window :
        files.stream()
            .gather(Gatherers.windowFixed(Runtime.getRuntime().availableProcessors()))
            .toList()) {
      Map<ParquetTableFile, InputFile> inputs = new ConcurrentHashMap<>();
      try {
        window.stream()
            .gather(
                Gatherers.mapConcurrent(
                    window.size(),
                    file -> {
                      InputFile input =
                          InputFile.of(raw.getProject(), file, FileReadSchema.of(raw.getSource()));
                      inputs.put(file, input);
                      return Map.entry(file, input);
                    }))
            .forEachOrdered(entry -> action.accept(entry.getKey(), entry.getValue()));
      } finally {
        inputs.values().forEach(InputFile::close);
      }
    }
  }

  private void addEntry(
      InputFile input, String digest, @Nullable String fileHash, boolean replacing) {
    String path = input.getPath().toString();
    if (options.replace() && !replacing) {
      throw new UsageException(
          "%s was never imported into %s, so it replaces nothing. Give it the earlier file's path, or leave out --replace. %s"
              .formatted(
                  path,
                  raw.getSource().name(),
                  NameSuggestions.suggest(path, activeEntries.keySet())));
    }
    sparkRuntime.reportProgress("Reading " + path);
    recordWriter.accept(input);
    ImportedFile entry = new ImportedFile(path, digest, options.until(), fileHash);
    activeEntries.put(path, entry);
    changes.put(path, entry);
    clearMove(path);
  }

  private void removeEntry(ImportedFile entry) {
    activeEntries.remove(entry.path());
    changes.put(entry.path(), ImportedFile.createTombstone(entry.path()));
    clearMove(entry.path());
  }

  /** Records that the file of {@code entry} is now at {@code path}, unless that is a copy. */
  private void recordMove(ImportedFile entry, Path path) {
    if (entry.fileHash() != null && Files.notExists(getLastKnownPath(entry))) {
      moves.put(entry.path(), path.toString());
      newMoves.put(entry.path(), path.toString());
    }
  }

  private void clearMove(String entryPath) {
    moves.remove(entryPath);
    newMoves.remove(entryPath);
  }

  private Path getLastKnownPath(ImportedFile entry) {
    return Path.of(moves.getOrDefault(entry.path(), entry.path()));
  }

  /** Streams the path from which {@code entry} was imported, and its last known path. */
  private Stream<Path> streamPaths(ImportedFile entry) {
    return Stream.of(Path.of(entry.path()), getLastKnownPath(entry));
  }

  private Optional<ImportedFile> findEntry(ParquetTableFile file) {
    return Optional.ofNullable(activeEntries.get(file.path().toString()));
  }

  /** Streams the active entries of Parquet files, Parquet directories and Delta tables. */
  private Stream<ImportedFile> streamTableEntries() {
    return activeEntries.values().stream()
        .filter(entry ->
            !FileFormat.hasTextExtension(Path.of(entry.path()))
                || Files.isDirectory(Path.of(entry.path())));
  }

  private boolean isDigestImported(String digest) {
    Optional<ImportedFile> matchingEntry =
        activeEntries.values().stream().filter(entry -> entry.digest().equals(digest)).findFirst();
    matchingEntry.ifPresent(this::requireSameUntil);
    return matchingEntry.isPresent();
  }

  private void requireSameUntil(ImportedFile entry) {
    if (entry.until() != options.until()) {
      throw new UsageException(
          entry.path()
              + " was imported with another --until. Import that path again with --replace to"
              + " change it.");
    }
  }

  private static UsageException createChangedException(Path path) {
    return new UsageException(
        path
            + " has changed since it was imported. Add --replace to replace the earlier import, or"
            + " import the new records from another path.");
  }
}

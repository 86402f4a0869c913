package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Read-only access to the records of a project's sources: the lake's confirmed ingest batches,
 * followed by the topics' unarchived records. It takes no lock, and writes only to a private
 * scratch directory.
 *
 * <p>Writers do not coordinate with readers. If one deletes a pinned file or erases an entity,
 * {@link #read} repeats the computation on a new snapshot. That snapshot copies the files that it
 * pins, so that frequent batch runs cannot starve a long computation.
 *
 * <p>Not thread-safe.
 */
public final class LakeSnapshot {
  private static final int MAX_ATTEMPTS = 10;

  private record SourceTables(RawTable raw, DeltaTableLog.Head sharedEvents) {}

  private final SparkRuntime sparkRuntime;
  private final Project project;
  private final @Nullable KafkaClientFactory kafka;
  private final Location scratch;
  private final boolean retry;
  private final int erasureCount;
  private final Map<String, SourceTables> tablesBySource = new HashMap<>();
  private final Set<Location> pinnedFiles = new HashSet<>();
  private final Map<DataFile, DataFile> copies = new HashMap<>();

  private LakeSnapshot(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      Location scratch,
      boolean retry) {
    this.sparkRuntime = sparkRuntime;
    this.project = project;
    this.kafka = kafka;
    this.scratch = scratch;
    this.retry = retry;
    this.erasureCount = project.lake().readTombstones().tombstones().size();
    // On a cluster the scratch directory is in the lake, where an erasure in progress deletes it.
    Location marker = scratch.resolve("snapshot");
    marker.replace(_ -> {});
    pinnedFiles.add(marker);
  }

  /**
   * Runs {@code computation} on a snapshot, and returns its result.
   *
   * @param kafka null to read the lake alone
   * @param computation may be called several times, so it must not emit output. Its result must not
   *     refer to the snapshot's tables, whose private files are deleted before this method returns.
   * @throws TandemException if concurrent writers invalidate every attempt
   */
  public static <T> T read(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      Function<LakeSnapshot, T> computation) {
    Location scratch = sparkRuntime.createScratchDirectory();
    try {
      for (int attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
        LakeSnapshot snapshot =
            new LakeSnapshot(sparkRuntime, project, kafka, scratch, attempt > 1);
        try {
          T result = computation.apply(snapshot);
          if (!snapshot.hasNewErasure()) {
            return result;
          }
        } catch (Exception e) {
          // Spark throws its checked exception without declaring it.
          if (!snapshot.hasNewErasure()
              && snapshot.pinnedFiles.stream().allMatch(Location::exists)) {
            throw e;
          }
          LoggerFactory.getLogger(LakeSnapshot.class).info("The snapshot is outdated", e);
        }
        sparkRuntime.reportProgress("Another run rewrote the lake's tables; reading them again");
      }
      throw new TandemException(
          ErrorCode.CONFLICT,
          "Other runs erased entities or rewrote tables in "
              + project.lake().root()
              + " during each of "
              + MAX_ATTEMPTS
              + " attempts to read it. Run this command again when they have finished.");
    } finally {
      scratch.delete();
    }
  }

  /** Returns whether the computation has already been called with an earlier snapshot. */
  public boolean isRetry() {
    return retry;
  }

  /** Returns the raw records of {@code source}. The first call for a source pins them. */
  public RawTable getRawTable(Source source) {
    return pinTables(source).raw();
  }

  /**
   * Builds the events of {@link #getRawTable}. If the shared event table was built for the same
   * source fingerprint, only the records that it lacks are decoded.
   */
  public EventTable buildEventTable(Source source) {
    SourceTables tables = pinTables(source);
    RawTable raw = tables.raw();
    DeltaTableLog.Head shared = tables.sharedEvents();
    return EventTableUpdater.buildPrivate(
        sparkRuntime,
        raw,
        shared.ingestBatch() > raw.getLastBatch()
                || raw.replacesFileImportedBy(shared.ingestBatch())
            ? DeltaTableLog.Head.NONE
            : new DeltaTableLog.Head(
                shared.version(), shared.ingestBatch(), pinFiles(shared.files())),
        allocateDirectory());
  }

  /** Returns the lookups that the servers of the active definition have logged. */
  public RawTable readLookupLog() {
    return TopicArchiver.archiveLookupLog(
        sparkRuntime, project.loadActiveDeployment(), kafka, this::pinRawTable);
  }

  private SourceTables pinTables(Source source) {
    return tablesBySource.computeIfAbsent(
        source.name(),
        _ -> {
          // The event table derives from the raw table, so it is pinned first.
          DeltaTableLog.Head events = EventTableCatalog.findReusableHead(project.lake(), source);
          RawTable raw = pinRawTable(source);
          if (kafka != null) {
            TopicArchiver.archiveSource(sparkRuntime, raw, kafka, false);
          }
          return new SourceTables(raw, events);
        });
  }

  private RawTable pinRawTable(Source source) {
    return new RawTableSnapshot(sparkRuntime, project, source, allocateDirectory(), this::pinFiles);
  }

  private List<DataFile> pinFiles(List<DataFile> files) {
    return files.stream().map(this::pinFile).toList();
  }

  private DataFile pinFile(DataFile file) {
    if (retry) {
      return copies.computeIfAbsent(file, this::copyFile);
    }
    pinnedFiles.add(file.path());
    return file;
  }

  private DataFile copyFile(DataFile file) {
    Location copy = allocateDirectory().resolve(file.path().getName());
    try (InputStream in = file.path().openStream();
        OutputStream out = copy.create()) {
      in.transferTo(out);
    } catch (IOException e) {
      pinnedFiles.add(file.path());
      throw new UncheckedIOException("Cannot copy " + file.path() + " to " + copy, e);
    }
    return new DataFile(copy, file.bytes());
  }

  private Location allocateDirectory() {
    return scratch.resolve(UUID.randomUUID().toString());
  }

  private boolean hasNewErasure() {
    return project.lake().readTombstones().tombstones().size() != erasureCount;
  }
}

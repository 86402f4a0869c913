package dev.tandem.storage.catalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.Location;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One published batch view, and the deployment that is active with it. Times are in microseconds.
 *
 * @param previousVersion the version that it follows, and that a rollback would restore; 0 if there
 *     is none
 * @param earliestLookupTime the earliest lookup time that it answers
 * @param sources what it covers of each source, by source name
 * @param speedPosition a position in the speed topic before which every event is also before the
 *     cutoff offsets
 * @param aggregations the files of each aggregation, by ordinal
 * @param eventIds the recent event ids of each source, in the plan's order
 * @param correctionReasons the {@link CorrectionReason} of each key whose values it corrects
 * @param lastRollback the last rollback since its definition became active; null if there was none
 */
@StoredDocument(StoredFormat.MANIFEST)
public record Manifest(
    @JsonProperty("version") long version,
    @JsonProperty("previous") long previousVersion,
    @JsonProperty("edition") Deployment deployment,
    @JsonProperty("asOf") long asOf,
    @JsonProperty("earliest") long earliestLookupTime,
    @JsonProperty("startedAt") long startedAt,
    @JsonProperty("sources") Map<String, SourceCutoff> sources,
    @JsonProperty("speed") LogPosition speedPosition,
    @JsonProperty("aggregations") List<FileGroup> aggregations,
    @JsonProperty("ids") List<FileGroup> eventIds,
    @JsonProperty("causes") FileGroup correctionReasons,
    @JsonProperty("undone") @Nullable Rollback lastRollback) {

  /**
   * A rollback.
   *
   * @param version the batch view that it published
   * @param definition the definition that it deactivated
   */
  public record Rollback(
      @JsonProperty("version") long version, @JsonProperty("definition") String definition) {}

  /** Returns whether a rollback published this batch view. */
  public boolean isRollback() {
    return lastRollback != null && lastRollback.version == version;
  }

  /**
   * One definition in one epoch, which the speed layer and the servers run. Consecutive batch views
   * share an epoch for as long as the speed-layer state stays valid for them.
   *
   * @param definition the text of the definition
   * @param plan the definition's fingerprint
   * @param epoch the version of its first batch view; 0 if it began before there was one
   * @param erasureCount the number of tombstones in the lake
   */
  public record Deployment(
      @JsonProperty("definition") String definition,
      @JsonProperty("plan") String plan,
      @JsonProperty("epoch") long epoch,
      @JsonProperty("erasures") long erasureCount) {
    /**
     * Returns the deployment of the batch view {@code version}.
     *
     * @param previousManifest the preceding batch view; null for the first, and after a damaged
     *     manifest, whose deployment is unknown and so is not continued
     */
    public static Deployment createNext(
        @Nullable Manifest previousManifest, Plan plan, long erasureCount, long version) {
      long epoch =
          previousManifest == null
              ? (erasureCount == 0 && version == 1 ? 0 : version)
              : previousManifest.deployment.plan.equals(plan.computeFingerprint())
                      && previousManifest.deployment.erasureCount == erasureCount
                  ? previousManifest.deployment.epoch
                  : version;
      return new Deployment(plan.text(), plan.computeFingerprint(), epoch, erasureCount);
    }
  }

  /**
   * What a batch view covers of one source.
   *
   * @param position the cutoff offsets in the source's topic
   * @param lastIngestBatch the last ingest batch of the raw table that it covers
   * @param firstIdBatch the first ingest batch whose event ids it retains
   * @param lastReplacingBatch the last ingest batch that replaced an import; 0 if none did
   * @param rawTableVersion the Delta version of the raw table
   * @param eventTable the name of the event table that it was built from
   * @param eventTableVersion the Delta version of that event table
   */
  public record SourceCutoff(
      @JsonProperty("position") LogPosition position,
      @JsonProperty("load") long lastIngestBatch,
      @JsonProperty("idsFrom") long firstIdBatch,
      @JsonProperty("replacedAt") long lastReplacingBatch,
      @JsonProperty("rawVersion") long rawTableVersion,
      @JsonProperty("events") String eventTable,
      @JsonProperty("eventsVersion") long eventTableVersion) {}

  /**
   * The files of one aggregation or source. A later batch view can reuse them.
   *
   * @param fingerprint that of the aggregation or source
   * @param directory the name of the directory of the run that wrote them
   * @param files the files that servers load
   * @param checkpoint the compacted tiles from which the next batch run starts
   */
  public record FileGroup(
      @JsonProperty("fingerprint") String fingerprint,
      @JsonProperty("folder") String directory,
      @JsonProperty("files") List<KeyValueFile> files,
      @JsonProperty("carry") List<KeyValueFile> checkpoint) {
    /**
     * As {@link #readEntries(Lake)}, with each key rewritten to {@code ordinal}, the current
     * ordinal of the aggregation or source.
     */
    public Stream<KeyValueFile.Entry> readEntries(Lake lake, int ordinal) {
      return readEntries(lake)
          .map(entry ->
              new KeyValueFile.Entry(StoreKeys.withOrdinal(entry.key(), ordinal), entry.value()));
    }

    /**
     * Verifies {@link #files} and returns their entries.
     *
     * @throws dev.tandem.features.error.TandemException if a file is missing or damaged
     */
    public Stream<KeyValueFile.Entry> readEntries(Lake lake) {
      Location location = lake.getLayout().getFileGroupDirectory(this);
      files.forEach(file -> file.verify(location));
      return files.stream().flatMap(file -> file.read(location));
    }

    /** Returns the total size of {@link #files} in bytes. */
    public long getByteSize() {
      return files.stream().mapToLong(KeyValueFile::byteSize).sum();
    }
  }

  /**
   * Returns the cutoff offsets of {@code source}, which must be in this batch view's definition.
   */
  public LogPosition getCutoffOffsets(Source source) {
    return requireNonNull(sources.get(source.name())).position();
  }

  /** Returns the files that have the fingerprint of {@code aggregation}, if any. */
  public Optional<FileGroup> findFileGroup(Aggregation aggregation) {
    return aggregations.stream()
        .filter(fileGroup -> fileGroup.fingerprint.equals(aggregation.getFingerprint()))
        .findFirst();
  }

  /** Returns the event id files that have the fingerprint of {@code source}, if any. */
  public Optional<FileGroup> findEventIds(Source source) {
    return eventIds.stream()
        .filter(fileGroup -> fileGroup.fingerprint.equals(source.computeFingerprint()))
        .findFirst();
  }

  /** Returns every file group that this batch view refers to. */
  public List<FileGroup> listFileGroups() {
    return Stream.of(aggregations, eventIds, List.of(correctionReasons))
        .flatMap(List::stream)
        .toList();
  }

  /**
   * Returns this batch view as version {@code nextVersion}, to replace the later {@code replaced}.
   */
  Manifest restoreOver(Manifest replaced, long nextVersion) {
    boolean sameEpoch = deployment.epoch == replaced.deployment.epoch;
    return new Manifest(
        nextVersion,
        sameEpoch ? version : 0,
        new Deployment(
            deployment.definition,
            deployment.plan,
            sameEpoch ? deployment.epoch : nextVersion,
            deployment.erasureCount),
        asOf,
        earliestLookupTime,
        Micros.now(),
        sources,
        sameEpoch ? speedPosition : LogPosition.START,
        aggregations,
        eventIds,
        correctionReasons,
        new Rollback(
            nextVersion,
            replaced.lastRollback != null && sameEpoch
                ? replaced.lastRollback.definition
                : replaced.deployment.definition));
  }
}

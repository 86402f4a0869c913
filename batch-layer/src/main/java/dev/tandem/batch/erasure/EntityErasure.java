package dev.tandem.batch.erasure;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.lake.IngestBatch;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.lake.Readmission;
import dev.tandem.batch.lake.TopicArchiver;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.TopicRecords;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.EntityPattern;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.TimeRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One erasure: finds an entity's records, stores its tombstone, and purges the raw tables. */
@Internal
public final class EntityErasure {
  private final SparkRuntime sparkRuntime;
  private final Project project;
  private final Map<String, Object> entity;
  private final long now = Micros.now();
  private final ErasureTombstones.Tombstone tombstone;
  private final EntitySearch search;
  private final List<RawTable> rawTables;
  private final Map<String, Long> recordCounts = new LinkedHashMap<>();
  private final Set<String> importedFiles = new TreeSet<>();
  private final List<TimeRange> futureTimes = new ArrayList<>();
  private final List<TopicRecords> topicRecords = new ArrayList<>();
  private final Map<String, String> unreadableTopics = new TreeMap<>();

  /**
   * Prepares the erasure of the records whose columns have the values of {@code entity}. The caller
   * holds the lake's lock.
   */
  public EntityErasure(SparkRuntime sparkRuntime, Project project, Map<String, Object> entity) {
    this.sparkRuntime = sparkRuntime;
    this.project = project;
    this.entity = entity;
    this.tombstone = project.lake().readTombstones().createTombstone(entity);
    this.search = new EntitySearch(project.plan(), tombstone, now);
    this.rawTables =
        project.plan().sources().stream()
            .map(source -> new RawTable(sparkRuntime, project, source))
            .toList();
  }

  /**
   * Runs the erasure. It stores no tombstone if there is nothing to erase, because a tombstone
   * prevents a rollback to the previous batch view.
   *
   * @param kafka null to search the lake alone
   * @param isDeletable is called once for each topic that has records of the entity, and returns
   *     whether the caller will delete them once a batch view covers them
   */
  public ErasureResult run(
      @Nullable KafkaClientFactory kafka, boolean acceptLoss, Predicate<TopicRecords> isDeletable) {
    List<RawTable> affected =
        rawTables.stream().filter(raw -> search.appliesTo(raw.getSource())).toList();
    for (RawTable raw : affected) {
      if (kafka != null) {
        TopicArchiver.archiveSource(sparkRuntime, raw, kafka, acceptLoss);
      }
      EntitySearch.Matches matches = search.searchRawTable(sparkRuntime, raw);
      recordCounts.put(raw.getSource().name(), matches.count);
      importedFiles.addAll(matches.importedFiles);
      futureTimes.addAll(matches.futureTimes);
    }
    if (kafka != null) {
      searchTopics(kafka, affected);
    }
    List<TopicRecords> deletable = topicRecords.stream().filter(isDeletable).toList();
    if (affected.isEmpty()
        || recordCounts.values().stream().anyMatch(count -> count > 0)
        || !deletable.isEmpty()
        || hasUnboundedTombstone()
        || affected.stream().anyMatch(this::hasUndecodedRows)) {
      project.lake().addTombstone(tombstone.limitTo(now, futureTimes));
    }

    EntityPattern pattern = new EntityPattern(entity.values());
    Map<ResidualSearch.Residual, Long> residuals = new HashMap<>();
    for (RawTable raw : rawTables) {
      raw.applyErasures();
      residuals.putAll(ResidualSearch.search(sparkRuntime, raw, pattern));
    }
    return new ErasureResult(
        recordCounts,
        importedFiles,
        topicRecords,
        unreadableTopics,
        findSourcesToAdvance(deletable),
        residuals);
  }

  /**
   * An undecoded row may belong to the entity, and {@link Readmission} needs the tombstone to drop
   * it.
   */
  private boolean hasUndecodedRows(RawTable raw) {
    return !raw.getSource().isJson()
        && !raw.readAllRows()
            .toRdd(sparkRuntime.getContext())
            .filter(row -> row.undecoded() != null)
            .isEmpty();
  }

  /** Returns whether the entity's latest tombstone still drops its new events, as in format 1. */
  private boolean hasUnboundedTombstone() {
    return project.lake().readTombstones().tombstones().reversed().stream()
        .filter(other ->
            other.columns().equals(tombstone.columns())
                && other.hashes().equals(tombstone.hashes()))
        .limit(1)
        .anyMatch(other -> other.coversAllUntilFuture(now));
  }

  /**
   * The topics are searched themselves, since they also have the records that earlier tombstones
   * excluded.
   */
  private void searchTopics(KafkaClientFactory kafka, List<RawTable> affected) {
    Map<String, List<String>> sourcesByTopic = new TreeMap<>();
    for (RawTable raw : affected) {
      Stream.concat(
              Stream.of(raw.getSource().topic()),
              raw.getIngestBatches().stream().map(IngestBatch::topic))
          .filter(topic -> !topic.isEmpty())
          .distinct()
          .forEach(topic ->
              sourcesByTopic
                  .computeIfAbsent(topic, _ -> new ArrayList<>())
                  .add(raw.getSource().name()));
    }
    sourcesByTopic.forEach((topic, sourceNames) -> {
      try {
        searchTopic(kafka, topic, sourceNames);
      } catch (Exception e) {
        // Access to a former topic may have been revoked, which must not prevent an erasure. Spark
        // throws its checked exception without declaring it.
        if (!listReaders(topic).isEmpty()) {
          throw e;
        }
        unreadableTopics.put(
            topic, TandemException.streamCauses(e).reduce(e, (_, cause) -> cause).toString());
      }
    });
  }

  private void searchTopic(KafkaClientFactory kafka, String topic, List<String> sourceNames) {
    sparkRuntime.reportProgress("Searching " + topic);
    LogPosition start;
    LogPosition end;
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      start = topics.getLogStartOffsets(topic);
      end = topics.getLastStableOffsets(topic);
    }
    EntitySearch.Matches matches =
        search.searchTopic(sparkRuntime, kafka, topic, start, end, sourceNames);
    if (matches.count == 0) {
      return;
    }
    futureTimes.addAll(matches.futureTimes);
    List<Long> matchEnds =
        IntStream.range(0, end.offsets().size())
            .mapToObj(partition -> matches.endOffsets.getOrDefault(partition, 0L))
            .toList();
    List<Long> archived =
        IntStream.range(0, end.offsets().size())
            .mapToObj(partition ->
                rawTables.stream()
                    .map(raw -> raw.getArchivedOffsets(topic))
                    .filter(position -> position.appliesTo(end.topicId()))
                    .map(position -> position.getOffset(partition))
                    .reduce(0L, Math::max))
            .toList();
    topicRecords.add(
        new TopicRecords(
            topic,
            matches.count,
            new LogPosition(end.topicId(), matchEnds),
            new LogPosition(end.topicId(), archived)));
  }

  /**
   * Omits a topic if one of its sources has an unpublished import. A batch view covers ingest
   * batches in order, and an erasure must not publish an import, which may be one that was rolled
   * back.
   */
  private Set<String> findSourcesToAdvance(List<TopicRecords> deletable) {
    Manifest batchView = project.lake().getCatalog().findLatest().orElse(null);
    if (batchView == null) {
      return Set.of();
    }
    Set<String> sourceNames = new TreeSet<>();
    for (TopicRecords records : deletable) {
      List<RawTable> readers = listReaders(records.topic());
      if (readers.stream()
              .anyMatch(raw -> !records.areBefore(batchView.getCutoffOffsets(raw.getSource())))
          && readers.stream().noneMatch(raw -> hasUnpublishedImport(raw, batchView))) {
        readers.stream().map(RawTable::getSource).map(Source::name).forEach(sourceNames::add);
      }
    }
    return sourceNames;
  }

  private static boolean hasUnpublishedImport(RawTable raw, Manifest batchView) {
    long publishedBatch =
        requireNonNull(batchView.sources().get(raw.getSource().name())).lastIngestBatch();
    return raw.getIngestBatches().stream()
        .anyMatch(
            ingestBatch -> ingestBatch.number() > publishedBatch && ingestBatch.topic().isEmpty());
  }

  private List<RawTable> listReaders(String topic) {
    return rawTables.stream().filter(raw -> raw.getSource().topic().equals(topic)).toList();
  }
}

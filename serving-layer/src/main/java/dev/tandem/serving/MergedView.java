package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.serving.store.RocksStore;
import dev.tandem.serving.store.RoutingStoreReader;
import dev.tandem.serving.store.StoreReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One batch view, or none, with the real-time view that complements it. Each merged view has its
 * own stores, so a new one is built beside the active one, and deleting the old one also deletes
 * its real-time state.
 */
final class MergedView {
  private final Plan plan;
  private final @Nullable Manifest manifest;
  private final Path directory;
  private final OnlineStore.BatchView batchView;
  private final RocksStore localStore;
  private final StoreReader store;
  private final PageCache pageCache;
  private final RealtimeView realtimeView;
  private final SpeedTopicConsumer consumer;

  private MergedView(
      Project project,
      KafkaClientFactory kafka,
      @Nullable Manifest manifest,
      Path directory,
      OnlineStore.BatchView batchView,
      RocksStore localStore,
      RealtimePosition position,
      LogPosition speedEnd) {
    this.plan = project.plan();
    this.manifest = manifest;
    this.directory = directory;
    this.batchView = batchView;
    this.localStore = localStore;
    this.store = new RoutingStoreReader(batchView, localStore);
    this.pageCache = new PageCache(store, Runtime.getRuntime().maxMemory() / 6);
    this.realtimeView = new RealtimeView(plan, manifest, localStore, pageCache, position);
    this.consumer =
        new SpeedTopicConsumer(
            project, kafka, manifest == null ? 0 : manifest.version(), realtimeView, speedEnd);
  }

  /**
   * Loads the batch view, reopens or initializes the real-time store, and starts consuming the
   * speed topic.
   *
   * @param manifest the batch view; null for none
   * @param directory the directory for this merged view's local stores
   * @param speedEnd the speed topic's current end offsets
   */
  static MergedView open(
      Project project,
      KafkaClientFactory kafka,
      @Nullable Manifest manifest,
      OnlineStore onlineStore,
      Path directory,
      LogPosition speedEnd) {
    OnlineStore.BatchView batchView =
        onlineStore.open(
            project.lake(),
            manifest == null ? List.of() : manifest.aggregations(),
            directory.resolve("batch"));
    RocksStore localStore = null;
    try {
      batchView.load();
      localStore = new RocksStore(directory.resolve("speed"));
      byte[] storedBytes = localStore.get(StoreKeys.encodePositionKey());
      RealtimePosition position = storedBytes == null ? null : RealtimePosition.decode(storedBytes);
      if (position == null
          || !position.speedOffsets().appliesTo(speedEnd.topicId())
          || !new RealtimePosition(speedEnd).hasReached(position.speedOffsets())) {
        localStore.destroy();
        localStore = new RocksStore(directory.resolve("speed"));
        position = initializeLocalStore(project.lake(), manifest, localStore, speedEnd);
      }
      return new MergedView(
          project, kafka, manifest, directory, batchView, localStore, position, speedEnd);
    } catch (RuntimeException e) {
      batchView.close();
      if (localStore != null) {
        localStore.close();
      }
      throw e;
    }
  }

  /** Loads the batch view's event ids and correction reasons, and stores the start offsets. */
  private static RealtimePosition initializeLocalStore(
      Lake lake, @Nullable Manifest manifest, RocksStore store, LogPosition speedEnd) {
    if (manifest != null) {
      store.bulkLoad(
          Stream.concat(
              IntStream.range(0, manifest.eventIds().size())
                  .boxed()
                  .flatMap(source -> manifest.eventIds().get(source).readEntries(lake, source)),
              manifest.correctionReasons().readEntries(lake)));
    }
    LogPosition start =
        manifest != null && manifest.speedPosition().appliesTo(speedEnd.topicId())
            ? manifest.speedPosition()
            : LogPosition.START;
    List<Long> offsets =
        IntStream.range(0, speedEnd.offsets().size()).mapToObj(start::getOffset).toList();
    RealtimePosition position = new RealtimePosition(new LogPosition(speedEnd.topicId(), offsets));
    store.write(Stream.of(position.encode()), List.of());
    return position;
  }

  @Nullable Manifest getManifest() {
    return manifest;
  }

  /** Returns the batch view's version, or 0 if there is none. */
  long getVersion() {
    return manifest == null ? 0 : manifest.version();
  }

  SpeedTopicConsumer getConsumer() {
    return consumer;
  }

  RealtimeView getRealtimeView() {
    return realtimeView;
  }

  /**
   * Returns the batch view's timeline of {@code key}, followed by the real-time view's timelines.
   * {@link dev.tandem.features.timeline.WindowEvaluator} evaluates windows over this list.
   */
  List<Timeline> getTimelines(AggregationSchema schema, byte[] key) {
    List<Timeline> timelines = realtimeView.getTimelines(schema, key);
    timelines.addFirst(pageCache.openTimeline(schema, StoreKeys.BATCH, key).timeline());
    return timelines;
  }

  /** See {@link PageCache#prefetchBatchRoots}. */
  void prefetchBatchRoots(List<PageCache.TimelineKey> timelineKeys) {
    pageCache.prefetchBatchRoots(timelineKeys);
  }

  StoreReader getStore() {
    return store;
  }

  /** Returns a snapshot of both stores, which must be closed before this merged view. */
  StoreReader createSnapshot() {
    return new RoutingStoreReader(batchView, localStore.createSnapshot());
  }

  OnlineStore.BatchView getBatchView() {
    return batchView;
  }

  long getBytesOnDisk() {
    return Stream.of("batch", "speed")
        .flatMap(name -> LocalFiles.list(directory.resolve(name)).stream())
        .mapToLong(file -> file.toFile().length())
        .sum();
  }

  /**
   * Returns the values of {@code key} at the refresh time {@code time}; null if it had no events.
   */
  @Nullable Object @Nullable [] findRefreshedValues(
      Aggregation aggregation, byte[] key, long time) {
    byte[] storedBytes = store.get(StoreKeys.encodeRefreshKey(key, time));
    return storedBytes == null
        ? null
        : ValueCodec.readRow(aggregation.getValueTypes(), storedBytes);
  }

  /**
   * Returns the last ingest batch of the source's raw table that the batch view covers; 0 for none.
   */
  long getLastIngestBatch(Source source) {
    return manifest == null
        ? 0
        : requireNonNull(manifest.sources().get(source.name())).lastIngestBatch();
  }

  /**
   * Returns the batch view's cutoff offsets in the topic of the source with index {@code
   * sourceIndex}.
   */
  LogPosition getCutoffOffsets(int sourceIndex) {
    return manifest == null
        ? LogPosition.START
        : manifest.getCutoffOffsets(plan.sources().get(sourceIndex));
  }

  /** Returns the offset before which lookups include every record of the source's partition. */
  long getVisibleOffset(int sourceIndex, int partition) {
    return Math.max(
        getCutoffOffsets(sourceIndex).getOffset(partition),
        realtimeView.getPosition().getMinEndOffset(sourceIndex, partition));
  }

  void close() {
    consumer.close();
    localStore.close();
    batchView.close();
  }

  /** Closes the stores and deletes their local files. */
  void destroy() {
    close();
    LocalFiles.delete(directory);
  }
}

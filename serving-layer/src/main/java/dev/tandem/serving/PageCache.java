package dev.tandem.serving;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.features.timeline.TimelineNode;
import dev.tandem.serving.store.StoreReader;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.StoreKeys;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens timelines over the pages of a store, and caches decoded pages. A stored page of the
 * real-time view starts with a flush id, which identifies the flush that wrote it. Thread-safe.
 */
final class PageCache {
  /** The approximate ratio of a page's decoded size to its stored size. */
  private static final int DECODED_SIZE_RATIO = 4;

  private static final int ENTRY_OVERHEAD_BYTES = 300;
  private static final DecodedPage ABSENT = new DecodedPage(null, 0, 0);

  private record DecodedPage(@Nullable TimelineNode node, long flushId, int storedSize) {}

  /** A timeline and the flush id of its root page, which is 0 if it has none. */
  record StoredTimeline(Timeline timeline, long flushId) {}

  /** The key of an entity's timeline, with the schema that decodes its pages. */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  record TimelineKey(AggregationSchema schema, byte[] key) {}

  /** A flush replaced a page after a lookup had read its parent. The lookup starts again. */
  static final class PageReplacedException extends RuntimeException {
    PageReplacedException() {
      super("A page of the online store is missing");
    }
  }

  private final StoreReader store;
  private final Cache<ByteArrayKey, DecodedPage> cache;

  PageCache(StoreReader store, long maxBytes) {
    this.store = store;
    this.cache =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .<ByteArrayKey, DecodedPage>weigher((key, page) ->
                ENTRY_OVERHEAD_BYTES
                    + key.getBytes().length
                    + DECODED_SIZE_RATIO * page.storedSize())
            .build();
  }

  /** Opens a timeline without the cache, for scans that would evict the pages that lookups use. */
  static Timeline openUncachedTimeline(
      StoreReader store, AggregationSchema schema, byte layer, byte[] key) {
    return openTimeline(schema, layer, key, page -> readPage(store, schema, page)).timeline();
  }

  static KeyValueFile.Entry encodeRealtimePage(
      byte[] key, long pageId, long flushId, byte[] bytes) {
    return new KeyValueFile.Entry(
        StoreKeys.encodePageKey(StoreKeys.SPEED, key, pageId),
        new ByteWriter().writeLong(flushId).writeRaw(bytes).takeBytes());
  }

  /**
   * Opens the timeline of {@code key}. Pages below the root are loaded on demand.
   *
   * @param layer {@link StoreKeys#BATCH} or {@link StoreKeys#SPEED}
   */
  StoredTimeline openTimeline(AggregationSchema schema, byte layer, byte[] key) {
    return openTimeline(
        schema,
        layer,
        key,
        page -> cache.get(new ByteArrayKey(page), _ -> readPage(store, schema, page)));
  }

  /**
   * Loads the batch-view root pages that the cache lacks, with one {@link StoreReader#multiGet}.
   * Batch-view pages never change, so a concurrent load of the same page is harmless.
   */
  void prefetchBatchRoots(List<TimelineKey> timelineKeys) {
    Map<ByteArrayKey, AggregationSchema> missing = new LinkedHashMap<>();
    for (TimelineKey timelineKey : timelineKeys) {
      ByteArrayKey pageKey =
          new ByteArrayKey(
              StoreKeys.encodePageKey(StoreKeys.BATCH, timelineKey.key(), PageCodec.ROOT));
      if (!cache.asMap().containsKey(pageKey)) {
        missing.put(pageKey, timelineKey.schema());
      }
    }
    if (!missing.isEmpty()) {
      Iterator<byte @Nullable []> values =
          store.multiGet(missing.keySet().stream().map(ByteArrayKey::getBytes).toList()).iterator();
      missing.forEach((pageKey, schema) ->
          cache.put(pageKey, decodePage(schema, pageKey.getBytes(), values.next())));
    }
  }

  /** Evicts a page that the store has replaced or deleted. */
  void invalidatePage(byte[] key) {
    // Unlike Cache.invalidate, compute always waits for an in-progress load of the old page.
    cache.asMap().compute(new ByteArrayKey(key), (_, _) -> null);
  }

  private static StoredTimeline openTimeline(
      AggregationSchema schema, byte layer, byte[] key, Function<byte[], DecodedPage> pages) {
    DecodedPage root = pages.apply(StoreKeys.encodePageKey(layer, key, PageCodec.ROOT));
    PageCodec.PageLoader pageLoader =
        pageId -> {
          TimelineNode node = pages.apply(StoreKeys.encodePageKey(layer, key, pageId)).node();
          if (node == null) {
            throw new PageReplacedException();
          }
          return node;
        };
    return new StoredTimeline(new Timeline(schema, root.node(), pageLoader), root.flushId());
  }

  private static DecodedPage readPage(StoreReader store, AggregationSchema schema, byte[] key) {
    return decodePage(schema, key, store.get(key));
  }

  private static DecodedPage decodePage(
      AggregationSchema schema, byte[] key, byte @Nullable [] bytes) {
    if (bytes == null) {
      return ABSENT;
    }
    ByteReader in = new ByteReader(bytes);
    long flushId = key[0] == StoreKeys.SPEED ? in.readLong() : 0;
    return new DecodedPage(PageCodec.read(schema, in.readRemaining()), flushId, bytes.length);
  }
}

package dev.tandem.serving;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.FatalErrors;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.serving.store.RocksStore;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.StoreKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The real-time view's timelines. New events are buffered in memory, and a background thread
 * flushes them to RocksDB, so a key's pages are rewritten once for many events. The position is
 * stored with the pages, so events that a crash loses are read again from the speed topic.
 *
 * <p>Any thread may call {@link #getTimelines}. The caller must serialize all other calls.
 */
final class RealtimeTimelineStore {
  private static final Duration MAX_BUFFER_AGE = Duration.ofSeconds(30);
  private static final long MAX_BUFFER_BYTES =
      Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 16);
  private static final int BYTES_PER_KEY = 400;

  /** The flush thread pauses this many times as long as it works, unless a caller awaits it. */
  private static final int PAUSE_RATIO = 4;

  private static final Duration WORK_INTERVAL = Duration.ofMillis(2);

  /**
   * The write buffers, by key.
   *
   * @param active receive new events
   * @param flushing are being flushed
   * @param flushId identifies that flush; a root page with this id already includes the key's
   *     events in {@code flushing}
   */
  private record WriteBuffers(
      Map<ByteArrayKey, KeyWriteBuffer> active,
      Map<ByteArrayKey, KeyWriteBuffer> flushing,
      long flushId) {}

  private final Plan plan;
  private final RocksStore store;
  private final PageCache pageCache;
  private final AtomicReference<WriteBuffers> buffers =
      new AtomicReference<>(new WriteBuffers(new ConcurrentHashMap<>(), Map.of(), 0));
  private CompletableFuture<Void> lastFlush = CompletableFuture.completedFuture(null);
  private volatile boolean isFlushAwaited;
  private long lastPauseNanos;
  private long activeBytes;
  private long activeSinceNanos = System.nanoTime();
  private long nextPageId;

  RealtimeTimelineStore(Plan plan, RocksStore store, PageCache pageCache, long nextPageId) {
    this.plan = plan;
    this.store = store;
    this.pageCache = pageCache;
    this.nextPageId = nextPageId;
  }

  /**
   * Returns up to three timelines (stored, flushing and buffered) that together have each event of
   * {@code key} exactly once.
   */
  @SuppressWarnings("ReferenceEquality") // Detects a concurrent change of buffers.
  List<Timeline> getTimelines(AggregationSchema schema, byte[] key) {
    ByteArrayKey bufferKey = new ByteArrayKey(key);
    while (true) {
      WriteBuffers snapshot = buffers.get();
      PageCache.StoredTimeline stored = pageCache.openTimeline(schema, StoreKeys.SPEED, key);
      KeyWriteBuffer flushingBuffer = snapshot.flushing().get(bufferKey);
      KeyWriteBuffer activeBuffer = snapshot.active().get(bufferKey);
      List<Timeline> timelines = new ArrayList<>(4);
      timelines.add(stored.timeline());
      if (flushingBuffer != null && stored.flushId() != snapshot.flushId()) {
        timelines.add(flushingBuffer.getTimeline());
      }
      if (activeBuffer != null) {
        timelines.add(activeBuffer.getTimeline());
      }
      if (buffers.get() == snapshot) {
        return timelines;
      }
    }
  }

  /** Buffers an event of {@code key}, which lookups include at once. */
  void addEvent(byte[] key, long time, byte[] inputs) {
    Map<ByteArrayKey, KeyWriteBuffer> active = buffers.get().active();
    KeyWriteBuffer existingBuffer = active.get(new ByteArrayKey(key));
    if (existingBuffer != null) {
      existingBuffer.add(time, inputs);
      return;
    }
    KeyWriteBuffer newBuffer = new KeyWriteBuffer(plan.getAggregationForKey(key).getSchema());
    newBuffer.add(time, inputs);
    active.put(new ByteArrayKey(key), newBuffer);
    activeBytes += BYTES_PER_KEY;
  }

  /**
   * Starts a flush if the buffers are too large or too old, after waiting for the previous flush.
   *
   * @param position the position after the events added so far
   * @param bytes the size of the events added since the previous call
   */
  void flushIfNeeded(RealtimePosition position, long bytes) {
    activeBytes += bytes;
    if (activeBytes > MAX_BUFFER_BYTES
        || lastFlush.isCompletedExceptionally()
        || (lastFlush.isDone()
            && System.nanoTime() - activeSinceNanos > MAX_BUFFER_AGE.toNanos())) {
      startFlush(position);
    }
  }

  /** Flushes all added events with {@code position}, and waits until they are stored. */
  void flush(RealtimePosition position) {
    startFlush(position);
    awaitFlush();
  }

  /** Waits for the latest flush, and rethrows its failure. */
  void awaitFlush() {
    isFlushAwaited = true;
    try {
      lastFlush.join();
    } catch (CompletionException e) {
      throw TandemException.find(e).orElseThrow(() -> e);
    }
  }

  private void startFlush(RealtimePosition position) {
    awaitFlush();
    isFlushAwaited = false;
    Map<ByteArrayKey, KeyWriteBuffer> pendingBuffers = buffers.get().active();
    long flushId = nextPageId++;
    buffers.set(
        new WriteBuffers(
            new ConcurrentHashMap<>(Math.max(16, pendingBuffers.size())), pendingBuffers, flushId));
    activeBytes = 0;
    activeSinceNanos = System.nanoTime();
    lastFlush =
        CompletableFuture.runAsync(
            () -> {
              try {
                writeBuffers(pendingBuffers, flushId, position);
              } catch (Error e) {
                FatalErrors.report(e);
                throw e;
              }
            },
            Thread.ofPlatform().name("speed-pages").daemon()::start);
  }

  private void writeBuffers(
      Map<ByteArrayKey, KeyWriteBuffer> pendingBuffers, long flushId, RealtimePosition position) {
    List<byte[]> replacedPageKeys = new ArrayList<>();
    lastPauseNanos = System.nanoTime();
    // The position is encoded last, when nextPageId has its final value.
    store.write(
        Stream.concat(
            pendingBuffers.entrySet().stream()
                .<KeyValueFile.Entry>mapMulti((key, out) ->
                    writeBuffer(
                        key.getKey().getBytes(), key.getValue(), flushId, replacedPageKeys, out)),
            Stream.of(position)
                .map(flushedPosition -> flushedPosition.withNextPageId(nextPageId).encode())),
        List.of());
    pendingBuffers
        .keySet()
        .forEach(key ->
            pageCache.invalidatePage(
                StoreKeys.encodePageKey(StoreKeys.SPEED, key.getBytes(), PageCodec.ROOT)));
    buffers.updateAndGet(current -> new WriteBuffers(current.active(), Map.of(), flushId));
    // Old pages are deleted once no root references them, so a lookup that misses one can retry.
    store.write(Stream.empty(), replacedPageKeys);
    replacedPageKeys.forEach(pageCache::invalidatePage);
  }

  private void writeBuffer(
      byte[] key,
      KeyWriteBuffer buffer,
      long flushId,
      List<byte[]> replacedPageKeys,
      Consumer<KeyValueFile.Entry> out) {
    throttle();
    PageCache.openUncachedTimeline(
            store, plan.getAggregationForKey(key).getSchema(), StoreKeys.SPEED, key)
        .insertAndStore(
            buffer.getSortedEvents(),
            page -> replacedPageKeys.add(StoreKeys.encodePageKey(StoreKeys.SPEED, key, page)),
            new PageCodec.PageSink() {
              @Override
              public long allocatePage() {
                return nextPageId++;
              }

              @Override
              public void writePage(long page, byte[] bytes) {
                out.accept(PageCache.encodeRealtimePage(key, page, flushId, bytes));
              }
            });
  }

  /** Throttles the flush, which would otherwise occupy a core and delay events and lookups. */
  private void throttle() {
    long workedNanos = System.nanoTime() - lastPauseNanos;
    if (workedNanos > WORK_INTERVAL.toNanos() && !isFlushAwaited) {
      Polling.sleep(WORK_INTERVAL.multipliedBy(PAUSE_RATIO));
      lastPauseNanos = System.nanoTime();
    }
  }
}

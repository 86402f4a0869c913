package dev.tandem.serving;

import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.serving.store.RocksStore;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Adds the speed layer's event batches to timelines, except for the events that one batch view
 * covers. Thread-safe.
 */
final class RealtimeView {

  private final Plan plan;
  private final @Nullable Manifest manifest;
  private final RocksStore store;
  private final RealtimeTimelineStore timelineStore;
  private volatile RealtimePosition position;
  private volatile boolean isApplying;
  private long addedBytes;

  RealtimeView(
      Plan plan,
      @Nullable Manifest manifest,
      RocksStore store,
      PageCache pageCache,
      RealtimePosition position) {
    this.plan = plan;
    this.manifest = manifest;
    this.store = store;
    this.timelineStore = new RealtimeTimelineStore(plan, store, pageCache, position.nextPageId());
    this.position = position;
  }

  /** Returns the position before which lookups include every event. */
  RealtimePosition getPosition() {
    return position;
  }

  /**
   * Returns whether the timelines are unchanged since {@link #getPosition()} returned {@code
   * earlierPosition}.
   */
  boolean isUnchangedSince(RealtimePosition earlierPosition) {
    return !isApplying && position.equals(earlierPosition);
  }

  /**
   * Returns a mutable list of timelines that together have each event of {@code key} exactly once.
   */
  List<Timeline> getTimelines(AggregationSchema schema, byte[] key) {
    return timelineStore.getTimelines(schema, key);
  }

  /** Returns once RocksDB has every event that lookups include. */
  synchronized void flush() {
    timelineStore.flush(position);
  }

  /** Waits for a flush in progress. Call it after the last {@link #applyEventBatches}. */
  synchronized void awaitFlush() {
    try {
      timelineStore.awaitFlush();
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(RealtimeView.class)
          .warn("The store lacks the latest events, which will be read again", e);
    }
  }

  /**
   * Applies event batches.
   *
   * @param eventBatches the event batches by speed partition
   * @param nextOffsets each speed partition's offset after them
   */
  synchronized void applyEventBatches(
      Map<Integer, List<EventBatch>> eventBatches, List<Long> nextOffsets) {
    Map<RealtimePosition.PartitionPath, Long> endOffsets = new HashMap<>(position.endOffsets());
    Map<Integer, String> lostRanges = new HashMap<>(position.lostRanges());
    isApplying = true;
    eventBatches.forEach((speedPartition, partitionBatches) -> {
      for (EventBatch eventBatch : partitionBatches) {
        RealtimePosition.PartitionPath path =
            new RealtimePosition.PartitionPath(
                eventBatch.source(), eventBatch.partition(), speedPartition);
        LogPosition cutoffOffsets = getCutoffOffsets(eventBatch);
        long appliedOffset =
            Math.max(
                endOffsets.getOrDefault(path, 0L), cutoffOffsets.getOffset(eventBatch.partition()));
        // Offsets that were deleted before Tandem first read the partition are not data loss:
        // retention has usually trimmed a topic that predates the project.
        if (eventBatch.resumeOffset() > appliedOffset
            && (appliedOffset > 0 || !cutoffOffsets.topicId().isEmpty())) {
          lostRanges.put(
              eventBatch.source(),
              RealtimePosition.formatOffsetRange(
                  eventBatch.partition(), appliedOffset, eventBatch.resumeOffset()));
        }
        endOffsets.merge(path, eventBatch.endOffset(), Math::max);
        addEvents(eventBatch, appliedOffset);
      }
    });

    position =
        new RealtimePosition(
            new LogPosition(position.speedOffsets().topicId(), nextOffsets),
            endOffsets,
            lostRanges,
            position.nextPageId());
    isApplying = false;
    timelineStore.flushIfNeeded(position, addedBytes);
    addedBytes = 0;
  }

  private LogPosition getCutoffOffsets(EventBatch eventBatch) {
    return manifest == null
        ? LogPosition.START
        : manifest.getCutoffOffsets(plan.sources().get(eventBatch.source()));
  }

  /**
   * Adds the events of {@code eventBatch}, except those before the offset {@code appliedOffset},
   * which are applied already or in the batch view, and duplicates of an id in the batch view.
   */
  private void addEvents(EventBatch eventBatch, long appliedOffset) {
    for (EventBatch.Event event : eventBatch.events()) {
      if (event.offset() >= appliedOffset
          && (manifest == null
              || event.id().length == 0
              || store.get(StoreKeys.encodeEventIdKey(eventBatch.source(), event.id())) == null)) {
        event.forEachKey(
            plan,
            (key, inputs) -> {
              timelineStore.addEvent(key, event.time(), inputs);
              addedBytes += key.length + Long.BYTES + inputs.length;
            });
      }
    }
  }
}

package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.EventBlock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Writes timelines for a batch view, one key after another. The caller adds events, and the tiles
 * of the previous run's checkpoint, in time order. Memory use is one branch for each tree level.
 * Not thread-safe.
 */
public final class TimelineWriter {
  /** A larger compacted tile gets a page of its own, so that no page has many of them. */
  private static final int MAX_INLINE_TILE_BYTES = 256 << 10;

  private final AggregationSchema schema;
  private final long compactionBoundary;
  private final PageCodec.PageSink sink;
  private final TileCompactor compactor;
  private final List<EventBlock.Event> pending = new ArrayList<>();
  private final List<List<TimelineNode>> levels = new ArrayList<>();
  private long pendingBytes;

  /**
   * Creates a writer.
   *
   * @param earliest the earliest lookup time that the timelines must support
   * @param checkpoint receives each compacted tile, for the checkpoint that the next run starts
   *     from
   */
  public TimelineWriter(
      AggregationSchema schema, long earliest, PageCodec.PageSink sink, Consumer<Tile> checkpoint) {
    this.schema = schema;
    this.compactionBoundary = schema.getCompactionBoundary(earliest);
    this.sink = sink;
    this.compactor = new TileCompactor(schema, earliest, checkpoint.andThen(this::appendCompacted));
  }

  public void add(EventBlock.Event event) {
    if (pending.size() == LeafNode.MAX_EVENTS || pendingBytes > LeafNode.MAX_TEXT_LENGTH) {
      flush();
    }
    pending.add(event);
    pendingBytes += event.inputs().length;
  }

  public void add(Tile tile) {
    flush();
    compactor.add(tile);
  }

  /**
   * Writes the current key's root, unless no lookup can cover any of its events. The writer is then
   * ready for the next key.
   */
  public void finish() {
    flush();
    compactor.finish();
    for (int level = 0; level < levels.size() - 1; level++) {
      append(level + 1, new BranchNode(levels.get(level)));
    }
    Timeline.of(schema, levels.isEmpty() ? List.of() : levels.getLast()).store(sink);
    levels.clear();
  }

  private void flush() {
    EventBlock events = EventBlock.of(schema.inputs(), pending);
    pending.clear();
    pendingBytes = 0;
    int compactedCount = events.countBefore(compactionBoundary);
    for (int i = 0; i < compactedCount; i++) {
      compactor.add(events, i);
    }
    if (compactedCount < events.size()) {
      compactor.finish();
      LeafNode.splitIntoLeaves(events.slice(compactedCount, events.size()))
          .forEach(leaf -> append(0, leaf));
    }
  }

  private void appendCompacted(Tile tile) {
    append(
        0,
        tile.getByteSize(schema) > MAX_INLINE_TILE_BYTES
            ? tile.storeSeparately(schema, sink)
            : tile);
  }

  private void append(int level, TimelineNode node) {
    if (level == levels.size()) {
      levels.add(new ArrayList<>());
    }
    List<TimelineNode> siblings = levels.get(level);
    if (siblings.size() == BranchNode.MAX_CHILDREN) {
      append(level + 1, PageCodec.storeAsTile(schema, new BranchNode(siblings), sink));
      siblings.clear();
    }
    siblings.add(node);
  }
}

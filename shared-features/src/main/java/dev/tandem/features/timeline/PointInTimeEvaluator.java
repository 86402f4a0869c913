package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.EventBlock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates one key's features at a series of past times, each over only the events that were
 * visible then. The caller adds events in the order in which they became visible, and each query
 * after the events that it sees.
 *
 * <p>Memory is bounded: events that no later query needs individually are compacted to tiles, and
 * large values beyond a budget are spilled to a {@link PageStore}. Not thread-safe.
 */
public final class PointInTimeEvaluator implements AutoCloseable {
  private static final int MAX_PENDING = 4_096;

  /** The limit for pending events, and for the estimated answers to pending queries. */
  private static final int MAX_PENDING_BYTES = 4 << 20;

  /** The budget for large leaves in memory, and separately for large compacted tiles. */
  private static final int MAX_RESIDENT_BYTES = 32 << 20;

  /** A node of up to this size is not large, and always stays in memory. */
  private static final int MAX_SMALL_NODE_BYTES = 16 << 10;

  private record Query(long at, Consumer<@Nullable Object[]> callback) {}

  private final WindowEvaluator windowEvaluator;
  private final AggregationSchema schema;
  private final List<EventBlock.Event> pendingEvents = new ArrayList<>();
  private final List<Query> pendingQueries = new ArrayList<>();
  private final PageStore pageStore;
  private final PageCodec.PageLoader pageLoader;
  private List<Tile> tiles = new ArrayList<>();
  private @Nullable Timeline compacted;
  private Timeline recent;
  private long currentTime;
  private long uncompactedCount;
  private long compactionThreshold = 4 * MAX_PENDING;
  private long pendingBytes;
  private long totalEventBytes;
  private long largestEventBytes;
  private long largeTileBytes;

  /** An upper bound, since a leaf is counted each time that it is rebuilt. */
  private long largeLeafBytes;

  /**
   * Creates an evaluator with no events.
   *
   * @param earliest a lower bound on the times of all queries
   * @param pageStore receives spilled pages; {@link #close} closes it
   */
  public PointInTimeEvaluator(WindowEvaluator windowEvaluator, long earliest, PageStore pageStore) {
    this.windowEvaluator = windowEvaluator;
    this.schema = windowEvaluator.getSchema();
    this.pageStore = pageStore;
    this.pageLoader = page -> PageCodec.read(schema, pageStore.readPage(page));
    this.recent = new Timeline(schema, null, pageLoader);
    this.currentTime = earliest;
  }

  /**
   * Returns the earliest query time that sees an event: after its event time, and not before its
   * arrival.
   */
  public static long getVisibleTime(long time, long arrival) {
    return Math.max(time + 1, arrival);
  }

  /**
   * Adds a tile that {@link #compactToTiles} returned in an earlier run. Add tiles in time order,
   * before any event.
   */
  public void add(Tile tile) {
    long bytes = tile.getByteSize(schema);
    boolean isLarge = bytes > MAX_SMALL_NODE_BYTES;
    largeTileBytes += isLarge ? bytes : 0;
    tiles.add(
        isLarge && largeTileBytes > MAX_RESIDENT_BYTES
            ? tile.storeSeparately(schema, pageStore)
            : tile);
  }

  /** Adds an event that queries see from {@code visibleTime} on. */
  public void add(EventBlock.Event event, long visibleTime) {
    // Queries are deferred so that events are inserted in batches. Flush first if a deferred query
    // would wrongly cover this event.
    if (pendingEvents.size() == MAX_PENDING
        || pendingBytes > MAX_PENDING_BYTES
        || (!pendingQueries.isEmpty() && event.time() < pendingQueries.getLast().at())) {
      flush();
    }
    pendingEvents.add(event);
    pendingBytes += event.inputs().length;
    totalEventBytes += event.inputs().length;
    largestEventBytes = Math.max(largestEventBytes, event.inputs().length);
    currentTime = Math.max(currentTime, visibleTime);
  }

  /**
   * Requests the feature values at {@code at}. {@code callback} receives them, in schema order,
   * during a later call on this evaluator. Callbacks run in query order.
   */
  public void query(long at, Consumer<@Nullable Object[]> callback) {
    long resultBytes =
        Math.min(totalEventBytes, largestEventBytes * windowEvaluator.getMaxReturnedInputs());
    if (pendingQueries.size() == MAX_PENDING
        || pendingQueries.size() * resultBytes > MAX_PENDING_BYTES) {
      flush();
    }
    pendingQueries.add(new Query(at, callback));
    currentTime = at;
  }

  /** Evaluates all deferred queries. */
  public void finish() {
    if (!pendingQueries.isEmpty()) {
      flush();
    }
  }

  /**
   * Evaluates all deferred queries, compacts the events that no later query needs individually, and
   * returns all tiles in time order. The stream reads spilled tiles lazily, so consume it before
   * {@link #close}.
   */
  public Stream<Tile> compactToTiles() {
    flush();
    compact();
    return List.copyOf(tiles).stream().map(tile -> tile.loadCompacted(pageLoader));
  }

  @Override
  public void close() {
    pageStore.close();
  }

  /** Returns the number of events that are not compacted. */
  long getUncompactedCount() {
    return uncompactedCount + pendingEvents.size();
  }

  private void flush() {
    if (!pendingEvents.isEmpty()) {
      recent =
          recent.withEvents(
              EventBlock.of(schema.inputs(), pendingEvents), _ -> {}, this::spillIfOverBudget);
      uncompactedCount += pendingEvents.size();
      pendingEvents.clear();
      pendingBytes = 0;
    }
    if (compacted == null) {
      compacted = buildTimeline(List.<TimelineNode>copyOf(tiles));
    }
    List<Timeline> timelines = List.of(compacted, recent);
    for (Query query : pendingQueries) {
      query.callback().accept(windowEvaluator.evaluate(timelines, query.at()));
    }
    pendingQueries.clear();
    if (uncompactedCount > compactionThreshold) {
      compact();
      compactionThreshold = Math.max(compactionThreshold, 2 * (uncompactedCount + tiles.size()));
    }
    if (largeLeafBytes > MAX_RESIDENT_BYTES) {
      reduceResidentLeaves();
    }
  }

  /**
   * Leaves at most half of the budget in use, by compacting leaves and then spilling the oldest.
   */
  private void reduceResidentLeaves() {
    // A compaction rewrites every spilled tile.
    if (largeTileBytes <= MAX_RESIDENT_BYTES) {
      compact();
    }
    List<TimelineNode> nodes = recent.listTerminalNodes();
    largeLeafBytes = MAX_RESIDENT_BYTES / 2;
    nodes.reversed().replaceAll(this::spillIfOverBudget);
    largeLeafBytes = nodes.stream().mapToLong(PointInTimeEvaluator::getLargeLeafBytes).sum();
    recent = buildTimeline(nodes);
  }

  private TimelineNode spillIfOverBudget(TimelineNode node) {
    long bytes = getLargeLeafBytes(node);
    largeLeafBytes += bytes;
    return bytes > 0 && largeLeafBytes > MAX_RESIDENT_BYTES
        ? PageCodec.storeAsTile(schema, node, pageStore)
        : node;
  }

  /** Returns the size of a large leaf, and 0 for any other node. */
  private static long getLargeLeafBytes(TimelineNode node) {
    long bytes = node instanceof LeafNode leaf ? leaf.events.getTextLength() : 0;
    return bytes > MAX_SMALL_NODE_BYTES ? bytes : 0;
  }

  private Timeline buildTimeline(List<TimelineNode> nodes) {
    return new Timeline(schema, BranchNode.buildTree(nodes), pageLoader);
  }

  private void compact() {
    Deque<Tile> existingTiles = new ArrayDeque<>(tiles);
    tiles = new ArrayList<>();
    largeTileBytes = 0;
    compacted = null;
    TileCompactor compactor = new TileCompactor(schema, currentTime, this::add);
    long compactionBoundary = schema.getCompactionBoundary(currentTime);
    List<TimelineNode> retainedNodes = new ArrayList<>();
    for (TimelineNode node : recent.listTerminalNodes()) {
      if (node.firstTime >= compactionBoundary) {
        retainedNodes.add(node);
        continue;
      }
      LeafNode leaf =
          (LeafNode) (node instanceof Tile spilled ? spilled.loadNode(pageLoader) : node);
      int compactedCount = leaf.events.countBefore(compactionBoundary);
      for (int i = 0; i < compactedCount; i++) {
        while (!existingTiles.isEmpty()
            && existingTiles.getFirst().firstTime <= leaf.events.getTime(i)) {
          compactor.add(existingTiles.removeFirst().loadCompacted(pageLoader));
        }
        compactor.add(leaf.events, i);
      }
      uncompactedCount -= compactedCount;
      if (compactedCount < leaf.events.size()) {
        retainedNodes.add(new LeafNode(leaf.events.slice(compactedCount, leaf.events.size())));
      }
    }
    existingTiles.forEach(tile -> compactor.add(tile.loadCompacted(pageLoader)));
    compactor.finish();
    recent = buildTimeline(retainedNodes);
  }
}

package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.aggregate.EventBlock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The events that one layer has for one key, as a B-tree ordered by time. Immutable, and
 * thread-safe if {@code pageLoader} is.
 *
 * @param root null if there are no events
 * @param pageLoader loads the nodes that are not in memory
 */
public record Timeline(
    AggregationSchema schema, @Nullable TimelineNode root, PageCodec.PageLoader pageLoader) {
  /** Returns an in-memory timeline over {@code nodes}. */
  static Timeline of(AggregationSchema schema, List<TimelineNode> nodes) {
    return new Timeline(
        schema,
        BranchNode.buildTree(nodes),
        page -> {
          throw new IllegalStateException("Page " + page + " was never stored");
        });
  }

  /** Returns an in-memory timeline of {@code events}, which must not be empty. */
  public static Timeline of(AggregationSchema schema, EventBlock events) {
    return of(schema, LeafNode.splitIntoLeaves(events));
  }

  /** Returns all events. The timeline must be non-empty and entirely in memory. */
  public EventBlock getEvents() {
    return EventBlock.mergeAll(
        listTerminalNodes().stream().map(node -> ((LeafNode) node).events).toList());
  }

  /** Returns the leaves and tiles that are in memory, in time order. */
  List<TimelineNode> listTerminalNodes() {
    List<TimelineNode> nodes = new ArrayList<>();
    addTerminalNodes(root, nodes);
    return nodes;
  }

  private static void addTerminalNodes(@Nullable TimelineNode node, List<TimelineNode> nodes) {
    if (node instanceof BranchNode branch) {
      branch.children.forEach(child -> addTerminalNodes(child, nodes));
    } else if (node != null) {
      nodes.add(node);
    }
  }

  /**
   * Returns a copy with {@code events} inserted, whatever their times.
   *
   * @param onPageReplaced receives the numbers of the pages that the copy no longer uses
   */
  public Timeline withEvents(EventBlock events, LongConsumer onPageReplaced) {
    return withEvents(events, onPageReplaced, UnaryOperator.identity());
  }

  /**
   * Inserts {@code events} and stores the result. Each changed page goes to {@code sink} before the
   * next is read, so memory use does not grow with the number of changed pages.
   *
   * @param onPageReplaced receives the numbers of the pages that are no longer used
   */
  public void insertAndStore(
      EventBlock events, LongConsumer onPageReplaced, PageCodec.PageSink sink) {
    withEvents(events, onPageReplaced, node -> PageCodec.storeAsTile(schema, node, sink))
        .store(sink);
  }

  /** {@code offload} can replace each rebuilt node below the root with a tile that refers to it. */
  Timeline withEvents(
      EventBlock events, LongConsumer onPageReplaced, UnaryOperator<TimelineNode> offload) {
    List<TimelineNode> nodes =
        root == null
            ? LeafNode.splitIntoLeaves(events)
            : insert(root, events, onPageReplaced, offload);
    if (nodes.size() > 1) {
      nodes.replaceAll(offload);
    }
    return new Timeline(schema, BranchNode.buildTree(nodes), pageLoader);
  }

  /** Writes the root, and every node that is not stored yet, to {@code sink}. */
  public void store(PageCodec.PageSink sink) {
    if (root != null) {
      PageCodec.write(schema, root, PageCodec.ROOT, sink);
    }
  }

  /**
   * Adds the events in {@code [from, to)} to the elements of {@code accumulators} at {@code
   * indexes}. {@code oldestFirst} affects only which pages can be skipped.
   */
  void accumulate(
      long from, long to, boolean oldestFirst, int[] indexes, Accumulator[] accumulators) {
    if (root instanceof LeafNode leaf) {
      scan(leaf, from, to, indexes, accumulators);
    } else if (root != null) {
      accumulate(root, from, to, oldestFirst, indexes, accumulators);
    }
  }

  /**
   * Returns the earliest time reachable from {@code start} through earlier events that are at most
   * {@code gap} apart.
   */
  long findSessionStart(long start, long gap) {
    return root == null ? start : findSessionStart(root, start, gap);
  }

  private List<TimelineNode> insert(
      TimelineNode node,
      EventBlock events,
      LongConsumer onPageReplaced,
      UnaryOperator<TimelineNode> offload) {
    return switch (node) {
      case LeafNode leaf -> LeafNode.splitIntoLeaves(leaf.events.merge(events));
      case Tile tile -> {
        onPageReplaced.accept(tile.page);
        yield insert(tile.loadNode(pageLoader), events, onPageReplaced, offload);
      }
      case BranchNode branch -> {
        List<TimelineNode> children = new ArrayList<>();
        int from = 0;
        for (int i = 0; i < branch.children.size(); i++) {
          int to =
              i + 1 < branch.children.size()
                  ? events.countBefore(branch.children.get(i + 1).firstTime)
                  : events.size();
          if (to > from) {
            for (TimelineNode child :
                insert(branch.children.get(i), events.slice(from, to), onPageReplaced, offload)) {
              children.add(offload.apply(child));
            }
          } else {
            children.add(branch.children.get(i));
          }
          from = to;
        }
        yield BranchNode.groupIntoBranches(children);
      }
    };
  }

  private void accumulate(
      TimelineNode node,
      long from,
      long to,
      boolean oldestFirst,
      int[] indexes,
      Accumulator[] accumulators) {
    if (node.lastTime < from || node.firstTime >= to) {
      return;
    }
    int[] remainingIndexes =
        node.firstTime >= from && node.lastTime < to
            ? mergeAccumulators(node, indexes, accumulators)
            : indexes;
    if (canSkip(node, remainingIndexes, accumulators)) {
      return;
    }
    switch (node instanceof Tile tile ? tile.loadNode(pageLoader) : node) {
      case LeafNode leaf -> scan(leaf, from, to, remainingIndexes, accumulators);
      case BranchNode branch -> {
        int last = branch.children.size() - 1;
        for (int i = 0; i <= last; i++) {
          accumulate(
              branch.children.get(oldestFirst ? i : last - i),
              from,
              to,
              oldestFirst,
              remainingIndexes,
              accumulators);
        }
      }
      case Tile _ -> throw new IllegalStateException("A page is a leaf or a branch");
    }
  }

  /** Returns whether the events of {@code node} can change none of the selected accumulators. */
  private static boolean canSkip(TimelineNode node, int[] indexes, Accumulator[] nodeAccumulators) {
    for (int index : indexes) {
      if (!nodeAccumulators[index].canSkip(node.firstTime, node.lastTime)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Merges the accumulators that {@code node} has, and returns the indexes of those that it omits.
   */
  private int[] mergeAccumulators(TimelineNode node, int[] indexes, Accumulator[] accumulators) {
    @Nullable Accumulator[] nodeAccumulators = node.getAccumulators(schema);
    int[] remainingIndexes = {};
    for (int index : indexes) {
      Accumulator accumulator = nodeAccumulators[index];
      if (accumulator != null) {
        accumulators[index].merge(accumulator);
      } else {
        remainingIndexes = Arrays.copyOf(remainingIndexes, remainingIndexes.length + 1);
        remainingIndexes[remainingIndexes.length - 1] = index;
      }
    }
    return remainingIndexes;
  }

  private static void scan(
      LeafNode leaf, long from, long to, int[] indexes, Accumulator[] accumulators) {
    int start = leaf.events.countBefore(from);
    int end = leaf.events.countBefore(to);
    if (start < end) {
      for (int index : indexes) {
        accumulators[index].add(leaf.events, start, end);
      }
    }
  }

  private long findSessionStart(TimelineNode node, long start, long gap) {
    if (node.firstTime >= start || node.lastTime < start - gap) {
      return start;
    }
    if (node.maxGap <= gap) {
      return node.firstTime;
    }
    long sessionStart = start;
    switch (node) {
      case Tile tile -> sessionStart = findSessionStart(tile.loadNode(pageLoader), start, gap);
      case LeafNode leaf -> {
        for (int i = leaf.events.countBefore(start) - 1;
            i >= 0 && leaf.events.getTime(i) >= sessionStart - gap;
            i--) {
          sessionStart = leaf.events.getTime(i);
        }
      }
      case BranchNode branch -> {
        for (TimelineNode child : branch.children.reversed()) {
          sessionStart = findSessionStart(child, sessionStart, gap);
        }
      }
    }
    return sessionStart;
  }
}

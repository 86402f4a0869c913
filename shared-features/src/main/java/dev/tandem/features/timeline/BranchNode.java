package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Accumulator;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An inner node of a timeline, whose children are in time order. */
final class BranchNode extends TimelineNode {
  static final int MAX_CHILDREN = 16;

  final List<TimelineNode> children;

  BranchNode(List<TimelineNode> children) {
    long maxGap = children.getFirst().maxGap;
    for (int i = 1; i < children.size(); i++) {
      TimelineNode child = children.get(i);
      maxGap =
          Math.max(maxGap, Math.max(child.maxGap, child.firstTime - children.get(i - 1).lastTime));
    }
    super(children.getFirst().firstTime, children.getLast().lastTime, maxGap, null);
    this.children = List.copyOf(children);
  }

  /** Distributes {@code nodes} evenly over the minimum number of branches. */
  static List<TimelineNode> groupIntoBranches(List<TimelineNode> nodes) {
    long size = nodes.size();
    int branchCount = Math.ceilDiv(nodes.size(), MAX_CHILDREN);
    List<TimelineNode> parents = new ArrayList<>(branchCount);
    for (int i = 0; i < branchCount; i++) {
      parents.add(
          new BranchNode(
              nodes.subList((int) (size * i / branchCount), (int) (size * (i + 1) / branchCount))));
    }
    return parents;
  }

  /** Builds a tree over {@code nodes} and returns its root, or null if the list is empty. */
  static @Nullable TimelineNode buildTree(List<TimelineNode> nodes) {
    List<TimelineNode> level = nodes;
    while (level.size() > 1) {
      level = groupIntoBranches(level);
    }
    return level.isEmpty() ? null : level.getFirst();
  }

  @Override
  @Nullable Accumulator computeAccumulator(AggregationSchema schema, int accumulatorIndex) {
    Accumulator accumulator =
        schema.accumulatorFactories().get(accumulatorIndex).createAccumulator();
    for (TimelineNode child : children) {
      Accumulator childAccumulator = child.getAccumulators(schema)[accumulatorIndex];
      if (childAccumulator == null) {
        return null;
      }
      accumulator.merge(childAccumulator);
    }
    return accumulator;
  }
}

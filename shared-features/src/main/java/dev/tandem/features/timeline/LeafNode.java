package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.aggregate.EventBlock;
import java.util.ArrayList;
import java.util.List;

/** A leaf of a timeline, which holds individual events. */
final class LeafNode extends TimelineNode {
  static final int MAX_EVENTS = 64;

  /** The maximum {@link EventBlock#getTextLength} of a leaf with more than one event. */
  static final int MAX_TEXT_LENGTH = 256 << 10;

  final EventBlock events;

  LeafNode(EventBlock events) {
    long maxGap = 0;
    for (int i = 1; i < events.size(); i++) {
      maxGap = Math.max(maxGap, events.getTime(i) - events.getTime(i - 1));
    }
    super(events.getTime(0), events.getTime(events.size() - 1), maxGap, null);
    this.events = events;
  }

  /**
   * Distributes {@code events} evenly over the minimum number of leaves, and splits those with too
   * much text.
   */
  static List<TimelineNode> splitIntoLeaves(EventBlock events) {
    long size = events.size();
    int leafCount = Math.ceilDiv(events.size(), MAX_EVENTS);
    List<TimelineNode> nodes = new ArrayList<>(leafCount);
    for (int i = 0; i < leafCount; i++) {
      addLeaves(
          events.slice((int) (size * i / leafCount), (int) (size * (i + 1) / leafCount)), nodes);
    }
    return nodes;
  }

  private static void addLeaves(EventBlock events, List<TimelineNode> nodes) {
    if (events.size() > 1 && events.getTextLength() > MAX_TEXT_LENGTH) {
      addLeaves(events.slice(0, events.size() / 2), nodes);
      addLeaves(events.slice(events.size() / 2, events.size()), nodes);
    } else {
      nodes.add(new LeafNode(events));
    }
  }

  @Override
  Accumulator computeAccumulator(AggregationSchema schema, int accumulatorIndex) {
    Accumulator accumulator =
        schema.accumulatorFactories().get(accumulatorIndex).createAccumulator();
    accumulator.add(events, 0, events.size());
    return accumulator;
  }
}

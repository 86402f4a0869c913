package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.value.Micros;
import java.lang.ref.WeakReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The accumulators of a time range of events. Either the events are stored on the page that the
 * tile refers to, or they have been discarded, which makes it a <em>compacted</em> tile. Immutable
 * and thread-safe.
 */
public final class Tile extends TimelineNode {
  static final long NO_PAGE = -1;

  final long page;

  /**
   * The loaded page. Pages are immutable, so this skips the lookup for as long as a cache retains
   * the node.
   */
  private @Nullable WeakReference<TimelineNode> cachedNode;

  Tile(
      long firstTime, long lastTime, long maxGap, @Nullable Accumulator[] accumulators, long page) {
    super(firstTime, lastTime, maxGap, accumulators);
    this.page = page;
  }

  /** Deserializes a tile that {@link #write} wrote with an equal schema. */
  public static Tile read(AggregationSchema schema, ByteReader in) {
    long firstTime = in.readLong();
    long lastTime = firstTime + in.readLong();
    long maxGap = in.readLong();
    long page = in.readLong();
    @Nullable Accumulator[] accumulators =
        new @Nullable Accumulator[schema.accumulatorFactories().size()];
    for (int accumulatorIndex = 0; accumulatorIndex < accumulators.length; accumulatorIndex++) {
      if (in.readBoolean()) {
        Accumulator accumulator =
            schema.accumulatorFactories().get(accumulatorIndex).createAccumulator();
        accumulator.read(in);
        accumulators[accumulatorIndex] = accumulator;
      }
    }
    return new Tile(firstTime, lastTime, maxGap, accumulators, page);
  }

  /** Serializes this tile to {@code out}, and returns {@code out}. */
  public ByteWriter write(AggregationSchema schema, ByteWriter out) {
    out.writeLong(firstTime).writeLong(lastTime - firstTime).writeLong(maxGap).writeLong(page);
    for (Accumulator accumulator : getAccumulators(schema)) {
      out.writeBoolean(accumulator != null);
      if (accumulator != null) {
        accumulator.write(out);
      }
    }
    return out;
  }

  /**
   * Returns the node on this tile's page.
   *
   * @throws IllegalStateException if the events were discarded
   */
  TimelineNode loadNode(PageCodec.PageLoader pageLoader) {
    WeakReference<TimelineNode> reference = cachedNode;
    TimelineNode node = reference == null ? null : reference.get();
    if (node == null) {
      if (page == NO_PAGE) {
        throw new IllegalStateException(
            "A window needs individual events from "
                + Micros.format(firstTime)
                + ", which have been compacted");
      }
      node = pageLoader.load(page);
      cachedNode = new WeakReference<>(node);
    }
    return node;
  }

  /** Returns the total size of the input values that its accumulators retain. */
  long getByteSize(AggregationSchema schema) {
    long bytes = 0;
    for (Accumulator accumulator : getAccumulators(schema)) {
      bytes += accumulator == null ? 0 : accumulator.getByteSize();
    }
    return bytes;
  }

  /**
   * Writes this compacted tile to a page of its own, and returns a tile without its large
   * accumulators.
   */
  Tile storeSeparately(AggregationSchema schema, PageCodec.PageSink sink) {
    return PageCodec.storeAsTile(schema, new BranchNode(List.of(this)), sink);
  }

  /**
   * Returns the compacted tile that {@link #storeSeparately} wrote, or this tile if it has no page.
   */
  Tile loadCompacted(PageCodec.PageLoader pageLoader) {
    return page == NO_PAGE ? this : (Tile) ((BranchNode) loadNode(pageLoader)).children.getFirst();
  }

  /** Returns the time of the first event. */
  public long getFirstTime() {
    return firstTime;
  }

  @Override
  Accumulator computeAccumulator(AggregationSchema schema, int accumulatorIndex) {
    throw new IllegalStateException("A tile's accumulators are set at construction");
  }
}

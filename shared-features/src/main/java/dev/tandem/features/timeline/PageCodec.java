package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * Serializes timeline nodes as pages. Page numbers are local to one key, whose root is page {@link
 * #ROOT}. A branch's page holds a tile for each child, with that child's page number. This is a
 * stored format. Stateless and thread-safe.
 */
public final class PageCodec {
  public static final long ROOT = 0;

  /** Loads the pages of one key. */
  public interface PageLoader {
    /** Returns the node stored as {@code page}; never null. */
    TimelineNode load(long page);
  }

  /** Receives the pages of one key. */
  public interface PageSink {
    /** Returns a page number that this key has never used. */
    long allocatePage();

    /** Stores {@code bytes} as {@code page}. The sink may keep the array. */
    void writePage(long page, byte[] bytes);
  }

  private PageCodec() {}

  /** Deserializes a page that was written with an equal schema. */
  public static TimelineNode read(AggregationSchema schema, byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    if (in.readBoolean()) {
      return new LeafNode(EventBlock.read(schema.inputs(), in));
    }
    List<TimelineNode> children = new ArrayList<>();
    while (in.hasRemaining()) {
      children.add(Tile.read(schema, in));
    }
    return new BranchNode(children);
  }

  /** Writes {@code node} as {@code page}, after its descendants that are not stored yet. */
  static void write(AggregationSchema schema, TimelineNode node, long page, PageSink sink) {
    ByteWriter out = new ByteWriter().writeBoolean(node instanceof LeafNode);
    if (node instanceof LeafNode leaf) {
      leaf.events.write(out);
    } else {
      for (TimelineNode child :
          node instanceof BranchNode branch ? branch.children : List.of(node)) {
        storeAsTile(schema, child, sink).write(schema, out);
      }
    }
    sink.writePage(page, out.takeBytes());
  }

  /**
   * Writes {@code node} to a new page, and returns a tile that refers to it. A tile is returned as
   * it is.
   */
  static Tile storeAsTile(AggregationSchema schema, TimelineNode node, PageSink sink) {
    if (node instanceof Tile tile) {
      return tile;
    }
    long page = sink.allocatePage();
    write(schema, node, page, sink);
    return new Tile(node.firstTime, node.lastTime, node.maxGap, node.getAccumulators(schema), page);
  }
}

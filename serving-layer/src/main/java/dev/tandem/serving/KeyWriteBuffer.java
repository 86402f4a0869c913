package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.Timeline;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One key's events that are not yet flushed to RocksDB. They are appended unsorted, and sorted into
 * a timeline only for a lookup or a flush, so a key that is never looked up costs little.
 * Thread-safe.
 */
final class KeyWriteBuffer {
  /** Bounds the sorting work that a lookup may have to do. */
  private static final int MAX_UNSORTED_BYTES = 32 << 10;

  private final AggregationSchema schema;
  private @Nullable Timeline sorted;
  private @Nullable ByteWriter unsorted;

  KeyWriteBuffer(AggregationSchema schema) {
    this.schema = schema;
  }

  synchronized void add(long time, byte[] inputs) {
    if (unsorted == null) {
      unsorted = new ByteWriter();
    }
    if (unsorted.writeFixedLong(time).writeBytes(inputs).size() > MAX_UNSORTED_BYTES) {
      getTimeline();
    }
  }

  /** Returns the events as a timeline. Requires an earlier {@link #add}. */
  synchronized Timeline getTimeline() {
    if (unsorted != null) {
      EventBlock events = sortEvents(unsorted.takeBytes());
      sorted = sorted == null ? Timeline.of(schema, events) : sorted.withEvents(events, _ -> {});
      unsorted = null;
    }
    return requireNonNull(sorted);
  }

  /**
   * Returns the sorted events, and requires an earlier {@link #add}. It does not cache the result,
   * which the garbage collector would have to copy.
   */
  synchronized EventBlock getSortedEvents() {
    if (unsorted == null || sorted != null) {
      return getTimeline().getEvents();
    }
    byte[] bytes = unsorted.takeBytes();
    unsorted.writeRaw(bytes);
    return sortEvents(bytes);
  }

  private EventBlock sortEvents(byte[] bytes) {
    List<EventBlock.Event> events = new ArrayList<>();
    for (ByteReader in = new ByteReader(bytes); in.hasRemaining(); ) {
      events.add(new EventBlock.Event(in.readFixedLong(), in.readBytes()));
    }
    return EventBlock.of(schema.inputs(), events);
  }
}

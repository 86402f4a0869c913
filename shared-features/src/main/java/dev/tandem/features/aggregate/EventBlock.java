package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.value.Type;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Events of one entity key, sorted by time and stored by column. Times are microseconds since the
 * epoch. Immutable and thread-safe; no parameter or result is null.
 */
public final class EventBlock {
  private final long[] times;
  private final ColumnVector[] columns;

  private EventBlock(long[] times, ColumnVector[] columns) {
    this.times = times;
    this.columns = columns;
  }

  /**
   * One event in row form.
   *
   * @param inputs the aggregate inputs, in the encoding of {@code ValueCodec.writeRow}
   */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  public record Event(long time, byte[] inputs) {}

  /** Builds a block from events whose inputs have {@code types}. Sorts {@code rows} in place. */
  public static EventBlock of(List<Type> types, List<Event> rows) {
    rows.sort(Comparator.comparingLong(Event::time));
    EventBlock events = allocate(types, rows.size());
    for (int i = 0; i < rows.size(); i++) {
      events.times[i] = rows.get(i).time();
      ByteReader in = new ByteReader(rows.get(i).inputs());
      for (ColumnVector column : events.columns) {
        column.read(i, in);
      }
    }
    return events;
  }

  /** Deserializes a block that {@link #write} wrote, whose inputs have {@code types}. */
  public static EventBlock read(List<Type> types, ByteReader in) {
    EventBlock events = allocate(types, in.readInt());
    long time = 0;
    for (int i = 0; i < events.size(); i++) {
      time += in.readLong();
      events.times[i] = time;
    }
    for (ColumnVector column : events.columns) {
      column.readAll(in, events.size());
    }
    return events;
  }

  /** Serializes the event count, the delta-encoded times, and then each column. */
  public void write(ByteWriter out) {
    out.writeLong(size());
    long previous = 0;
    for (long time : times) {
      out.writeLong(time - previous);
      previous = time;
    }
    for (ColumnVector column : columns) {
      column.writeAll(out, size());
    }
  }

  public int size() {
    return times.length;
  }

  public long getTime(int index) {
    return times[index];
  }

  /** Returns the total length of the string inputs, in chars. Other inputs have a bounded size. */
  public long getTextLength() {
    long length = 0;
    for (ColumnVector column : columns) {
      length += column.getTextLength();
    }
    return length;
  }

  /** Returns the values of the input whose {@link AggregateInput#index} is {@code input}. */
  public ColumnVector getColumn(int input) {
    return columns[input];
  }

  /**
   * Returns the number of events before {@code time}, which is the index of the first other event.
   */
  public int countBefore(long time) {
    int low = 0;
    int high = times.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (times[middle] < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Returns the events at the indexes {@code [from, to)}. */
  public EventBlock slice(int from, int to) {
    if (to - from == size()) {
      return this;
    }
    EventBlock slice = allocateWithSameTypes(to - from);
    slice.copy(0, this, from, to - from);
    return slice;
  }

  /** Returns the events of both blocks in time order. At equal times, this block's come first. */
  public EventBlock merge(EventBlock other) {
    EventBlock merged = allocateWithSameTypes(size() + other.size());
    int thisIndex = 0;
    int otherIndex = 0;
    while (thisIndex + otherIndex < merged.size()) {
      int end = thisIndex;
      while (end < size()
          && (otherIndex == other.size() || times[end] <= other.times[otherIndex])) {
        end++;
      }
      merged.copy(thisIndex + otherIndex, this, thisIndex, end - thisIndex);
      thisIndex = end;
      end = otherIndex;
      while (end < other.size() && (thisIndex == size() || other.times[end] < times[thisIndex])) {
        end++;
      }
      merged.copy(thisIndex + otherIndex, other, otherIndex, end - otherIndex);
      otherIndex = end;
    }
    return merged;
  }

  /** Merges a non-empty list of blocks. */
  public static EventBlock mergeAll(List<EventBlock> blocks) {
    int half = blocks.size() / 2;
    return half == 0
        ? blocks.getFirst()
        : mergeAll(blocks.subList(0, half)).merge(mergeAll(blocks.subList(half, blocks.size())));
  }

  private void copy(int to, EventBlock source, int from, int length) {
    System.arraycopy(source.times, from, times, to, length);
    for (int c = 0; c < columns.length; c++) {
      columns[c].copy(to, source.columns[c], from, length);
    }
  }

  private static EventBlock allocate(List<Type> types, int size) {
    ColumnVector[] columns = new ColumnVector[types.size()];
    Arrays.setAll(columns, c -> new ColumnVector(types.get(c), size));
    return new EventBlock(new long[size], columns);
  }

  private EventBlock allocateWithSameTypes(int size) {
    ColumnVector[] emptyColumns = new ColumnVector[columns.length];
    Arrays.setAll(emptyColumns, c -> new ColumnVector(columns[c].getType(), size));
    return new EventBlock(new long[size], emptyColumns);
  }
}

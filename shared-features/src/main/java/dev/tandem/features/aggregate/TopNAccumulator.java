package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The first N values in an {@link Order}. It drops the values after the one that takes the total
 * size past {@link Accumulator#MAX_BYTES}, since any result that included them would exceed that
 * limit too.
 */
final class TopNAccumulator implements Accumulator {
  private record Entry(long time, Object value, long byteSize) {
    Entry(long time, Object value) {
      this(time, value, ValueSizes.getByteSize(value));
    }
  }

  /** The sort order. Among events with equal times, the greater value counts as the later. */
  enum Order {
    EARLIEST,
    LATEST,
    SMALLEST,
    LARGEST;

    private boolean isByTime() {
      return this == EARLIEST || this == LATEST;
    }

    private int compare(Entry a, Entry b) {
      int ascending =
          a.time() != b.time()
              ? Long.compare(a.time(), b.time())
              : Values.compare(a.value(), b.value());
      return this == EARLIEST || this == SMALLEST ? ascending : -ascending;
    }
  }

  record Factory(AggregateInput input, Order order, int maxSize) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new TopNAccumulator(this);
    }

    @Override
    public boolean selectsStrings() {
      return input.type() == Type.Simple.STRING && !keepsAll();
    }

    @Override
    public boolean prefersOldestFirst() {
      return order == Order.EARLIEST && selectsStrings();
    }

    /** Returns whether this is {@code collect_list}, which never replaces a value. */
    private boolean keepsAll() {
      return maxSize > MAX_VALUES;
    }
  }

  private final Factory factory;

  /** An unsorted superset of the top entries. */
  private List<Entry> entries = new ArrayList<>();

  private long entryBytes;

  private TopNAccumulator(Factory factory) {
    this.factory = factory;
  }

  /** Returns the top values in order, or null if they exceed a limit. */
  @Nullable List<Object> getValues() {
    if (isOverflowed()) {
      return null;
    }
    List<Entry> topEntries = getTopEntries(MAX_BYTES);
    return entryBytes > MAX_BYTES && sumBytes(topEntries) > MAX_BYTES
        ? null
        : topEntries.stream().map(Entry::value).toList();
  }

  @Nullable Object getFirstValue() {
    return entries.isEmpty() ? null : Collections.min(entries, factory.order()::compare).value();
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector column = events.getColumn(factory.input().index());
    boolean byTime = factory.order().isByTime();
    int addedCount = 0;
    for (int offset = 0; offset < to - from && !isOverflowed(); offset++) {
      int i = factory.order() == Order.LATEST ? to - 1 - offset : from + offset;
      if (byTime
          && addedCount >= factory.maxSize()
          && events.getTime(i) != entries.getLast().time()) {
        break;
      }
      if (column.isPresent(i)) {
        addEntry(new Entry(byTime ? events.getTime(i) : 0, column.getValue(i)));
        addedCount++;
      }
    }
    trim();
  }

  @Override
  public void merge(Accumulator other) {
    if (!isOverflowed()) {
      entries.addAll(((TopNAccumulator) other).entries);
      entryBytes += ((TopNAccumulator) other).entryBytes;
      trim();
    }
  }

  @Override
  public void write(ByteWriter out) {
    List<Entry> topEntries = getTopEntries(MAX_BYTES);
    out.writeLong(topEntries.size());
    for (Entry entry : topEntries) {
      ValueCodec.writePresent(out.writeLong(entry.time()), factory.input().type(), entry.value());
    }
  }

  @Override
  public void read(ByteReader in) {
    for (int remaining = in.readInt(); remaining > 0; remaining--) {
      addEntry(new Entry(in.readLong(), ValueCodec.readPresent(in, factory.input().type())));
      trim();
    }
  }

  @Override
  public int getValueCount() {
    return Math.min(entries.size(), factory.maxSize());
  }

  /** For selected strings, this includes entries that are replaced but not yet dropped. */
  @Override
  public long getByteSize() {
    return factory.input().type() == Type.Simple.STRING
        ? entryBytes
        : (long) getValueCount() * ValueSizes.MIN_BYTES;
  }

  @Override
  public boolean isOverflowed() {
    return factory.keepsAll() && (entries.size() > MAX_VALUES || entryBytes > MAX_BYTES);
  }

  @Override
  public boolean canSkip(long first, long last) {
    if (factory.keepsAll() || !factory.order().isByTime() || !isFull(entries.size(), entryBytes)) {
      return isOverflowed();
    }
    int precedingCount = 0;
    long precedingBytes = 0;
    for (Entry entry : entries) {
      if (factory.order() == Order.LATEST ? entry.time() > last : entry.time() < first) {
        precedingCount++;
        precedingBytes += entry.byteSize();
      }
    }
    return isFull(precedingCount, precedingBytes);
  }

  @Override
  public void truncate(long maxBytes) {
    entries = getTopEntries(maxBytes);
    entries.replaceAll(entry ->
        entry.byteSize() > maxBytes
            ? new Entry(entry.time(), ValueSizes.truncate((String) entry.value(), maxBytes))
            : entry);
    entryBytes = sumBytes(entries);
  }

  private boolean isFull(int entryCount, long byteSize) {
    return entryCount >= factory.maxSize() || byteSize > MAX_BYTES;
  }

  private void addEntry(Entry entry) {
    entries.add(entry);
    entryBytes += entry.byteSize();
  }

  private void trim() {
    if (entries.size() > 2 * factory.maxSize() || entryBytes > 2L * MAX_BYTES) {
      entries = getTopEntries(MAX_BYTES);
      entryBytes = sumBytes(entries);
    }
  }

  private static long sumBytes(List<Entry> entries) {
    long bytes = 0;
    for (Entry entry : entries) {
      bytes += entry.byteSize();
    }
    return bytes;
  }

  /**
   * Returns the top entries in order, up to the one that takes their size past {@code maxBytes}.
   */
  private List<Entry> getTopEntries(long maxBytes) {
    List<Entry> sorted = new ArrayList<>(entries);
    sorted.sort(factory.order()::compare);
    int end = 0;
    for (long bytes = 0;
        end < Math.min(sorted.size(), factory.maxSize()) && bytes <= maxBytes;
        end++) {
      bytes += sorted.get(end).byteSize();
    }
    sorted.subList(end, sorted.size()).clear();
    return sorted;
  }
}

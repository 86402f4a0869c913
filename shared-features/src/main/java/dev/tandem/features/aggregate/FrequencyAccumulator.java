package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Counts the occurrences of each value. Above {@link Accumulator#MAX_VALUES} distinct values, or
 * {@link Accumulator#MAX_BYTES} of them, it records only the overflow.
 */
final class FrequencyAccumulator implements Accumulator {
  record Factory(AggregateInput input) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new FrequencyAccumulator(input);
    }
  }

  private final AggregateInput input;
  private Map<Object, Long> counts = new HashMap<>();
  private long byteSize;
  private boolean overflowed;

  private FrequencyAccumulator(AggregateInput input) {
    this.input = input;
  }

  @Override
  public boolean isOverflowed() {
    return overflowed;
  }

  long getDistinctCount() {
    return counts.size();
  }

  Map<Object, Long> getHistogram() {
    Map<Object, Long> sorted = new TreeMap<>(Values::compare);
    sorted.putAll(counts);
    return new LinkedHashMap<>(sorted);
  }

  List<Object> getMostFrequent(int limit) {
    return counts.entrySet().stream()
        .sorted(
            Map.Entry.<Object, Long>comparingByValue()
                .reversed()
                .thenComparing(Map.Entry::getKey, Values::compare))
        .limit(limit)
        .map(Map.Entry::getKey)
        .toList();
  }

  @Nullable Double getPercentile(BigDecimal fraction) {
    List<Map.Entry<Object, Long>> sorted = new ArrayList<>(counts.entrySet());
    sorted.sort(Map.Entry.comparingByKey(Values::compare));
    long total = sorted.stream().mapToLong(Map.Entry::getValue).sum();
    return PercentileInterpolation.interpolate(
        fraction, total, rank -> getValueAtRank(sorted, rank));
  }

  private static Object getValueAtRank(List<Map.Entry<Object, Long>> sorted, long rank) {
    long cumulativeCount = 0;
    int index = -1;
    while (cumulativeCount <= rank) {
      cumulativeCount += sorted.get(++index).getValue();
    }
    return sorted.get(index).getKey();
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector column = events.getColumn(input.index());
    for (int i = from; i < to; i++) {
      if (column.isPresent(i)) {
        addCount(column.getValue(i), 1);
      }
    }
  }

  @Override
  public void merge(Accumulator other) {
    FrequencyAccumulator otherAccumulator = (FrequencyAccumulator) other;
    if (otherAccumulator.overflowed) {
      markOverflowed();
    }
    otherAccumulator.counts.forEach(this::addCount);
  }

  @Override
  public void write(ByteWriter out) {
    out.writeBoolean(overflowed).writeLong(counts.size());
    counts.forEach(
        (value, count) -> ValueCodec.writePresent(out.writeLong(count), input.type(), value));
  }

  @Override
  public void read(ByteReader in) {
    overflowed = in.readBoolean();
    for (int remaining = in.readInt(); remaining > 0; remaining--) {
      long count = in.readLong();
      addCount(ValueCodec.readPresent(in, input.type()), count);
    }
  }

  @Override
  public int getValueCount() {
    return counts.size();
  }

  @Override
  public long getByteSize() {
    return byteSize;
  }

  private void addCount(Object value, long increment) {
    // The merged count equals the increment only for a new value.
    if (!overflowed && counts.merge(value, increment, Long::sum) == increment) {
      byteSize += ValueSizes.getByteSize(value);
      if (counts.size() > MAX_VALUES || byteSize > MAX_BYTES) {
        markOverflowed();
      }
    }
  }

  private void markOverflowed() {
    overflowed = true;
    byteSize = 0;
    counts = new HashMap<>();
  }
}

package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.Values;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@code by}: one accumulator for each value of a grouping input.
 *
 * <p>The groups' keys and values together are limited to {@link Accumulator#MAX_BYTES}. That total
 * only grows with more events, unless the groups' factory {@link AccumulatorFactory#selectsStrings
 * selects strings}. In that case the limit applies to the keys, and each group's value is limited
 * to {@code MAX_BYTES / groupCount}. That quota only shrinks with more events, so data beyond it
 * can be truncated in any order.
 */
final class GroupedAccumulator implements Accumulator {
  private static final int MAX_GROUPS = Aggregates.MAX_GROUPS;

  /** Truncation leaves about twice the limit at most, so it does not repeat at every event. */
  private static final long TRUNCATION_THRESHOLD_BYTES = 3L * MAX_BYTES;

  /** One message for all limits, because which is exceeded first depends on the event order. */
  private static final EvaluationError LIMIT_ERROR =
      new EvaluationError(
          "'by' has more than "
              + MAX_GROUPS
              + " values in the window, or its groups hold too much: the limits are "
              + MAX_VALUES
              + " values in one group, and "
              + (MAX_BYTES >> 20)
              + " MiB for all groups. Make that column part of a view's key, or use an approximate"
              + " aggregate, smaller values or a shorter window");

  record Factory(AggregateInput by, AccumulatorFactory groupFactory) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new GroupedAccumulator(this);
    }
  }

  private final Factory factory;
  private final Map<Object, Accumulator> groups = new TreeMap<>(Values::compare);
  private long keyBytes;
  private long accumulatorBytes;
  private boolean overflowed;

  private GroupedAccumulator(Factory factory) {
    this.factory = factory;
  }

  Object evaluate(Aggregate.ResultEvaluator groupEvaluator) {
    if (overflowed) {
      return LIMIT_ERROR;
    }
    Map<Object, @Nullable Object> values = new LinkedHashMap<>();
    for (Map.Entry<Object, Accumulator> group : groups.entrySet()) {
      Object value = groupEvaluator.evaluate(group.getValue());
      if (factory.groupFactory().selectsStrings()
          && (value instanceof EvaluationError
              || ValueSizes.getByteSize(value) > getMaxGroupBytes())) {
        return LIMIT_ERROR;
      }
      if (value instanceof EvaluationError) {
        return value;
      }
      values.put(group.getKey(), value);
    }
    return values;
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector by = events.getColumn(factory.by().index());
    for (int i = from; i < to && !overflowed; i++) {
      if (by.isPresent(i)) {
        int index = i;
        updateGroup(by.getValue(i), accumulator -> accumulator.add(events, index, index + 1));
      }
    }
  }

  @Override
  public void merge(Accumulator other) {
    GroupedAccumulator otherAccumulator = (GroupedAccumulator) other;
    markOverflowedIf(otherAccumulator.overflowed);
    otherAccumulator.groups.forEach(
        (key, otherGroup) -> updateGroup(key, accumulator -> accumulator.merge(otherGroup)));
  }

  @Override
  public void write(ByteWriter out) {
    out.writeBoolean(overflowed).writeLong(groups.size());
    groups.forEach((value, accumulator) -> {
      ValueCodec.writePresent(out, factory.by().type(), value);
      accumulator.write(out);
    });
  }

  @Override
  public void read(ByteReader in) {
    overflowed = in.readBoolean();
    for (int remaining = in.readInt(); remaining > 0; remaining--) {
      updateGroup(
          ValueCodec.readPresent(in, factory.by().type()), accumulator -> accumulator.read(in));
    }
  }

  @Override
  public int getValueCount() {
    return groups.values().stream().mapToInt(Accumulator::getValueCount).sum();
  }

  @Override
  public long getByteSize() {
    return keyBytes + accumulatorBytes;
  }

  @Override
  public boolean isOverflowed() {
    return overflowed;
  }

  /**
   * Applies {@code update} to the accumulator of the group {@code key}, then enforces the limits.
   */
  private void updateGroup(Object key, Consumer<Accumulator> update) {
    Accumulator accumulator = groups.get(key);
    if (accumulator == null) {
      accumulator = factory.groupFactory().createAccumulator();
      groups.put(key, accumulator);
      keyBytes += ValueSizes.getByteSize(key);
    }
    accumulatorBytes -= accumulator.getByteSize();
    update.accept(accumulator);
    accumulatorBytes += accumulator.getByteSize();
    markOverflowedIf(
        overflowed
            || groups.size() > MAX_GROUPS
            || accumulator.isOverflowed()
            || (factory.groupFactory().selectsStrings() ? keyBytes : getByteSize()) > MAX_BYTES);
    if (accumulatorBytes > TRUNCATION_THRESHOLD_BYTES) {
      groups.values().forEach(group -> group.truncate(getMaxGroupBytes()));
      accumulatorBytes = groups.values().stream().mapToLong(Accumulator::getByteSize).sum();
    }
  }

  private long getMaxGroupBytes() {
    return MAX_BYTES / groups.size();
  }

  private void markOverflowedIf(boolean isPastLimit) {
    if (isPastLimit) {
      overflowed = true;
      groups.clear();
      keyBytes = 0;
      accumulatorBytes = 0;
    }
  }
}

package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import org.jspecify.annotations.Nullable;

/** Counts all events, or the non-null values of an input. */
final class CountAccumulator implements Accumulator {
  record Factory(@Nullable AggregateInput input) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new CountAccumulator(input);
    }
  }

  private final @Nullable AggregateInput input;
  private long count;

  private CountAccumulator(@Nullable AggregateInput input) {
    this.input = input;
  }

  long getCount() {
    return count;
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    if (input == null) {
      count += to - from;
      return;
    }
    ColumnVector column = events.getColumn(input.index());
    for (int i = from; i < to; i++) {
      count += column.isPresent(i) ? 1 : 0;
    }
  }

  @Override
  public void merge(Accumulator other) {
    count += ((CountAccumulator) other).count;
  }

  @Override
  public void write(ByteWriter out) {
    out.writeLong(count);
  }

  @Override
  public void read(ByteReader in) {
    count = in.readLong();
  }
}

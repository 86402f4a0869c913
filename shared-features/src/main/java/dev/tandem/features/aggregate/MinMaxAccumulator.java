package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.OrderedLongCodec;
import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import org.jspecify.annotations.Nullable;

/** The minimum or maximum of an input. */
final class MinMaxAccumulator implements Accumulator {
  record Factory(AggregateInput input, boolean isMax) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new MinMaxAccumulator(this);
    }

    @Override
    public boolean selectsStrings() {
      return input.type() == Type.Simple.STRING;
    }
  }

  private final Factory factory;

  // A value that OrderedLongCodec supports is held as a long, and any other as an object.
  private boolean hasPackedValue;
  private long packedValue;
  private @Nullable Object object;
  private long objectBytes;

  private MinMaxAccumulator(Factory factory) {
    this.factory = factory;
  }

  @Nullable Object getValue() {
    return hasPackedValue ? OrderedLongCodec.unpack(factory.input().type(), packedValue) : object;
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector column = events.getColumn(factory.input().index());
    for (int i = from; i < to; i++) {
      if (column.isPresent(i) && column.isPacked()) {
        offerPacked(column.getPackedValue(i));
      } else if (column.isPresent(i)) {
        offerObject(column.getValue(i));
      }
    }
  }

  @Override
  public void merge(Accumulator other) {
    MinMaxAccumulator otherAccumulator = (MinMaxAccumulator) other;
    if (otherAccumulator.hasPackedValue) {
      offerPacked(otherAccumulator.packedValue);
    } else if (otherAccumulator.object != null) {
      offerObject(otherAccumulator.object);
    }
  }

  @Override
  public void write(ByteWriter out) {
    ValueCodec.write(out, factory.input().type(), getValue());
  }

  @Override
  public void read(ByteReader in) {
    Object value = ValueCodec.read(in, factory.input().type());
    if (value != null && OrderedLongCodec.canPack(factory.input().type())) {
      offerPacked(OrderedLongCodec.pack(value));
    } else {
      setObject(value);
    }
  }

  @Override
  public long getByteSize() {
    return hasPackedValue ? ValueSizes.MIN_BYTES : objectBytes;
  }

  @Override
  public void truncate(long maxBytes) {
    if (objectBytes > maxBytes && object instanceof String text) {
      setObject(ValueSizes.truncate(text, maxBytes));
    }
  }

  private void setObject(@Nullable Object value) {
    object = value;
    objectBytes = ValueSizes.getByteSize(value);
  }

  private void offerPacked(long candidate) {
    packedValue =
        !hasPackedValue
            ? candidate
            : factory.isMax() ? Math.max(packedValue, candidate) : Math.min(packedValue, candidate);
    hasPackedValue = true;
  }

  private void offerObject(Object candidate) {
    if (object == null || (Values.compare(candidate, object) > 0) == factory.isMax()) {
      setObject(candidate);
    }
  }
}

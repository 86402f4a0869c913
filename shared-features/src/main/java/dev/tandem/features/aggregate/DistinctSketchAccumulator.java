package dev.tandem.features.aggregate;

import com.dynatrace.hash4j.distinctcount.UltraLogLog;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.value.Values;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An approximate distinct count in at most 8 KiB. It holds the values' hashes up to {@link
 * #MAX_HASHES}, and an UltraLogLog sketch of them above that.
 */
final class DistinctSketchAccumulator implements Accumulator {
  private static final int MAX_HASHES = 512;
  private static final int PRECISION = 13;

  record Factory(AggregateInput input) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new DistinctSketchAccumulator(input);
    }
  }

  private final AggregateInput input;
  private final Set<Long> hashes = new HashSet<>();
  private @Nullable UltraLogLog sketch;

  private DistinctSketchAccumulator(AggregateInput input) {
    this.input = input;
  }

  long getEstimate() {
    return sketch == null ? hashes.size() : Math.round(sketch.getDistinctCountEstimate());
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector column = events.getColumn(input.index());
    for (int i = from; i < to; i++) {
      if (column.isPresent(i)) {
        addHash(
            column.isPacked()
                ? Hashing.xxh3_64().hashLongToLong(column.getPackedValue(i))
                : Hashing.xxh3_64().hashCharsToLong(Values.format(column.getValue(i))));
      }
    }
  }

  @Override
  public void merge(Accumulator other) {
    DistinctSketchAccumulator otherAccumulator = (DistinctSketchAccumulator) other;
    if (otherAccumulator.sketch != null) {
      getOrCreateSketch().add(otherAccumulator.sketch);
    }
    otherAccumulator.hashes.forEach(this::addHash);
  }

  @Override
  public void write(ByteWriter out) {
    out.writeBoolean(sketch != null);
    if (sketch != null) {
      out.writeBytes(sketch.getState());
    }
    out.writeLong(hashes.size());
    hashes.forEach(out::writeFixedLong);
  }

  @Override
  public void read(ByteReader in) {
    sketch = in.readBoolean() ? UltraLogLog.wrap(in.readBytes()) : null;
    for (int remaining = in.readInt(); remaining > 0; remaining--) {
      hashes.add(in.readFixedLong());
    }
  }

  private void addHash(long hash) {
    if (sketch != null) {
      sketch.add(hash);
    } else if (hashes.add(hash) && hashes.size() > MAX_HASHES) {
      getOrCreateSketch();
    }
  }

  private UltraLogLog getOrCreateSketch() {
    if (sketch == null) {
      sketch = UltraLogLog.create(PRECISION);
      hashes.forEach(sketch::add);
      hashes.clear();
    }
    return sketch;
  }
}

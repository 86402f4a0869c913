package dev.tandem.features.aggregate;

import com.datadoghq.sketch.ddsketch.DDSketch;
import com.datadoghq.sketch.ddsketch.encoding.ByteArrayInput;
import com.datadoghq.sketch.ddsketch.encoding.GrowingByteArrayOutput;
import com.datadoghq.sketch.ddsketch.mapping.BitwiseLinearlyInterpolatedMapping;
import com.datadoghq.sketch.ddsketch.mapping.IndexMapping;
import com.datadoghq.sketch.ddsketch.store.SparseStore;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * An approximate percentile. The DDSketch never collapses buckets, so event order cannot affect it.
 */
final class QuantileSketchAccumulator implements Accumulator {
  private static final IndexMapping BUCKETS = new BitwiseLinearlyInterpolatedMapping(0.01);

  record Factory(AggregateInput input) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new QuantileSketchAccumulator(input);
    }
  }

  private final AggregateInput input;
  private final DDSketch sketch = new DDSketch(BUCKETS, SparseStore::new);

  private QuantileSketchAccumulator(AggregateInput input) {
    this.input = input;
  }

  @Nullable Double getPercentile(BigDecimal fraction) {
    double count = sketch.getCount();
    // Query the midpoint of each rank, so that a rounding error cannot select an adjacent rank.
    return PercentileInterpolation.interpolate(
        fraction,
        (long) count,
        rank -> sketch.getValueAtQuantile(Math.min(1, ((double) rank + 0.5) / (count - 1))));
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector column = events.getColumn(input.index());
    double largest = BUCKETS.maxIndexableValue();
    for (int i = from; i < to; i++) {
      if (column.isPresent(i)) {
        sketch.accept(Math.clamp(((Number) column.getValue(i)).doubleValue(), -largest, largest));
      }
    }
  }

  @Override
  public void merge(Accumulator other) {
    sketch.mergeWith(((QuantileSketchAccumulator) other).sketch);
  }

  @Override
  public void write(ByteWriter out) {
    GrowingByteArrayOutput bytes = GrowingByteArrayOutput.withDefaultInitialCapacity();
    try {
      sketch.encode(bytes, true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.writeBytes(bytes.trimmedCopy());
  }

  @Override
  public void read(ByteReader in) {
    try {
      sketch.decodeAndMergeWith(ByteArrayInput.wrap(in.readBytes()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.tandem.features.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.aggregate.AccumulatorFactory;
import dev.tandem.features.aggregate.Aggregate;
import dev.tandem.features.aggregate.AggregateCall;
import dev.tandem.features.aggregate.AggregateFunctionRegistry;
import dev.tandem.features.aggregate.AggregateInput;
import dev.tandem.features.aggregate.Aggregates;
import dev.tandem.features.aggregate.ColumnVector;
import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.Window;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Defines {@code bit_xor} outside the aggregate package, with the public API only. */
class CustomAggregateTest {
  private static final List<Type> INPUT_TYPES = List.of(Type.Simple.LONG);

  private record BitXorFactory(AggregateInput input) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new BitXorAccumulator(input);
    }
  }

  private static final class BitXorAccumulator implements Accumulator {
    private final AggregateInput input;
    private long result;

    BitXorAccumulator(AggregateInput input) {
      this.input = input;
    }

    @Override
    public void add(EventBlock events, int from, int to) {
      ColumnVector column = events.getColumn(input.index());
      for (int i = from; i < to; i++) {
        if (column.isPresent(i)) {
          result ^= (Long) column.getValue(i);
        }
      }
    }

    @Override
    public void merge(Accumulator other) {
      result ^= ((BitXorAccumulator) other).result;
    }

    @Override
    public void write(ByteWriter out) {
      out.writeLong(result);
    }

    @Override
    public void read(ByteReader in) {
      result = in.readLong();
    }
  }

  @Test
  void evaluatesCustomAggregateOverStoredTimeline() {
    AggregationSchema schema = createSchema(new Window.Sliding(3_000));
    InMemoryPageStore pages = new InMemoryPageStore();
    assertThat(pages.allocatePage()).isEqualTo(PageCodec.ROOT);
    TimelineWriter writer = new TimelineWriter(schema, 0, pages, _ -> {});
    long expected = 0;
    for (long time = 0; time < 5_000; time++) {
      Long value = time % 7 == 0 ? null : time * 7_919;
      writer.add(
          new EventBlock.Event(time, ValueCodec.writeRow(INPUT_TYPES, new Object[] {value})));
      if (value != null && time >= 1_500 && time < 4_500) {
        expected ^= value;
      }
    }
    writer.finish();

    PageCodec.PageLoader loader = page -> PageCodec.read(schema, pages.readPage(page));
    Timeline timeline = new Timeline(schema, loader.load(PageCodec.ROOT), loader);

    assertThat(new WindowEvaluator(schema).evaluate(List.of(timeline), 4_500))
        .containsExactly(expected);
  }

  private static AggregationSchema createSchema(Window window) {
    AggregateFunctionRegistry registry =
        Aggregates.getBuiltInRegistry().toBuilder()
            .register(
                "bit_xor",
                input ->
                    new Aggregate(
                        new BitXorFactory(input),
                        Type.Simple.LONG,
                        accumulator -> ((BitXorAccumulator) accumulator).result))
            .build();
    AggregateCall call =
        new AggregateCall("bit_xor", new AggregateInput(0, Type.Simple.LONG), "", null);
    Aggregate aggregate = registry.bind(call);
    return new AggregationSchema(
        INPUT_TYPES,
        List.of(aggregate.accumulatorFactory()),
        List.of(new WindowedFeature("checksum", "bit_xor(x)", call, aggregate, window, 0)));
  }
}

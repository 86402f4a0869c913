package dev.tandem.features.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimelineTest {
  private static final int EVENT_COUNT = 400_000;

  private static AggregationSchema createSchema(String window) {
    return DefinitionCompiler.compile(
            """
            name: t
            sources: {s: {time: ts, columns: {x: long, ts: timestamp}}}
            views: {v: {source: s, key: [], features: {total: {agg: sum(x), window: %s}}}}
            """
                .formatted(window))
        .aggregations()
        .getFirst()
        .getSchema();
  }

  private static EventBlock.Event createEvent(long second) {
    return new EventBlock.Event(
        second * Micros.SECOND, ValueCodec.writeRow(List.of(Type.Simple.LONG), new Object[] {1L}));
  }

  private static final class StoredTimeline implements PageCodec.PageSink {
    final Map<Long, byte[]> pages = new HashMap<>();
    long lastPage;
    int readCount;

    @Override
    public long allocatePage() {
      return ++lastPage;
    }

    @Override
    public void writePage(long page, byte[] bytes) {
      pages.put(page, bytes);
    }

    Object evaluateTotal(AggregationSchema schema, long second) {
      PageCodec.PageLoader loader =
          page -> {
            readCount++;
            return PageCodec.read(schema, pages.get(page));
          };
      return new WindowEvaluator(schema)
          .evaluate(
              List.of(new Timeline(schema, loader.load(PageCodec.ROOT), loader)),
              second * Micros.SECOND)[0];
    }
  }

  private static StoredTimeline writeTimeline(AggregationSchema schema, long earliestSecond) {
    StoredTimeline stored = new StoredTimeline();
    TimelineWriter writer =
        new TimelineWriter(schema, earliestSecond * Micros.SECOND, stored, _ -> {});
    LongStream.range(0, EVENT_COUNT).forEach(second -> writer.add(createEvent(second)));
    writer.finish();
    return stored;
  }

  @Test
  void aLookupOfAHotKeyReadsFewPages() {
    AggregationSchema schema = createSchema("sliding 3d");
    StoredTimeline stored = writeTimeline(schema, 0);
    assertThat(stored.evaluateTotal(schema, 333_333)).isEqualTo(3 * 86_400L);
    assertThat(stored.pages).hasSizeGreaterThan(6_000);
    assertThat(stored.readCount).isLessThanOrEqualTo(9);
  }

  @Test
  void compactsEventsThatNoWindowSplits() {
    AggregationSchema schema = createSchema("sliding 3d step 1h");
    StoredTimeline stored = writeTimeline(schema, EVENT_COUNT);
    assertThat(stored.evaluateTotal(schema, EVENT_COUNT))
        .isEqualTo(EVENT_COUNT - (EVENT_COUNT - 3 * 86_400L) / 3_600 * 3_600);
    assertThat(stored.pages).hasSizeLessThan(10);
  }

  @ParameterizedTest
  @CsvSource({"lifetime, 400000", "sliding 1m, 60", "session 1s, 400000"})
  void pointInTimeEvaluatorRetainsFewEvents(String window, long expectedTotal) {
    PointInTimeEvaluator evaluator =
        new PointInTimeEvaluator(
            new WindowEvaluator(createSchema(window)), Micros.MIN, new InMemoryPageStore());
    List<Object> results = new ArrayList<>();
    long maxRetainedCount = 0;
    for (long second = 0; second < EVENT_COUNT; second++) {
      evaluator.add(createEvent(second), second * Micros.SECOND + 1);
      evaluator.query((second + 1) * Micros.SECOND, values -> results.add(values[0]));
      maxRetainedCount = Math.max(maxRetainedCount, evaluator.getUncompactedCount());
    }
    evaluator.finish();
    assertThat(results).hasSize(EVENT_COUNT).startsWith(1L).endsWith(expectedTotal);
    assertThat(maxRetainedCount).isLessThan(30_000);
  }
}

package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SpillFile;
import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.features.timeline.TimelineWriter;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.parity.internal.naive.NaiveModel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Large string values: the limit of 16 MiB in every execution path, and the size of pages. */
class ByteLimitsTest {
  private static final int VALUE_BYTES = 1 << 19;
  private static final long AT = 1_000 * Micros.SECOND;

  /** 32 values of 512 KiB are exactly at the limit. {@code g} alternates between 0 and 1. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          agg: collect_list(x)             | 32 | false
          agg: collect_list(x)             | 33 | true
          agg: "last_n(x, 32)"             | 70 | false
          agg: "last_n(x, 33)"             | 70 | true
          agg: "min_k(x, 100)"             | 33 | true
          agg: count_distinct(x)           | 32 | false
          agg: count_distinct(x)           | 33 | true
          agg: histogram(x)                | 33 | true
          agg: "top_k(x, 1)"               | 33 | true
          agg: max(x)                      | 70 | false
          agg: first(x)                    | 70 | false
          agg: count(*), by: x             | 32 | false
          agg: count(*), by: x             | 33 | true
          agg: collect_list(x), by: g      | 31 | false
          agg: collect_list(x), by: g      | 32 | true
          agg: "last_n(x, 16)", by: g      | 70 | false
          agg: "last_n(x, 17)", by: g      | 70 | true
          agg: max(x), by: i               | 32 | false
          agg: max(x), by: i               | 33 | true
          """)
  void everyPathGivesTheSameValueOrError(String feature, int eventCount, boolean exceedsLimit) {
    Plan plan = compilePlan(feature, "lifetime");
    List<DecodeResult.Parsed> events =
        parseEvents(
            plan, IntStream.range(0, eventCount).mapToObj(ByteLimitsTest::formatEvent).toList());

    assertAllPathsAgree(plan, events, exceedsLimit);
  }

  /** The large values exceed the limit in a partial state, and small ones then replace them. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          agg: last(x), by: i
          agg: min(x), by: i
          agg: "last_n(x, 100)"
          """)
  void replacedValuesDoNotCountTowardsTheLimit(String feature) {
    Plan plan = compilePlan(feature, "lifetime");
    List<String> records = new ArrayList<>();
    IntStream.range(0, 100).forEach(i -> records.add(formatEvent(i)));
    IntStream.range(0, 100)
        .forEach(i -> records.add("{\"ts\": %s, \"i\": %s, \"x\": \"!\"}".formatted(100 + i, i)));

    assertAllPathsAgree(plan, parseEvents(plan, records), false);
  }

  @ParameterizedTest
  @CsvSource({"last(x), 1", "first(x), 1", "collect_list(x), 33", "count_distinct(x), 33"})
  void aLookupReadsOnlyThePagesThatDecideItsValue(String aggregate, int valueCount) {
    Plan plan = compilePlan("agg: " + aggregate, "sliding 1h");
    AggregationSchema schema = plan.aggregations().getFirst().getSchema();
    List<DecodeResult.Parsed> events =
        parseEvents(plan, IntStream.range(0, 100).mapToObj(ByteLimitsTest::formatEvent).toList());
    TimelinePages store = writeBatchTimeline(schema, encodeEvents(plan, events), 0);

    new WindowEvaluator(schema).evaluate(List.of(store.openTimeline(schema)), AT);

    assertThat(store.getLargestPageBytes()).isLessThan(2 * VALUE_BYTES);
    assertThat(store.bytesRead).isLessThan((valueCount + 1L) * VALUE_BYTES);
  }

  @Test
  void eachLargeCompactedTileHasItsOwnPage() {
    Plan plan = compilePlan("agg: collect_list(x)", "sliding 1h step 1s");
    AggregationSchema schema = plan.aggregations().getFirst().getSchema();
    List<DecodeResult.Parsed> events =
        parseEvents(plan, IntStream.range(0, 20).mapToObj(ByteLimitsTest::formatEvent).toList());

    TimelinePages store = writeBatchTimeline(schema, encodeEvents(plan, events), AT);

    assertThat(store.getLargestPageBytes()).isLessThan(2 * VALUE_BYTES);
    assertAllPathsAgree(plan, events, false);
  }

  /**
   * Point-in-time evaluation needs 50 MiB of events or compacted tiles here, so it spills to disk.
   */
  @ParameterizedTest
  @CsvSource({"sliding 1h", "sliding 1h step 1s"})
  void spilledValuesAreReadBack(String window) {
    Plan plan = compilePlan("agg: \"min_k(x, 2)\"", window);
    List<DecodeResult.Parsed> events =
        parseEvents(plan, IntStream.range(0, 100).mapToObj(ByteLimitsTest::formatEvent).toList());

    assertAllPathsAgree(plan, events, false);
  }

  private static void assertAllPathsAgree(
      Plan plan, List<DecodeResult.Parsed> events, boolean exceedsLimit) {
    Aggregation aggregation = plan.aggregations().getFirst();
    AggregationSchema schema = aggregation.getSchema();
    WindowEvaluator windowEvaluator = new WindowEvaluator(schema);
    List<EventBlock.Event> singles = encodeEvents(plan, events);
    List<Object> values = new ArrayList<>();

    PointInTimeEvaluator evaluator = new PointInTimeEvaluator(windowEvaluator, AT, new SpillFile());
    singles.forEach(event -> evaluator.add(event, event.time() + 1));
    evaluator.query(AT, row -> values.add(row[0]));
    evaluator.compactToTiles().forEach(_ -> {});
    evaluator.query(AT, row -> values.add(row[0]));
    evaluator.finish();
    evaluator.close();

    values.add(
        windowEvaluator
            .evaluate(List.of(writeBatchTimeline(schema, singles, AT).openTimeline(schema)), AT)[
            0]);

    int half = singles.size() / 2;
    List<EventBlock.Event> shuffled = new ArrayList<>(singles.subList(half, singles.size()));
    Collections.shuffle(shuffled, new Random(1));
    TimelinePages speed = new TimelinePages();
    for (EventBlock.Event event : shuffled) {
      speed
          .openTimeline(schema)
          .withEvents(EventBlock.of(schema.inputs(), new ArrayList<>(List.of(event))), _ -> {})
          .store(speed);
    }
    Timeline batch = writeBatchTimeline(schema, singles.subList(0, half), AT).openTimeline(schema);
    values.add(windowEvaluator.evaluate(List.of(batch, speed.openTimeline(schema)), AT)[0]);

    Object expected = NaiveModel.computeValues(aggregation, events, AT, List.of(0))[0];
    assertThat(expected instanceof EvaluationError)
        .as("the naive model fails")
        .isEqualTo(exceedsLimit);
    if (exceedsLimit) {
      assertThat(values.getFirst() instanceof EvaluationError(String reason) ? reason : "a value")
          .contains("16 MiB");
    }
    // Compared as booleans, so that a failure does not print megabytes.
    assertThat(values.stream().map((exceedsLimit ? values.getFirst() : expected)::equals))
        .containsExactly(true, true, true, true);
  }

  private static TimelinePages writeBatchTimeline(
      AggregationSchema schema, List<EventBlock.Event> events, long earliest) {
    TimelinePages store = new TimelinePages();
    TimelineWriter writer = new TimelineWriter(schema, earliest, store, _ -> {});
    events.forEach(writer::add);
    writer.finish();
    return store;
  }

  private static Plan compilePlan(String feature, String window) {
    return DefinitionCompiler.compile(
        """
        name: t
        sources:
          s: {time: ts, columns: {i: long, g: long, x: string, ts: timestamp(s)}}
        views:
          v: {source: s, key: [], features: {f: {%s, window: %s}}}
        """
            .formatted(feature, window));
  }

  /** {@code x} is distinct for each index, and ends with a character of two bytes. */
  private static String formatEvent(int index) {
    return "{\"ts\": %s, \"i\": %s, \"g\": %s, \"x\": \"%s\"}"
        .formatted(index, index, index % 2, (100 + index) + "x".repeat(VALUE_BYTES - 5) + "é");
  }

  private static List<DecodeResult.Parsed> parseEvents(Plan plan, List<String> records) {
    List<DecodeResult.Parsed> events =
        NaiveModel.selectCountedEvents(
            plan.getSource("s"), records.stream().map(json -> json.getBytes(UTF_8)).toList());
    assertThat(events.size()).isEqualTo(records.size());
    return events;
  }

  private static List<EventBlock.Event> encodeEvents(Plan plan, List<DecodeResult.Parsed> events) {
    Aggregation aggregation = plan.aggregations().getFirst();
    return events.stream()
        .map(event -> new EventBlock.Event(event.time(), aggregation.encodeInputs(event.row())))
        .toList();
  }
}

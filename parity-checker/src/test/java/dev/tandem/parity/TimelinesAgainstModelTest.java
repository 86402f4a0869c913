package dev.tandem.parity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SpillFile;
import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.features.timeline.Tile;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.features.timeline.TimelineWriter;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.parity.internal.naive.NaiveModel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compares timelines with the naive model without Spark or Kafka, which is fast enough for many
 * definitions and cutoffs.
 */
class TimelinesAgainstModelTest {
  private record Event(EventBlock.Event single, long arrival) {}

  static IntStream seeds() {
    return IntStream.range(0, 120);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyCutoffAndOrderMatchesTheModel(int seed) {
    Random random = new Random(seed);
    RandomScenario scenario =
        RandomScenario.generate(seed, seed % 40 == 0 ? 40_000 : seed % 4 == 0 ? 3_000 : 200);
    NaiveModel model = new NaiveModel(scenario.plan(), scenario.getRecordsBySource());
    List<DecodeResult.Parsed> counted =
        NaiveModel.selectCountedEvents(scenario.plan().getSource("events"), scenario.records());
    for (Aggregation aggregation : scenario.plan().aggregations()) {
      FeatureQuery query =
          new FeatureQuery(
              scenario.plan(),
              aggregation.getSchema().features().stream().map(WindowedFeature::name).toList());
      Object[] row =
          Arrays.copyOf(new Object[] {null, "hot", 1L}, query.getRequestColumns().size());
      byte[] key = query.encodeKey(query.getReads().getFirst(), row);
      List<Event> events =
          counted.stream()
              .filter(event -> Arrays.equals(key, aggregation.encodeKey(event.row())))
              .map(event ->
                  new Event(
                      new EventBlock.Event(event.time(), aggregation.encodeInputs(event.row())),
                      Objects.requireNonNullElse(event.arrival(), event.time())))
              .toList();
      List<Long> times =
          LongStream.generate(() -> RandomScenario.generateTime(random) + Micros.DAY)
              .limit(counted.size() > 10_000 ? 6 : 16)
              .sorted()
              .boxed()
              .toList();
      BiFunction<Long, Boolean, String> expected =
          (at, includesLateEvents) -> {
            row[0] = Micros.toInstant(at);
            return Json.toText(Arrays.asList(model.computeValues(query, row, includesLateEvents)));
          };
      List<String> trainingValues = evaluatePointInTime(aggregation, events, times);
      assertThat(trainingValues)
          .as(scenario.plan().text())
          .isEqualTo(times.stream().map(at -> expected.apply(at, false)).toList());
      if (aggregation.getRefreshPolicy() == null) {
        List<Long> asOfs = times.subList(0, 3);
        List<Timeline> layers = buildTimelines(aggregation.getSchema(), events, asOfs, random);
        for (long at : times.subList(2, times.size())) {
          assertThat(
                  Json.toText(
                      Arrays.asList(
                          new WindowEvaluator(aggregation.getSchema()).evaluate(layers, at))))
              .as("at %s in %s", Micros.format(at), scenario.plan().text())
              .isEqualTo(expected.apply(at, true));
        }
      }
    }
  }

  private static List<String> evaluatePointInTime(
      Aggregation aggregation, List<Event> events, List<Long> times) {
    Function<Event, Long> visible =
        event -> PointInTimeEvaluator.getVisibleTime(event.single().time(), event.arrival());
    Deque<Event> pendingEvents =
        events.stream()
            .sorted(Comparator.comparing(visible))
            .collect(Collectors.toCollection(ArrayDeque::new));
    PointInTimeEvaluator evaluator =
        new PointInTimeEvaluator(
            new WindowEvaluator(aggregation.getSchema()), Micros.MIN, new SpillFile());
    List<String> results = new ArrayList<>();
    for (long time : times) {
      long at =
          aggregation.getRefreshPolicy() == null
              ? time
              : aggregation.getRefreshPolicy().getSnapshotTime(time);
      while (!pendingEvents.isEmpty() && visible.apply(pendingEvents.getFirst()) <= at) {
        evaluator.add(
            pendingEvents.getFirst().single(), visible.apply(pendingEvents.removeFirst()));
      }
      evaluator.query(at, values -> results.add(Json.toText(Arrays.asList(values))));
    }
    evaluator.finish();
    return results;
  }

  /**
   * Returns the timeline of a batch view that several incremental runs built, and that of a
   * real-time view of the remaining events.
   */
  private static List<Timeline> buildTimelines(
      AggregationSchema schema, List<Event> events, List<Long> earliest, Random random) {
    List<EventBlock.Event> uncompacted = new ArrayList<>();
    List<Tile> tiles = new ArrayList<>();
    TimelinePages batch = new TimelinePages();
    int cutoffIndex = 0;
    for (long from : earliest) {
      int next = cutoffIndex + random.nextInt((events.size() - cutoffIndex) / 2 + 1);
      events.subList(cutoffIndex, next).forEach(event -> uncompacted.add(event.single()));
      cutoffIndex = next;
      uncompacted.sort(Comparator.comparingLong(EventBlock.Event::time));
      Deque<Tile> checkpointTiles = new ArrayDeque<>(tiles);
      tiles.clear();
      batch = new TimelinePages();
      TimelineWriter writer =
          new TimelineWriter(
              schema,
              from,
              batch,
              tile ->
                  tiles.add(
                      Tile.read(
                          schema,
                          new ByteReader(tile.write(schema, new ByteWriter()).takeBytes()))));
      for (EventBlock.Event event : uncompacted) {
        while (!checkpointTiles.isEmpty()
            && checkpointTiles.getFirst().getFirstTime() <= event.time()) {
          writer.add(checkpointTiles.removeFirst());
        }
        writer.add(event);
      }
      checkpointTiles.forEach(writer::add);
      writer.finish();
      uncompacted.removeIf(event -> event.time() < schema.getCompactionBoundary(from));
    }
    TimelinePages speed = new TimelinePages();
    while (cutoffIndex < events.size()) {
      int next = Math.min(events.size(), cutoffIndex + 1 + random.nextInt(1 + events.size() / 20));
      List<Long> replaced = new ArrayList<>();
      speed
          .openTimeline(schema)
          .withEvents(
              EventBlock.of(
                  schema.inputs(),
                  events.subList(cutoffIndex, next).stream()
                      .map(Event::single)
                      .collect(Collectors.toCollection(ArrayList::new))),
              replaced::add)
          .store(speed);
      replaced.forEach(speed.pages::remove);
      cutoffIndex = next;
    }
    return List.of(batch.openTimeline(schema), speed.openTimeline(schema));
  }
}

package dev.tandem.parity.internal.naive;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The reference implementation against which the paths are compared. It keeps a list of all events
 * for each key, and scans it for each value. It shares only decoding, expressions and sketches with
 * the layers.
 */
public final class NaiveModel {
  /** An event with one aggregation's inputs. */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  record Event(long time, long arrival, @Nullable Object[] inputs) {}

  private final Map<ByteArrayKey, List<Event>> eventsByKey = new HashMap<>();

  /**
   * Creates a model of {@code records}, the JSON payloads by source name. They are treated as
   * history: an event without an arrival column arrives at its event time.
   */
  public NaiveModel(Plan plan, Map<String, List<byte[]>> records) {
    records.forEach((name, payloads) -> {
      Source source = plan.getSource(name);
      for (DecodeResult.Parsed event : selectCountedEvents(source, payloads)) {
        for (Aggregation aggregation : plan.getAggregations(source)) {
          byte[] key = aggregation.encodeKey(event.row());
          if (key != null) {
            eventsByKey
                .computeIfAbsent(new ByteArrayKey(key), _ -> new ArrayList<>())
                .add(toEvent(aggregation, event));
          }
        }
      }
    });
    eventsByKey.values().forEach(events -> events.sort(Comparator.comparingLong(Event::time)));
  }

  /**
   * Returns the events that are counted: those that pass the checks, and for each id the one with
   * the earliest arrival, then the lowest digest.
   */
  public static List<DecodeResult.Parsed> selectCountedEvents(
      Source source, List<byte[]> payloads) {
    RecordDecoder decoder = new RecordDecoder(source);
    Comparator<DecodeResult.Parsed> precedence =
        Comparator.comparingLong(NaiveModel::getArrivalTime)
            .thenComparingLong(decoder::hashContent);
    Map<Object, DecodeResult.Parsed> byId = new LinkedHashMap<>();
    for (byte[] payload : payloads) {
      if (decoder.decode(payload) instanceof DecodeResult.Parsed event
          && event.rejection() == null) {
        byte[] id = decoder.encodeId(event);
        byId.merge(
            id == null ? new Object() : new ByteArrayKey(id),
            event,
            (a, b) -> precedence.compare(a, b) <= 0 ? a : b);
      }
    }
    return List.copyOf(byId.values());
  }

  /**
   * Returns the feature values of {@code row}.
   *
   * @param includesLateEvents whether features without a refresh policy include events that arrived
   *     after the row's time
   */
  public @Nullable Object[] computeValues(
      FeatureQuery query, @Nullable Object[] row, boolean includesLateEvents) {
    long at = Micros.of((Instant) requireNonNull(row[0]));
    List<@Nullable Object[]> readValues = new ArrayList<>();
    for (FeatureQuery.AggregationRead read : query.getReads()) {
      byte[] key = query.encodeKey(read, row);
      RefreshPolicy refresh = read.aggregation().getRefreshPolicy();
      long evaluationTime = getEvaluationTime(read.aggregation(), at);
      List<Event> all =
          key == null ? List.of() : eventsByKey.getOrDefault(new ByteArrayKey(key), List.of());
      List<Event> visibleEvents =
          all.stream()
              .filter(event ->
                  event.arrival() <= evaluationTime || (includesLateEvents && refresh == null))
              .toList();
      readValues.add(
          computeValues(
              read.aggregation().getSchema(),
              visibleEvents,
              evaluationTime,
              read.evaluator().getFeatureIndexes()));
    }
    return query.evaluateOutputs(row, readValues);
  }

  /**
   * Evaluates the features with {@code featureIndexes} over exactly {@code events}, which have one
   * key. The other elements of the result are null.
   */
  public static @Nullable Object[] computeValues(
      Aggregation aggregation,
      List<DecodeResult.Parsed> events,
      long evaluationTime,
      List<Integer> featureIndexes) {
    return computeValues(
        aggregation.getSchema(),
        events.stream()
            .map(event -> toEvent(aggregation, event))
            .sorted(Comparator.comparingLong(Event::time))
            .toList(),
        evaluationTime,
        featureIndexes);
  }

  /**
   * Returns the evaluation time of the value that is served at {@code at}: its last due refresh, if
   * any.
   */
  public static long getEvaluationTime(Aggregation aggregation, long at) {
    RefreshPolicy refresh = aggregation.getRefreshPolicy();
    return refresh == null ? at : NaiveWindows.floor(at - refresh.delay(), refresh.step(), 0);
  }

  private static @Nullable Object[] computeValues(
      AggregationSchema schema,
      List<Event> events,
      long evaluationTime,
      List<Integer> featureIndexes) {
    @Nullable Object[] values = new @Nullable Object[schema.features().size()];
    for (int index : featureIndexes) {
      WindowedFeature feature = schema.features().get(index);
      values[index] =
          NaiveAggregates.evaluate(
              schema,
              feature.call(),
              NaiveWindows.selectEvents(feature.window(), events, evaluationTime));
    }
    return values;
  }

  private static Event toEvent(Aggregation aggregation, DecodeResult.Parsed event) {
    return new Event(
        event.time(),
        getArrivalTime(event),
        ValueCodec.readRow(
            aggregation.getSchema().inputs(), aggregation.encodeInputs(event.row())));
  }

  private static long getArrivalTime(DecodeResult.Parsed event) {
    return Objects.requireNonNullElse(event.arrival(), event.time());
  }
}

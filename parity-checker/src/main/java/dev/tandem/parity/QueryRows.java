package dev.tandem.parity;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.Window;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.parity.internal.naive.NaiveModel;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The query rows of a test case, and as-of times early enough that batch views can answer most of
 * them. Row times are where values change: at or just after an event, and where it leaves a window.
 */
record QueryRows(List<@Nullable Object[]> rows, List<Long> asOfTimes) {

  private static final int EVENTS_PER_SOURCE = 100;

  static QueryRows selectRows(
      Plan plan, FeatureQuery query, RecordSample sample, int batchCount, long seed) {
    Random random = new Random(seed);
    Map<Source, List<DecodeResult.Parsed>> selectedEvents = new LinkedHashMap<>();
    sample
        .records()
        .forEach((name, payloads) -> {
          List<DecodeResult.Parsed> events =
              new ArrayList<>(NaiveModel.selectCountedEvents(plan.getSource(name), payloads));
          Collections.shuffle(events, random);
          selectedEvents.put(
              plan.getSource(name), events.subList(0, Math.min(events.size(), EVENTS_PER_SOURCE)));
        });
    List<Long> times =
        selectedEvents.values().stream()
            .flatMap(List::stream)
            .map(DecodeResult.Parsed::time)
            .sorted()
            .toList();
    if (times.isEmpty()) {
      throw new TandemException(
          ErrorCode.INVALID_DATA,
          "None of the records is valid, so there are no events to compare on. 'tandem import'"
              + " shows why.");
    }
    List<Long> asOfTimes =
        IntStream.rangeClosed(1, batchCount)
            .mapToObj(batch -> times.get(times.size() * 2 * batch / (5 * batchCount)))
            .toList();
    List<@Nullable Object[]> rows = new ArrayList<>();
    selectedEvents.forEach((source, events) -> {
      List<WindowedFeature> features =
          plan.getAggregations(source).stream()
              .flatMap(aggregation -> aggregation.getSchema().features().stream())
              .toList();
      for (DecodeResult.Parsed event :
          features.isEmpty() ? List.<DecodeResult.Parsed>of() : events) {
        long exitTime =
            findExitTime(features.get(random.nextInt(features.size())).window(), event.time());
        for (long at :
            List.of(
                event.time() + random.nextInt(2),
                exitTime - 1,
                exitTime,
                asOfTimes.getLast() + random.nextLong(-Micros.HOUR, Micros.HOUR))) {
          rows.add(createRow(query, source, event, Math.clamp(at, Micros.MIN, Micros.MAX)));
        }
      }
    });
    return new QueryRows(rows, asOfTimes);
  }

  /**
   * Returns the first time at which {@code window} no longer includes an event at {@code time}. For
   * a window without a moving start, it returns a time one session gap or one day later.
   */
  static long findExitTime(Window window, long time) {
    if (window.getStart(Micros.MAX) <= time) {
      return time + window.getSessionGap().orElse(Micros.DAY) + 1;
    }
    long low = time;
    long high = Micros.MAX;
    while (low < high) {
      long middle = low + (high - low) / 2;
      if (window.getStart(middle) > time) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private static @Nullable Object[] createRow(
      FeatureQuery query, Source source, DecodeResult.Parsed event, long at) {
    @Nullable Object[] row = new @Nullable Object[query.getRequestColumns().size()];
    for (int slot = 1; slot < row.length; slot++) {
      Field field = query.getRequestColumns().get(slot).field();
      if (!query.getRequestColumns().get(slot).isKey()) {
        row[slot] =
            field.type() == Type.Simple.TIMESTAMP
                ? Micros.toInstant(event.time())
                : field.parse(field.type() instanceof Type.Decimal ? "0" : "1", ZoneOffset.UTC);
      }
    }
    for (FeatureQuery.AggregationRead read : query.getReads()) {
      FeatureView view = read.aggregation().getView();
      for (int part = 0; view.source().equals(source) && part < view.key().size(); part++) {
        row[read.key().get(part)] = event.row()[view.key().get(part)];
      }
    }
    row[0] = Micros.toInstant(at);
    return row;
  }
}

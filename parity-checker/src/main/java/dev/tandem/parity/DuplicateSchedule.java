package dev.tandem.parity;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.parity.ParityTestCase.TestRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides in which part of a test case a duplicate is sent.
 *
 * <p>The speed layer keeps an id during the part in which it first arrives and the next part. The
 * retention boundary then passes it, and only the batch view's ids reject a duplicate, for the
 * source's {@code id_horizon}. A later duplicate counts twice until the next batch run, by design,
 * so a test case must not contain one.
 */
final class DuplicateSchedule {
  /** An {@code id_horizon} below this could expire during a parity run. */
  private static final long MIN_SAFE_HORIZON = Micros.HOUR;

  /** One in this many eligible records is sent again after the last batch run. */
  private static final int RESEND_INTERVAL = 4;

  /** An event id, as one source reads it. */
  private record EventId(String source, ByteArrayKey id) {}

  private final Plan plan;
  private final Map<String, RecordDecoder> decoders = new HashMap<>();

  DuplicateSchedule(Plan plan) {
    this.plan = plan;
    plan.sources().forEach(source -> decoders.put(source.name(), new RecordDecoder(source)));
  }

  /**
   * Returns {@code records}, with each duplicate that could arrive after its {@code id_horizon}
   * moved to the last part in which the speed layer still has its id.
   */
  List<TestRecord> moveLateDuplicates(List<TestRecord> records) {
    if (plan.sources().stream().noneMatch(DuplicateSchedule::hasShortHorizon)) {
      return records;
    }
    Map<EventId, Integer> firstParts = findFirstParts(records);
    List<TestRecord> moved =
        records.stream()
            .map(item -> {
              int lastPart = findLastSafePart(item, firstParts);
              return item.part() <= lastPart
                  ? item
                  : new TestRecord(item.source(), lastPart, item.payload());
            })
            .toList();
    // On a shared topic, a moved record can be the first with its id for another source.
    return moved.equals(records) ? records : moveLateDuplicates(moved);
  }

  /**
   * Returns duplicates of some {@code records}, in part {@code part}, that must change no value.
   * The choice depends on a record's content alone, so it is stable while a test case is minimized.
   */
  List<TestRecord> createDuplicates(List<TestRecord> records, int part) {
    Map<EventId, Integer> firstParts = findFirstParts(records);
    return records.stream()
        .filter(item -> Arrays.hashCode(item.payload()) % RESEND_INTERVAL == 0)
        .filter(
            item -> readIds(item).size() == SharedTopics.findReaders(plan, item.source()).size())
        .filter(item -> part <= findLastSafePart(item, firstParts))
        .map(item -> new TestRecord(item.source(), part, item.payload()))
        .toList();
  }

  private Map<EventId, Integer> findFirstParts(List<TestRecord> records) {
    Map<EventId, Integer> firstParts = new HashMap<>();
    records.forEach(
        item -> readIds(item).forEach(id -> firstParts.merge(id, item.part(), Math::min)));
    return firstParts;
  }

  private int findLastSafePart(TestRecord item, Map<EventId, Integer> firstParts) {
    return readIds(item).stream()
        .filter(id -> hasShortHorizon(plan.getSource(id.source())))
        .mapToInt(id -> firstParts.getOrDefault(id, item.part()) + 1)
        .min()
        .orElse(Integer.MAX_VALUE);
  }

  /** Returns the id of {@code item} for each source of its topic that accepts it and finds one. */
  private List<EventId> readIds(TestRecord item) {
    List<EventId> ids = new ArrayList<>();
    for (String source : SharedTopics.findReaders(plan, item.source())) {
      RecordDecoder decoder = requireNonNull(decoders.get(source));
      if (decoder.decode(item.payload()) instanceof DecodeResult.Parsed event
          && event.rejection() == null) {
        byte[] id = decoder.encodeId(event);
        if (id != null) {
          ids.add(new EventId(source, new ByteArrayKey(id)));
        }
      }
    }
    return ids;
  }

  private static boolean hasShortHorizon(Source source) {
    return source.idHorizon() < MIN_SAFE_HORIZON;
  }
}

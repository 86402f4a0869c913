package dev.tandem.parity;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Adapts samples to sources that share a topic. Each such source reads every record of the topic,
 * whichever source the record was sampled from.
 */
final class SharedTopics {
  private SharedTopics() {}

  /** Returns the names of the sources that read the topic of {@code source}, in plan order. */
  static List<String> findReaders(Plan plan, String source) {
    String topic = plan.getSource(source).topic();
    return plan.sources().stream()
        .filter(other -> other.topic().equals(topic))
        .map(Source::name)
        .toList();
  }

  /**
   * Returns a sample in which the sources of one topic have the same records: the multiset union of
   * their records in {@code sample}, less those that {@link RecordSample#of} excludes for any of
   * them.
   */
  static RecordSample mergeSamples(Plan plan, RecordSample sample) {
    Map<String, List<byte[]>> records = new LinkedHashMap<>(sample.records());
    long excludedCount = sample.excludedCount();
    for (Source source : plan.sources()) {
      List<String> readers = findReaders(plan, source.name());
      if (readers.size() > 1 && readers.getFirst().equals(source.name())) {
        List<byte[]> payloads = computeUnion(sample, readers);
        for (String reader : readers) {
          RecordSample filtered = RecordSample.of(plan, Map.of(reader, payloads));
          payloads = filtered.records().getOrDefault(reader, List.of());
          excludedCount += filtered.excludedCount();
        }
        for (String reader : readers) {
          records.put(reader, payloads);
        }
      }
    }
    return new RecordSample(records, excludedCount);
  }

  /** Returns {@code records} with each source's payloads under every source of its topic. */
  static Map<String, List<byte[]>> expandToReaders(Plan plan, Map<String, List<byte[]>> records) {
    Map<String, List<byte[]>> expanded = new LinkedHashMap<>();
    records.forEach((source, payloads) ->
        findReaders(plan, source)
            .forEach(reader ->
                expanded.computeIfAbsent(reader, _ -> new ArrayList<>()).addAll(payloads)));
    return expanded;
  }

  private static List<byte[]> computeUnion(RecordSample sample, List<String> sources) {
    List<byte[]> union = new ArrayList<>();
    Map<ByteArrayKey, Integer> unionCounts = new HashMap<>();
    for (String source : sources) {
      Map<ByteArrayKey, Integer> counts = new HashMap<>();
      for (byte[] payload : sample.records().getOrDefault(source, List.of())) {
        ByteArrayKey key = new ByteArrayKey(payload);
        int count = counts.merge(key, 1, Integer::sum);
        if (count > unionCounts.getOrDefault(key, 0)) {
          unionCounts.put(key, count);
          union.add(payload);
        }
      }
    }
    return union;
  }
}

package dev.tandem.parity;

import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The input of one parity run. The records are divided into consecutive parts, and a batch run
 * follows each part.
 *
 * @param asOfTimes the as-of time of the batch run after each part
 * @param rows the query rows, which have the request columns of {@link #createQuery}
 * @param paths the paths to run
 */
record ParityTestCase(
    List<TestRecord> records,
    List<Long> asOfTimes,
    List<@Nullable Object[]> rows,
    Set<ExecutionPath> paths) {
  /** A record of a source, and the index of the part in which it is sent. */
  @SuppressWarnings("ArrayRecordComponent") // Payloads are compared by identity on purpose.
  record TestRecord(String source, int part, byte[] payload) {}

  static ParityTestCase of(Plan plan, RecordSample sample, int cutoffCount, long seed) {
    List<TestRecord> records = new ArrayList<>();
    // A record is sent to its topic once, under the first source that reads the topic.
    Map<String, List<byte[]>> byTopic = new LinkedHashMap<>(sample.records());
    byTopic
        .keySet()
        .removeIf(source -> !SharedTopics.findReaders(plan, source).getFirst().equals(source));
    byTopic.forEach((source, payloads) ->
        IntStream.range(0, payloads.size())
            .forEach(i ->
                records.add(
                    new TestRecord(
                        source,
                        (int) ((long) i * (cutoffCount + 1) / payloads.size()),
                        payloads.get(i)))));
    QueryRows queryRows =
        QueryRows.selectRows(plan, createQuery(plan), sample, cutoffCount + 1, seed);
    Set<ExecutionPath> paths = EnumSet.allOf(ExecutionPath.class);
    if (plan.sources().stream().allMatch(source -> source.arrival() == null)) {
      paths.remove(ExecutionPath.TRAINING_BY_ARRIVAL);
    }
    return new ParityTestCase(
        new DuplicateSchedule(plan).moveLateDuplicates(records),
        queryRows.asOfTimes(),
        queryRows.rows(),
        paths);
  }

  /** Returns the query for every feature of {@code plan}. */
  static FeatureQuery createQuery(Plan plan) {
    return new FeatureQuery(plan, List.copyOf(plan.features().keySet()));
  }

  int getLastPart() {
    return asOfTimes.size() - 1;
  }

  /**
   * Returns the payloads of the parts {@code firstPart} to {@code lastPart}, inclusive, by source
   * name.
   */
  Map<String, List<byte[]>> getPayloads(int firstPart, int lastPart) {
    return groupBySource(
        records.stream().filter(item -> item.part() >= firstPart && item.part() <= lastPart));
  }

  /** Returns the payloads of {@code items} by source name, in their order. */
  static Map<String, List<byte[]>> groupBySource(Stream<TestRecord> items) {
    return items.collect(
        Collectors.groupingBy(
            TestRecord::source,
            LinkedHashMap::new,
            Collectors.mapping(TestRecord::payload, Collectors.toList())));
  }

  ParityTestCase withRecords(List<TestRecord> subset) {
    return new ParityTestCase(subset, asOfTimes, rows, paths);
  }
}

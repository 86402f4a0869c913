package dev.tandem.parity;

import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.parity.internal.naive.NaiveModel;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Searches for the fewest records that still show a divergence, by running the diverging path on
 * subsets of them.
 */
final class TestCaseMinimizer {
  /**
   * The smallest test case found. It is {@code minimal} if removing any record hides the
   * divergence.
   */
  record MinimizedTestCase(
      ParityTestCase testCase, ParityReport.Divergence divergence, boolean minimal) {}

  private final Plan plan;
  private final FeatureQuery query;
  private final Function<ParityTestCase, PathComparison> runner;
  private final long deadline;
  private final PathComparison.Cell cell;
  private ParityTestCase testCase;
  private ParityReport.Divergence divergence;
  private boolean isTimedOut;

  TestCaseMinimizer(
      Plan plan,
      Function<ParityTestCase, PathComparison> runner,
      ParityTestCase original,
      PathComparison comparison,
      PathComparison.Cell divergingCell,
      Duration timeout) {
    this.plan = plan;
    this.query = ParityTestCase.createQuery(plan);
    this.runner = runner;
    this.deadline = System.nanoTime() + timeout.toNanos();
    this.cell =
        new PathComparison.Cell(
            divergingCell.part(), 0, divergingCell.output(), divergingCell.includesLateEvents());
    this.divergence = comparison.describeDivergence(divergingCell);
    this.testCase =
        new ParityTestCase(
            original.records().stream()
                .filter(item -> item.part() <= divergingCell.part())
                .toList(),
            original.asOfTimes().subList(0, divergingCell.part() + 1),
            List.<@Nullable Object[]>of(original.rows().get(divergingCell.row())),
            Set.of(comparison.findDivergingPaths(divergingCell).getFirst()));
  }

  MinimizedTestCase minimize() {
    if (!trySubset(findSuspectRecords())) {
      trySubset(testCase.records().stream().filter(this::hasDivergingKey).toList());
    }
    // Delta debugging: try each chunk, then each complement, then smaller chunks.
    for (int chunkCount = 2; testCase.records().size() > 1 && !isTimedOut; ) {
      List<ParityTestCase.TestRecord> all = testCase.records();
      int count = Math.min(chunkCount, all.size());
      List<List<ParityTestCase.TestRecord>> chunks =
          IntStream.range(0, count)
              .mapToObj(i -> all.subList(i * all.size() / count, (i + 1) * all.size() / count))
              .toList();
      if (chunks.stream().anyMatch(this::trySubset)) {
        chunkCount = 2;
      } else if (count > 2
          && chunks.stream()
              .anyMatch(chunk ->
                  trySubset(all.stream().filter(item -> !chunk.contains(item)).toList()))) {
        chunkCount = count - 1;
      } else if (count == all.size()) {
        break;
      } else {
        chunkCount = 2 * count;
      }
    }
    return new MinimizedTestCase(testCase, divergence, !isTimedOut);
  }

  /**
   * A heuristic that saves most runs. Returns the records of an event that, when dropped or counted
   * twice, makes the naive model return the path's wrong value; empty if there is none.
   */
  private List<ParityTestCase.TestRecord> findSuspectRecords() {
    FeatureQuery.Origin origin = query.findOrigin(query.getOutputs().get(cell.output()));
    List<ParityTestCase.TestRecord> keyRecords =
        testCase.records().stream().filter(this::hasDivergingKey).toList();
    if (origin == null || keyRecords.size() > 2_000) {
      return List.of();
    }
    FeatureQuery.AggregationRead read = query.getReads().get(origin.readIndex());
    Source source = read.aggregation().getView().source();
    List<DecodeResult.Parsed> events =
        NaiveModel.selectCountedEvents(
            source, keyRecords.stream().map(ParityTestCase.TestRecord::payload).toList());
    long at = NaiveModel.getEvaluationTime(read.aggregation(), Micros.of(divergence.at()));
    String wrongValue = divergence.values().get(testCase.paths().iterator().next().toString());
    RecordDecoder decoder = new RecordDecoder(source);
    List<ParityTestCase.TestRecord> best = List.of();
    for (DecodeResult.Parsed event :
        events.stream()
            .sorted(Comparator.comparingLong(next -> Math.abs(at - next.time())))
            .limit(200)
            .toList()) {
      Stream<List<DecodeResult.Parsed>> changed =
          Stream.of(
              events.stream().filter(other -> !other.equals(event)).toList(),
              Stream.concat(events.stream(), Stream.of(event)).toList());
      if (changed.anyMatch(
          next ->
              PathComparison.formatValue(
                      NaiveModel.computeValues(
                          read.aggregation(), next, at, List.of(origin.featureIndex()))[
                          origin.featureIndex()])
                  .equals(wrongValue))) {
        List<ParityTestCase.TestRecord> copies =
            keyRecords.stream()
                .filter(item ->
                    decoder.decode(item.payload()) instanceof DecodeResult.Parsed other
                        && Arrays.equals(other.row(), event.row()))
                .toList();
        best = copies.size() > best.size() ? copies : best;
      }
    }
    return best;
  }

  /** Returns whether {@code item} has a key that the diverging feature reads. */
  private boolean hasDivergingKey(ParityTestCase.TestRecord item) {
    String topic = plan.getSource(item.source()).topic();
    return query.getDependencies(query.getOutputs().get(cell.output())).stream()
        .map(query.getReads()::get)
        .anyMatch(read -> {
          Source source = read.aggregation().getView().source();
          return source.topic().equals(topic)
              && new RecordDecoder(source).decode(item.payload())
                  instanceof DecodeResult.Parsed event
              && Arrays.equals(
                  read.aggregation().encodeKey(event.row()),
                  query.encodeKey(read, testCase.rows().getFirst()));
        });
  }

  /**
   * Runs the path on {@code records}, and makes them the current test case if it still diverges.
   */
  private boolean trySubset(List<ParityTestCase.TestRecord> records) {
    isTimedOut |= System.nanoTime() - deadline > 0;
    if (isTimedOut || records.isEmpty()) {
      return false;
    }
    PathComparison comparison = runner.apply(testCase.withRecords(records));
    if (!comparison.findDifferingCells().contains(cell)) {
      return false;
    }
    testCase = testCase.withRecords(records);
    divergence = comparison.describeDivergence(cell);
    return true;
  }
}

package dev.tandem.benchmarks.workload;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingDouble;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** An aggregate's YAML syntax and its naive reference implementation. */
public record AggregateSpec(String name, String setting, Evaluator evaluator) {
  public static final AggregateSpec COUNT = of("count(amount)", List::size);
  public static final AggregateSpec SUM = of("sum(amount)", events -> streamAmounts(events).sum());
  public static final AggregateSpec AVG =
      withMinCount(1, "avg(amount)", AggregateSpec::computeMean);
  public static final AggregateSpec MAX =
      withMinCount(1, "max(amount)", events -> streamAmounts(events).max().orElseThrow());
  public static final List<AggregateSpec> STANDARD = List.of(COUNT, SUM, AVG, MAX);

  public static final List<AggregateSpec> ALL_KINDS =
      List.of(
          COUNT,
          SUM,
          AVG,
          MAX,
          withMinCount(1, "min(amount)", events -> streamAmounts(events).min().orElseThrow()),
          of("count_distinct(merchant)", events -> countByMerchant(events).size()),
          withMinCount(2, "variance(amount)", events -> withTolerance(computeVariance(events))),
          withMinCount(
              2, "stddev(amount)", events -> withTolerance(Math.sqrt(computeVariance(events)))),
          of("skew(amount)", events -> computeStandardizedMoment(events, 3, 0)),
          of("kurtosis(amount)", events -> computeStandardizedMoment(events, 4, 3)),
          withMinCount(1, "first(amount)", events -> events.getFirst().amount()),
          withMinCount(1, "last(amount)", events -> events.getLast().amount()),
          withMinCount(1, "median(amount)", events -> computePercentile(events, 0.5)),
          withMinCount(1, "percentile(amount, 0.9)", events -> computePercentile(events, 0.9)),
          of("collect_list(amount)", events -> streamAmounts(events).boxed().toList()),
          of(
              "last_n(amount, 10)",
              events ->
                  streamAmounts(events).skip(Math.max(0, events.size() - 10)).boxed().toList()),
          of(
              "max_k(amount, 5)",
              events -> sortAmounts(events).reversed().stream().limit(5).toList()),
          of("min_k(amount, 5)", events -> sortAmounts(events).stream().limit(5).toList()),
          of("top_k(merchant, 5)", AggregateSpec::findTopMerchants),
          of("histogram(merchant)", AggregateSpec::countByMerchant),
          of("approx_count_distinct(amount)", AggregateSpec::computeDistinctCountBounds),
          withMinCount(
              1, "approx_percentile(amount, 0.9)", events -> computePercentileBounds(events, 0.9)),
          new AggregateSpec(
              "sum_by",
              "agg: sum(amount), by: merchant",
              events ->
                  events.stream()
                      .collect(groupingBy(Payment::merchant, summingDouble(Payment::amount)))));

  /** Computes the expected value, in a form that {@link Values} can compare with parsed JSON. */
  public interface Evaluator {
    @Nullable Object evaluate(List<Payment> events);
  }

  private static AggregateSpec of(String call, Evaluator evaluator) {
    return new AggregateSpec(
        call.substring(0, call.indexOf('(')), "agg: \"" + call + "\"", evaluator);
  }

  /** Creates an aggregate that is null if the event count is below the specified minimum. */
  private static AggregateSpec withMinCount(int minCount, String call, Evaluator evaluator) {
    return of(call, events -> events.size() < minCount ? null : evaluator.evaluate(events));
  }

  private static DoubleStream streamAmounts(List<Payment> events) {
    return events.stream().mapToDouble(Payment::amount);
  }

  private static List<Double> sortAmounts(List<Payment> events) {
    return streamAmounts(events).sorted().boxed().toList();
  }

  private static Map<String, Long> countByMerchant(List<Payment> events) {
    return events.stream().collect(groupingBy(Payment::merchant, counting()));
  }

  private static List<String> findTopMerchants(List<Payment> events) {
    return countByMerchant(events).entrySet().stream()
        .sorted(Map.Entry.comparingByKey())
        .sorted(Comparator.comparingLong(merchant -> -merchant.getValue()))
        .limit(5)
        .map(Map.Entry::getKey)
        .toList();
  }

  private static double computeMean(List<Payment> events) {
    return streamAmounts(events).average().orElseThrow();
  }

  private static double computeMoment(List<Payment> events, int order) {
    double mean = computeMean(events);
    return streamAmounts(events).map(amount -> Math.pow(amount - mean, order)).sum()
        / events.size();
  }

  private static double computeVariance(List<Payment> events) {
    return computeMoment(events, 2) * events.size() / (events.size() - 1);
  }

  private static @Nullable Object computeStandardizedMoment(
      List<Payment> events, int order, double normalMoment) {
    return streamAmounts(events).distinct().count() < 2
        ? null
        : withTolerance(
            computeMoment(events, order) / Math.pow(computeMoment(events, 2), order / 2.0)
                - normalMoment);
  }

  private static double computePercentile(List<Payment> events, double quantile) {
    List<Double> sorted = sortAmounts(events);
    double rank = quantile * (sorted.size() - 1);
    double below = sorted.get((int) rank);
    return below + (sorted.get((int) Math.ceil(rank)) - below) * (rank % 1);
  }

  private static Values.Between computePercentileBounds(List<Payment> events, double quantile) {
    List<Double> sorted = sortAmounts(events);
    double rank = quantile * (sorted.size() - 1);
    return new Values.Between(
        0.989 * sorted.get((int) rank), 1.011 * sorted.get((int) Math.ceil(rank)));
  }

  private static Values.Between computeDistinctCountBounds(List<Payment> events) {
    long count = streamAmounts(events).distinct().count();
    return new Values.Between(0.95 * count, 1.05 * count);
  }

  /** Adds an absolute tolerance: moments suffer cancellation, so a relative one fails near zero. */
  private static Values.Between withTolerance(double value) {
    double margin = 1e-7 * (1 + Math.abs(value));
    return new Values.Between(value - margin, value + margin);
  }
}

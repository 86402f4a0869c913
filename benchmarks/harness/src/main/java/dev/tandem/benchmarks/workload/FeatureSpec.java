package dev.tandem.benchmarks.workload;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An aggregate over a window. */
public record FeatureSpec(String name, AggregateSpec aggregate, WindowSpec window) {
  public static final List<Duration> WINDOW_LENGTHS =
      List.of(Duration.ofHours(1), Duration.ofDays(1), Duration.ofDays(7));
  public static final List<FeatureSpec> STANDARD = createStandard("", WINDOW_LENGTHS);

  /** Creates count, sum, mean and maximum over a sliding window of each of {@code lengths}. */
  public static List<FeatureSpec> createStandard(String prefix, List<Duration> lengths) {
    return lengths.stream()
        .flatMap(length ->
            AggregateSpec.STANDARD.stream()
                .map(aggregate ->
                    new FeatureSpec(
                        prefix + formatName(aggregate, length),
                        aggregate,
                        WindowSpec.sliding(length))))
        .toList();
  }

  static String formatName(AggregateSpec aggregate, Duration length) {
    return aggregate.name() + "_" + length.toMinutes() + "m";
  }

  /** Computes the value at {@code time} from one key's events, sorted by timestamp. */
  public @Nullable Object evaluate(List<Payment> events, long time) {
    return aggregate.evaluator().evaluate(window.selector().selectEvents(time, events));
  }
}

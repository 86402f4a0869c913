package dev.tandem.features.timeline;

import dev.tandem.features.aggregate.Accumulator;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.Window;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates windowed features over the timelines of one key. Lookups, training sets, batch
 * refreshes and alerts all compute their values here. Immutable and thread-safe.
 */
public final class WindowEvaluator {
  private record PassKey(Window window, boolean oldestFirst) {
    PassKey(WindowedFeature feature) {
      this(feature.window(), feature.aggregate().accumulatorFactory().prefersOldestFirst());
    }
  }

  /** The features that share a window and a reading order, and the accumulators that they need. */
  private static final class Pass {
    final Window window;
    final boolean oldestFirst;
    final int[] features;
    final int[] accumulatorIndexes;

    Pass(AggregationSchema schema, PassKey key, List<Integer> features) {
      this.window = key.window();
      this.oldestFirst = key.oldestFirst();
      this.features = features.stream().mapToInt(Integer::intValue).toArray();
      this.accumulatorIndexes =
          features.stream()
              .mapToInt(i -> schema.features().get(i).accumulatorIndex())
              .distinct()
              .toArray();
    }
  }

  private final AggregationSchema schema;
  private final List<Pass> passes = new ArrayList<>();
  private final long maxReturnedInputs;

  /** Creates an evaluator for all features of the schema. */
  public WindowEvaluator(AggregationSchema schema) {
    this(schema, IntStream.range(0, schema.features().size()).boxed().toList());
  }

  /** Creates an evaluator for the features at the indexes in {@code featureIndexes}. */
  public WindowEvaluator(AggregationSchema schema, Collection<Integer> featureIndexes) {
    this.schema = schema;
    featureIndexes.stream()
        .collect(Collectors.groupingBy(i -> new PassKey(schema.features().get(i))))
        .forEach((key, features) -> passes.add(new Pass(schema, key, features)));
    this.maxReturnedInputs =
        featureIndexes.stream()
            .map(schema.features()::get)
            .mapToLong(WindowEvaluator::countReturnedInputs)
            .sum();
  }

  /** Returns about how many input values one result can contain, not counting numeric scalars. */
  long getMaxReturnedInputs() {
    return maxReturnedInputs;
  }

  private static long countReturnedInputs(WindowedFeature feature) {
    String parameter = feature.call().parameter();
    return switch (feature.aggregate().type()) {
      case Type.ListOf _ when !parameter.isEmpty() -> Long.parseLong(parameter);
      case Type.ListOf _, Type.MapOf _ -> Accumulator.MAX_VALUES;
      case Type.Simple.STRING -> 1;
      default -> 0;
    };
  }

  /** Returns the schema indexes of the features that are evaluated, in no particular order. */
  public List<Integer> getFeatureIndexes() {
    return passes.stream().flatMapToInt(pass -> Arrays.stream(pass.features)).boxed().toList();
  }

  public AggregationSchema getSchema() {
    return schema;
  }

  /**
   * Evaluates the features at time {@code at} over the union of {@code timelines}, which must not
   * share events.
   *
   * @return one element for each feature of the schema: a value, an {@code EvaluationError}, or
   *     null if the value is null or was not requested
   */
  public @Nullable Object[] evaluate(List<Timeline> timelines, long at) {
    @Nullable Object[] values = new @Nullable Object[schema.features().size()];
    Accumulator[] accumulators = new Accumulator[schema.accumulatorFactories().size()];
    for (Pass pass : passes) {
      for (int accumulatorIndex : pass.accumulatorIndexes) {
        accumulators[accumulatorIndex] =
            schema.accumulatorFactories().get(accumulatorIndex).createAccumulator();
      }
      long end = pass.window.getEnd(at);
      OptionalLong gap = pass.window.getSessionGap();
      long start =
          gap.isPresent()
              ? findSessionStart(timelines, end, gap.getAsLong())
              : pass.window.getStart(at);
      for (Timeline timeline : timelines) {
        timeline.accumulate(start, end, pass.oldestFirst, pass.accumulatorIndexes, accumulators);
      }
      for (int index : pass.features) {
        WindowedFeature feature = schema.features().get(index);
        values[index] =
            feature.aggregate().evaluator().evaluate(accumulators[feature.accumulatorIndex()]);
      }
    }
    return values;
  }

  /**
   * Returns the session's start. One layer's events can bridge a gap in another's, so this iterates
   * to a fixed point.
   */
  private static long findSessionStart(List<Timeline> timelines, long end, long gap) {
    long start = end;
    for (long previousStart = Long.MAX_VALUE; start < previousStart; ) {
      previousStart = start;
      for (Timeline timeline : timelines) {
        start = timeline.findSessionStart(start, gap);
      }
    }
    return start;
  }
}

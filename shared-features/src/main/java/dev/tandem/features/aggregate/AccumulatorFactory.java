package dev.tandem.features.aggregate;

/**
 * Creates the accumulators of one kind over one input. Features with equal factories share one
 * accumulator in each tile, so implement {@code equals}, as a record does. Must be thread-safe.
 */
public interface AccumulatorFactory {
  /** Returns a new accumulator with no events. */
  Accumulator createAccumulator();

  /**
   * Returns whether its accumulators keep some strings and replace them with others, so that more
   * events can make a value smaller.
   */
  default boolean selectsStrings() {
    return false;
  }

  /**
   * Returns whether reading events oldest first lets {@link Accumulator#canSkip} skip large values.
   */
  default boolean prefersOldestFirst() {
    return false;
  }
}

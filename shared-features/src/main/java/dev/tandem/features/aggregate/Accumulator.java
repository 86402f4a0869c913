package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;

/**
 * The intermediate result of an aggregate over a set of events. The evaluated value must depend
 * only on that set, never on the order or grouping of {@link #add} and {@link #merge} calls.
 *
 * <p>Mutation is not thread-safe. An accumulator in a tile is no longer mutated, and several
 * threads may then merge from it or write it. No parameter is null.
 */
public interface Accumulator {
  /** The maximum number of values that an exact aggregate holds for one key and window. */
  int MAX_VALUES = 100_000;

  /**
   * The maximum total size of one feature's values for one key and window; see {@link ValueSizes}.
   */
  int MAX_BYTES = 16 << 20;

  /** Adds the events at the indexes {@code [from, to)}. */
  void add(EventBlock events, int from, int to);

  /** Adds {@code other}, which comes from an equal factory and must not be modified. */
  void merge(Accumulator other);

  /** Serializes this accumulator. The bytes are stored in batch views and real-time views. */
  void write(ByteWriter out);

  /** Deserializes into this empty accumulator what {@link #write} wrote. */
  void read(ByteReader in);

  /** Returns the number of values held, or 1 if the size does not grow with the input. */
  default int getValueCount() {
    return 1;
  }

  /** Returns the total size of the input values that are retained; 0 if there are none. */
  default long getByteSize() {
    return 0;
  }

  /** Returns whether a limit is exceeded. Adding events never resets this. */
  default boolean isOverflowed() {
    return false;
  }

  /**
   * Returns true only if no event with a time from {@code first} to {@code last}, both inclusive,
   * can change the value.
   */
  default boolean canSkip(long first, long last) {
    return isOverflowed();
  }

  /**
   * Discards data that only a value larger than {@code maxBytes} needs. Whatever is merged later, a
   * value of up to {@code maxBytes} stays exact, and a larger one stays larger than {@code
   * maxBytes}. Called only if the factory {@link AccumulatorFactory#selectsStrings selects
   * strings}.
   */
  default void truncate(long maxBytes) {}
}

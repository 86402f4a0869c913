package dev.tandem.speed;

import static java.util.Objects.requireNonNull;

import dev.tandem.kafka.wire.Fragment;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Joins the fragments of the repartition topic. A task can commit between two fragments, so the
 * earlier ones are kept in its logged store. They have negative keys there, and {@link
 * EventIdStore} has the others.
 */
record FragmentStore(KeyValueStore<Long, byte[]> store) {
  private static final int PARTITION_BITS = 24;
  private static final int INDEX_BITS = 16;

  /** Returns the writer id of one source partition's fragments. */
  static long getWriterId(int source, int partition) {
    return ((long) source << PARTITION_BITS) | partition;
  }

  /**
   * Returns the complete value that {@code recordValue} is or completes, or null if further
   * fragments follow.
   */
  byte @Nullable [] joinFragment(byte[] recordValue) {
    Fragment fragment = Fragment.read(recordValue);
    if (fragment == null) {
      return recordValue;
    }
    long firstKey = Long.MIN_VALUE | (fragment.writerId() << INDEX_BITS);
    if (!fragment.isLast()) {
      store.put(firstKey + fragment.index(), fragment.payload());
      return null;
    }
    List<byte[]> payloads = new ArrayList<>();
    for (int index = 0; index < fragment.index(); index++) {
      payloads.add(
          requireNonNull(store.delete(firstKey + index), "An earlier fragment is missing"));
    }
    payloads.add(fragment.payload());
    return Fragment.join(payloads);
  }
}

package dev.tandem.batch.internal.task;

import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.value.Micros;
import java.util.Arrays;

/**
 * The element of a {@link Shuffle}. The records of one key arrive sorted by {@code order}, {@code
 * detail} and {@code payload}.
 *
 * <p>Records from {@link #of} are a key's tiles, events and queries, in the order that a {@link
 * TimelineWriter} or a {@code PointInTimeEvaluator} requires. Their {@code detail} is the time of
 * the tile or event, or the row of the query.
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record ShuffleRecord(byte[] key, long order, long detail, byte[] payload) {
  /**
   * A position before every valid time that still fits in {@code order} beside the two bits of the
   * kind.
   */
  public static final long MIN_POSITION = 2 * Micros.MIN;

  public static final byte[] EMPTY_BYTES = {};

  private static final Kind[] KINDS = Kind.values();

  /** The type of a record. Records with the same position sort in declaration order. */
  public enum Kind {
    TILE,
    EVENT,
    /** An event that was imported after the previous batch view. */
    IMPORTED,
    QUERY
  }

  /**
   * Creates a record that sorts by {@code position}, a time in microseconds, and then by {@code
   * kind}.
   */
  @SuppressWarnings("EnumOrdinal") // The ordinal is not stored beyond the job.
  public static ShuffleRecord of(
      byte[] key, Kind kind, long position, long detail, byte[] payload) {
    return new ShuffleRecord(key, (position << 2) | kind.ordinal(), detail, payload);
  }

  public Kind getKind() {
    return KINDS[(int) (order & 3)];
  }

  public long getPosition() {
    return order >> 2;
  }

  public EventBlock.Event toEvent() {
    return new EventBlock.Event(detail, payload);
  }

  int compare(ShuffleRecord other) {
    int keys = Arrays.equals(key, other.key) ? 0 : Arrays.compare(key, other.key);
    if (keys != 0) {
      return keys;
    }
    if (order != other.order) {
      return Long.compare(order, other.order);
    }
    return detail != other.detail
        ? Long.compare(detail, other.detail)
        : Arrays.compareUnsigned(payload, other.payload);
  }
}

package dev.tandem.batch.internal.task;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over a block: sorted records of one bucket, in which consecutive records with the same
 * key store it once. Cursors compare by their current record.
 */
final class SortedBlockCursor implements Comparable<SortedBlockCursor> {
  private final ByteReader reader;
  private long rank;
  private ShuffleRecord current =
      new ShuffleRecord(ShuffleRecord.EMPTY_BYTES, 0, 0, ShuffleRecord.EMPTY_BYTES);

  /** Creates a cursor at the first record of the block {@code bytes}. */
  SortedBlockCursor(byte[] bytes) {
    reader = new ByteReader(bytes);
    advance();
  }

  /**
   * Appends {@code record} to a block.
   *
   * @param previous the preceding record of the block if it has the same {@code rank}; otherwise
   *     null
   */
  static void appendRecord(
      ByteWriter out, long rank, ShuffleRecord record, @Nullable ShuffleRecord previous) {
    if (previous != null && Arrays.equals(previous.key(), record.key())) {
      out.writeBoolean(false).writeLong(record.order() - previous.order());
    } else {
      out.writeBoolean(true)
          .writeLong(rank)
          .writeBytes(record.key())
          .writeFixedLong(record.order());
    }
    out.writeLong(record.detail() - record.getPosition()).writeBytes(record.payload());
  }

  long getRank() {
    return rank;
  }

  ShuffleRecord getCurrent() {
    return current;
  }

  /** Moves to the next record, and returns false if there is none. */
  boolean advance() {
    if (!reader.hasRemaining()) {
      return false;
    }
    byte[] key = current.key();
    long order;
    if (reader.readBoolean()) {
      rank = reader.readLong();
      key = reader.readBytes();
      order = reader.readFixedLong();
    } else {
      order = current.order() + reader.readLong();
    }
    current = new ShuffleRecord(key, order, reader.readLong() + (order >> 2), reader.readBytes());
    return true;
  }

  @Override
  public int compareTo(SortedBlockCursor other) {
    return rank != other.rank ? Long.compare(rank, other.rank) : current.compare(other.current);
  }
}

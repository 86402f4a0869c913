package dev.tandem.batch.internal.task;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The map side of a {@link Shuffle}. It buffers records in buckets that are small enough to sort
 * within the CPU cache, and emits sorted blocks in the format of {@link SortedBlockCursor}.
 */
final class MapSideSorter implements PartitionOperator<ShuffleRecord, byte[]> {

  private static final int MAX_BLOCK_BYTES = 32 << 10;
  private static final int OFFSET_BITS = Integer.SIZE - 1;

  private static final class Bucket {
    final ByteWriter records = new ByteWriter();

    /**
     * One entry for each record: the low 32 bits of its rank, then {@code OFFSET_BITS} bits with
     * its byte offset in {@code records}.
     */
    long[] index = new long[16];

    int size;
  }

  private final Shuffle.RankFunction ranking;
  private final @Nullable Bucket[] buckets;
  private final ByteWriter block = new ByteWriter();
  private long bufferedBytes;

  MapSideSorter(Shuffle.RankFunction ranking, int buckets) {
    this.ranking = ranking;
    this.buckets = new @Nullable Bucket[buckets];
  }

  @Override
  public void accept(ShuffleRecord record, Consumer<byte[]> out) {
    long rank = ranking.computeRank(record);
    int bucketIndex = (int) (rank >> Integer.SIZE);
    Bucket bucket = buckets[bucketIndex];
    if (bucket == null) {
      bucket = new Bucket();
      buckets[bucketIndex] = bucket;
    } else if (bucket.size == bucket.index.length) {
      bucket.index = Arrays.copyOf(bucket.index, 2 * bucket.size);
    }
    int offset = bucket.records.size();
    bucket.index[bucket.size++] = (Integer.toUnsignedLong((int) rank) << OFFSET_BITS) | offset;
    bucket
        .records
        .writeBytes(record.key())
        .writeFixedLong(record.order())
        .writeFixedLong(record.detail())
        .writeBytes(record.payload());
    bufferedBytes += bucket.records.size() - offset + Long.BYTES;
    if (bufferedBytes > TaskMemory.SORT_BUFFER_BYTES) {
      finish(out);
    }
  }

  @Override
  public void finish(Consumer<byte[]> out) {
    for (int bucketIndex = 0; bucketIndex < buckets.length; bucketIndex++) {
      Bucket bucket = buckets[bucketIndex];
      buckets[bucketIndex] = null;
      if (bucket != null) {
        emitBucket(bucketIndex, bucket, out);
      }
    }
    bufferedBytes = 0;
  }

  private void emitBucket(long bucketIndex, Bucket bucket, Consumer<byte[]> out) {
    long[] index = bucket.index;
    Arrays.sort(index, 0, bucket.size);
    ByteReader in = new ByteReader(bucket.records.takeBytes());
    List<ShuffleRecord> equalRanks = new ArrayList<>();
    for (int i = 0; i < bucket.size; i++) {
      in.seek((int) (index[i] & Integer.MAX_VALUE));
      equalRanks.add(
          new ShuffleRecord(
              in.readBytes(), in.readFixedLong(), in.readFixedLong(), in.readBytes()));
      if (i + 1 == bucket.size || index[i + 1] >> OFFSET_BITS != index[i] >> OFFSET_BITS) {
        emitEqualRanks((bucketIndex << Integer.SIZE) | (index[i] >> OFFSET_BITS), equalRanks, out);
        equalRanks.clear();
      }
    }
    if (block.size() > 0) {
      out.accept(block.takeBytes());
    }
  }

  /**
   * Sorts and writes {@code records}, which have the same {@code rank} and nearly always one key.
   */
  private void emitEqualRanks(long rank, List<ShuffleRecord> records, Consumer<byte[]> out) {
    records.sort(ShuffleRecord::compare);
    ShuffleRecord previous = null;
    for (ShuffleRecord record : records) {
      SortedBlockCursor.appendRecord(block, rank, record, previous);
      previous = record;
      if (block.size() > MAX_BLOCK_BYTES) {
        out.accept(block.takeBytes());
        previous = null;
      }
    }
  }
}

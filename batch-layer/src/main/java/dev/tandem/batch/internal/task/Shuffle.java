package dev.tandem.batch.internal.task;

import com.dynatrace.hash4j.hashing.Hashing;
import java.io.Serializable;
import java.util.Comparator;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Partitions and sorts {@link ShuffleRecord}s. Spark's overhead is per element, so records cross
 * its shuffle in sorted blocks, and the reduce side merges the few blocks whose ranges overlap.
 */
public final class Shuffle {
  private static final long BYTES_PER_PARTITION = 40 << 20;
  private static final long MIN_BYTES_PER_CORE = 1 << 18;
  private static final int MIN_BUCKETS = 256;

  /** Ranks a record: the high 32 bits are its bucket, and the low 32 bits its primary sort key. */
  interface RankFunction extends Serializable {
    long computeRank(ShuffleRecord record);
  }

  private Shuffle() {}

  /**
   * Partitions {@code records} by key, and runs an operator over each partition, where a key's
   * records are adjacent and sorted. Records with an empty key are spread over all partitions.
   */
  public static <O> JavaRDD<O> shuffleByKey(
      JavaSparkContext spark,
      PartitionedInput<ShuffleRecord> records,
      PartitionOperator.Factory<ShuffleRecord, O> factory) {
    int cores =
        Math.clamp(records.estimatedBytes() / MIN_BYTES_PER_CORE, 1, spark.defaultParallelism());
    int partitions =
        cores
            * (int)
                Math.max(1, Math.ceilDiv(records.estimatedBytes(), cores * BYTES_PER_PARTITION));
    int bucketsPerPartition = Math.ceilDiv(MIN_BUCKETS, partitions);
    int buckets = partitions * bucketsPerPartition;
    RankFunction ranking =
        record -> {
          long hash =
              record.key().length == 0
                  ? Hashing.komihash5_0().hashLongLongToLong(record.order(), record.detail())
                  : Hashing.komihash5_0().hashBytesToLong(record.key());
          return (Math.unsignedMultiplyHigh(hash, buckets) << Integer.SIZE)
              | Integer.toUnsignedLong((int) hash);
        };
    return mergeBlocks(
        records.transform(() -> new MapSideSorter(ranking, buckets)).toRdd(spark),
        new BucketPartitioner(partitions, bucketsPerPartition),
        factory);
  }

  /**
   * Runs an operator over each partition's records in sorted order. The high 32 bits of {@link
   * ShuffleRecord#order} are the record's partition.
   */
  public static <O> JavaRDD<O> shuffleByOrder(
      JavaRDD<byte[]> sorted, int partitions, PartitionOperator.Factory<ShuffleRecord, O> factory) {
    return mergeBlocks(sorted, new BucketPartitioner(partitions, 1), factory);
  }

  /** Returns the map-side operator whose blocks are the input of {@link #shuffleByOrder}. */
  public static PartitionOperator<ShuffleRecord, byte[]> createOrderSorter(int partitions) {
    return new MapSideSorter(ShuffleRecord::order, partitions);
  }

  private static <O> JavaRDD<O> mergeBlocks(
      JavaRDD<byte[]> blocks,
      BucketPartitioner partitioner,
      PartitionOperator.Factory<ShuffleRecord, O> factory) {
    return blocks
        .mapToPair(block -> new Tuple2<>(block, true))
        .repartitionAndSortWithinPartitions(partitioner, new FirstRecordComparator())
        .keys()
        .mapPartitions(sorted -> factory.create().applyTo(new SortedBlockMerger(sorted)));
  }

  private static final class BucketPartitioner extends Partitioner {
    private final int partitions;
    private final int bucketsPerPartition;

    BucketPartitioner(int partitions, int bucketsPerPartition) {
      this.partitions = partitions;
      this.bucketsPerPartition = bucketsPerPartition;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object block) {
      return (int) (new SortedBlockCursor((byte[]) block).getRank() >> Integer.SIZE)
          / bucketsPerPartition;
    }
  }

  private static final class FirstRecordComparator implements Comparator<byte[]>, Serializable {
    @Override
    public int compare(byte[] a, byte[] b) {
      return new SortedBlockCursor(a).compareTo(new SortedBlockCursor(b));
    }
  }
}

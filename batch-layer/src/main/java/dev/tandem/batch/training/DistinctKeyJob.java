package dev.tandem.batch.training;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;

/** Lists the distinct keys of an aggregation, for which a {@link TrainingRows.Grid} has rows. */
final class DistinctKeyJob {
  private DistinctKeyJob() {}

  /**
   * Writes the keys of {@code aggregation} in {@code table} to files in {@code directory}, sorted.
   */
  static List<KeyValueFile> writeKeys(
      SparkRuntime runtime, EventTable table, Aggregation aggregation, Location directory) {
    int ordinal = aggregation.getIndex();
    PartitionedInput<ShuffleRecord> keys =
        table.scan(
            EventTable.createMinTimeFilter(Micros.MIN),
            List.of(aggregation),
            plan ->
                (_, _, _, row, out) -> {
                  byte[] key = plan.aggregations().get(ordinal).encodeKey(row);
                  if (key != null) {
                    out.accept(new ShuffleRecord(key, 0, 0, ShuffleRecord.EMPTY_BYTES));
                  }
                });
    return Shuffle.shuffleByKey(runtime.getContext(), keys, DistinctKeyOperator::new)
        .sortBy(
            key -> HexFormat.of().formatHex(key), true, runtime.getContext().defaultParallelism())
        .mapPartitions(sorted -> {
          try (KeyValueFile.Writer file = new KeyValueFile.Writer(directory, "keys")) {
            sorted.forEachRemaining(key -> file.put(key, ShuffleRecord.EMPTY_BYTES));
            return List.of(file.finish(false)).iterator();
          }
        })
        .collect();
  }

  private static final class DistinctKeyOperator
      implements PartitionOperator<ShuffleRecord, byte[]> {
    private byte[] previousKey = ShuffleRecord.EMPTY_BYTES;

    @Override
    public void accept(ShuffleRecord record, Consumer<byte[]> out) {
      if (!Arrays.equals(previousKey, record.key())) {
        previousKey = record.key();
        out.accept(previousKey);
      }
    }
  }
}

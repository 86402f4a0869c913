package dev.tandem.batch.internal.view;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.io.Location;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes the files of a batch view that need no shuffle: its recent event ids, and the reasons for
 * its corrections.
 */
final class AuxiliaryFileWriter {

  private static final int MAX_DEDUPLICATED_KEYS = 200_000;

  private AuxiliaryFileWriter() {}

  static PartitionedInput<TaskOutputFile> writeIds(
      PartitionedInput<byte[]> ids, int sourceIndex, Location directory) {
    return writeKeyFiles(
        ids,
        directory,
        TaskOutputFile.Kind.IDS,
        sourceIndex,
        () -> (id, out) -> out.accept(StoreKeys.encodeEventIdKey(sourceIndex, id)));
  }

  /** Writes the correction reason for each key that a corrected event belongs to. */
  static PartitionedInput<TaskOutputFile> writeCorrectionReasons(
      PartitionedInput<EventTable.Correction> corrections,
      SerializablePlan plan,
      String source,
      Location directory) {
    return writeKeyFiles(
        corrections,
        directory,
        TaskOutputFile.Kind.CAUSES,
        0,
        () -> {
          RecordDecoder decoder = new RecordDecoder(plan.getPlan().getSource(source));
          List<Aggregation> liveAggregations =
              plan.getPlan().getAggregations(plan.getPlan().getSource(source)).stream()
                  .filter(aggregation -> aggregation.getRefreshPolicy() == null)
                  .toList();
          BitSet slots = Aggregation.getReadSlots(liveAggregations);
          Set<ByteArrayKey> writtenKeys = new HashSet<>();
          return (correction, out) -> {
            @Nullable Object[] row = decoder.decodeRow(correction.body(), slots);
            for (Aggregation aggregation : liveAggregations) {
              byte[] key = aggregation.encodeKey(row);
              byte[] reasonKey =
                  key == null ? null : StoreKeys.encodeCorrectionKey(key, correction.cause());
              if (reasonKey != null && writtenKeys.add(new ByteArrayKey(reasonKey))) {
                out.accept(reasonKey);
              }
            }
            if (writtenKeys.size() > MAX_DEDUPLICATED_KEYS) {
              writtenKeys.clear();
            }
          };
        });
  }

  private static <T> PartitionedInput<TaskOutputFile> writeKeyFiles(
      PartitionedInput<T> input,
      Location directory,
      TaskOutputFile.Kind kind,
      int ordinal,
      PartitionOperator.Factory<T, byte[]> keys) {
    return input.transform(
        () -> keys.create().andThen(new TaskOutputFile.Writer(directory, kind, ordinal)));
  }
}

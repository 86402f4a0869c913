package dev.tandem.batch.training;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.storage.catalog.KeyValueFile;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns each row of one chunk into queries: one for each aggregation read whose key is not null.
 */
final class QueryGenerator implements PartitionOperator<KeyValueFile.Entry, ShuffleRecord> {
  private final FeatureQuery query;
  private long nextRowId;

  QueryGenerator(FeatureQuery query, long firstRowId) {
    this.query = query;
    this.nextRowId = firstRowId;
  }

  /** Returns the time at which {@code aggregation} is evaluated for a row at time {@code at}. */
  static long getEvaluationTime(Aggregation aggregation, long at) {
    RefreshPolicy refresh = aggregation.getRefreshPolicy();
    return refresh == null ? at : refresh.getSnapshotTime(at);
  }

  @Override
  public void accept(KeyValueFile.Entry entry, Consumer<ShuffleRecord> out) {
    @Nullable Object[] requestValues = ValueCodec.readRow(query.getRequestTypes(), entry.key());
    long at = Micros.of((Instant) requireNonNull(requestValues[0]));
    List<FeatureQuery.AggregationRead> reads = query.getReads();
    for (int i = 0; i < reads.size(); i++) {
      byte[] key = query.encodeKey(reads.get(i), requestValues);
      if (key != null) {
        out.accept(
            ShuffleRecord.of(
                key,
                ShuffleRecord.Kind.QUERY,
                getEvaluationTime(reads.get(i).aggregation(), at),
                nextRowId,
                new ByteWriter().writeLong(i).takeBytes()));
      }
    }
    nextRowId++;
  }
}

package dev.tandem.batch.training;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PayloadChunks;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.spark.SpillFile;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.Type;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates the queries of each key against its events, in one pass in time order, and emits the
 * values for each query.
 *
 * <p>In an output record, {@code order} identifies the row: the high 32 bits are the chunk index,
 * and the low 32 bits the row index. {@code detail} is the index of the aggregation read, followed
 * by {@link #CHUNK_INDEX_BITS} bits that index the {@link PayloadChunks} of a large result.
 */
final class PointInTimeJoinOperator implements PartitionOperator<ShuffleRecord, ShuffleRecord> {
  static final int CHUNK_INDEX_BITS = 13;

  private record Evaluation(WindowEvaluator windowEvaluator, List<Type> types) {}

  private final Plan plan;
  private final Map<Aggregation, Evaluation> evaluations = new HashMap<>();
  private byte[] key = {};
  private @Nullable PointInTimeEvaluator evaluator;
  private List<Type> types = List.of();

  PointInTimeJoinOperator(Plan plan, FeatureQuery query) {
    this.plan = plan;
    // All roles of a feature view share one pass, so it computes the union of their features.
    Map<Aggregation, Set<Integer>> features = new HashMap<>();
    query
        .getReads()
        .forEach(read ->
            features
                .computeIfAbsent(read.aggregation(), _ -> new TreeSet<>())
                .addAll(read.evaluator().getFeatureIndexes()));
    features.forEach((aggregation, indexes) ->
        evaluations.put(
            aggregation,
            new Evaluation(
                new WindowEvaluator(aggregation.getSchema(), indexes),
                aggregation.getValueTypes())));
  }

  @Override
  public void accept(ShuffleRecord record, Consumer<ShuffleRecord> out) {
    if (evaluator == null || !Arrays.equals(key, record.key())) {
      finish(out);
      key = record.key();
      Evaluation evaluation = requireNonNull(evaluations.get(plan.getAggregationForKey(key)));
      evaluator =
          new PointInTimeEvaluator(
              evaluation.windowEvaluator(), ShuffleRecord.MIN_POSITION, new SpillFile());
      types = evaluation.types();
    }
    if (record.getKind() == ShuffleRecord.Kind.EVENT) {
      evaluator.add(record.toEvent(), record.getPosition());
      return;
    }
    long row = record.detail();
    int read = new ByteReader(record.payload()).readInt();
    evaluator.query(
        record.getPosition(),
        values -> {
          long detail = (long) read << CHUNK_INDEX_BITS;
          for (byte[] chunk : PayloadChunks.split(ValueCodec.writeRow(types, values))) {
            out.accept(new ShuffleRecord(ShuffleRecord.EMPTY_BYTES, row, detail++, chunk));
          }
        });
  }

  @Override
  public void finish(Consumer<ShuffleRecord> out) {
    if (evaluator != null) {
      evaluator.finish();
      evaluator.close();
    }
  }
}

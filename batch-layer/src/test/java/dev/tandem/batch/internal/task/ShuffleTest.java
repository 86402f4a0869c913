package dev.tandem.batch.internal.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.Project;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShuffleTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          "{name: t, sources: {s: {time: ts, columns: {ts: timestamp}}}, views: {v: {source: s,"
              + " key: [], features: {n: {agg: count(*), window: lifetime}}}}}");

  @Test
  void aBroadcastThatOnlyTasksUseSurvivesGarbageCollection(@TempDir Path state) {
    try (SparkRuntime runtime =
        SparkRuntime.createLocal(Project.createLocal(PLAN, state), _ -> {})) {
      List<WeakReference<?>> broadcasts = new ArrayList<>();
      JavaRDD<String> values = createBroadcastRdd(runtime.getContext(), broadcasts);
      System.gc();
      assertThat(broadcasts.getFirst().get()).isNotNull();
      assertThat(values.collect()).containsExactly("shared");
    }
  }

  private static JavaRDD<String> createBroadcastRdd(
      JavaSparkContext spark, List<WeakReference<?>> broadcasts) {
    Broadcast<String> shared = spark.broadcast("shared");
    broadcasts.add(new WeakReference<>(shared));
    return PartitionedInput.<Integer, String>of(
            List.of(0), 1, _ -> () -> List.of(shared.value()).iterator())
        .toRdd(spark);
  }

  @Test
  void recordsOfOneKeyArriveTogetherAndSorted(@TempDir Path state) {
    int recordsPerTask = 400_000;
    try (SparkRuntime runtime =
        SparkRuntime.createLocal(Project.createLocal(PLAN, state), _ -> {})) {
      // Each task emits more than its sort buffer holds, half of it for one key.
      PartitionedInput<ShuffleRecord> records =
          PartitionedInput.of(
              List.of(0, 1, 2),
              3L * recordsPerTask * 160,
              task ->
                  () -> {
                    Random random = new Random(task);
                    return Stream.generate(() ->
                            ShuffleRecord.of(
                                new byte[] {(byte) (random.nextBoolean() ? 0 : random.nextInt())},
                                ShuffleRecord.Kind.EVENT,
                                random.nextInt(-9_999, 9_999),
                                random.nextInt(5),
                                new byte[160]))
                        .limit(recordsPerTask)
                        .iterator();
                  });
      List<long[]> totals =
          Shuffle.shuffleByKey(runtime.getContext(), records, CountingOperator::new).collect();
      assertThat(totals).hasSizeGreaterThan(2);
      assertThat(
              IntStream.range(0, 3)
                  .mapToLong(i -> totals.stream().mapToLong(counts -> counts[i]).sum()))
          .containsExactly(3L * recordsPerTask, 256L, 0L);
    }
  }

  /** Counts records, keys, and records that are out of order. */
  private static final class CountingOperator implements PartitionOperator<ShuffleRecord, long[]> {
    private final long[] counts = new long[3];
    private ShuffleRecord previous;

    @Override
    public void accept(ShuffleRecord record, Consumer<long[]> out) {
      counts[0]++;
      if (previous == null || !Arrays.equals(previous.key(), record.key())) {
        counts[1]++;
      } else if (previous.getPosition() > record.getPosition()
          || (previous.getPosition() == record.getPosition()
              && previous.detail() > record.detail())) {
        counts[2]++;
      }
      previous = record;
    }

    @Override
    public void finish(Consumer<long[]> out) {
      out.accept(counts);
    }
  }
}

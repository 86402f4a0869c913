package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.store.RocksStore;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.StoreKeys;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RealtimeTimelineStoreTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            s: {time: ts, columns: {k: string, ts: timestamp}}
          views:
            v: {source: s, key: [k], features: {n: {agg: count(*), window: lifetime}}}
          """);
  private static final Aggregation AGGREGATION = PLAN.aggregations().getFirst();
  private static final Object[] ROW = {"a", Instant.EPOCH};
  private static final int EVENT_COUNT = 60_000;

  @Test
  void aLookupCountsEachEventOnceDuringFlushes(@TempDir Path directory) {
    Random random = new Random(11);
    RealtimePosition position = new RealtimePosition(new LogPosition("", List.of(0L)));
    AtomicLong addedCount = new AtomicLong();
    try (RocksStore store = new RocksStore(directory)) {
      RealtimeTimelineStore timelineStore =
          new RealtimeTimelineStore(
              PLAN, store, new PageCache(store, 1 << 16), position.nextPageId());
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(() -> {
            for (int i = 0; i < EVENT_COUNT; i++) {
              timelineStore.addEvent(
                  AGGREGATION.encodeKey(ROW),
                  random.nextLong(Micros.DAY),
                  AGGREGATION.encodeInputs(ROW));
              addedCount.incrementAndGet();
              if (random.nextInt(1_000) == 0) {
                timelineStore.flushIfNeeded(position, Integer.MAX_VALUE);
              }
            }
            timelineStore.flush(position);
          });
      while (!writer.isDone()) {
        long before = addedCount.get();
        assertThat(countEvents(timelineStore)).isBetween(before, addedCount.get() + 1);
      }
      writer.join();
      long nextPageId =
          RealtimePosition.decode(store.get(StoreKeys.encodePositionKey())).nextPageId();
      assertThat(
              countEvents(
                  new RealtimeTimelineStore(
                      PLAN, store, new PageCache(store, 1 << 16), nextPageId)))
          .isEqualTo(EVENT_COUNT);
    }
  }

  private static long countEvents(RealtimeTimelineStore timelineStore) {
    return (Long)
        new WindowEvaluator(AGGREGATION.getSchema())
            .evaluate(
                timelineStore.getTimelines(AGGREGATION.getSchema(), AGGREGATION.encodeKey(ROW)),
                Micros.DAY)[0];
  }
}

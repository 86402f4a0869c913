package dev.tandem.speed;

import static java.util.Objects.requireNonNull;

import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.kafka.wire.Fragment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * The second stage of the topology, and <b>where the speed layer deduplicates events</b>.
 *
 * <p>Its input is partitioned by event id, so all records with one id reach the same task. {@link
 * #process} passes each batch to {@link EventIdStore#deduplicateBatch}, forwards the events whose
 * id is new to the speed topic, and counts and drops the others. An event without an id is always
 * forwarded.
 *
 * <p>Once a second, it prunes the ids that the {@link RetentionBoundary} covers. A duplicate of a
 * pruned id passes this stage. The server drops it, because its batch view has that id for the
 * source's {@code id_horizon}. Partition 0 also sends a heartbeat each second.
 */
final class DeduplicationProcessor implements Processor<Integer, byte[], Integer, byte[]> {
  static final String ID_STORE_NAME = "ids";
  static final String HOOK_STORE_NAME = "before-deduplicating-commits";

  private static final Duration PUNCTUATION_INTERVAL = Duration.ofSeconds(1);

  /** Receives the progress of id pruning, on a stream thread. */
  interface PruneListener {
    /** {@code partition} has no id left that the retention boundary {@code version} covers. */
    void onIdsPruned(int partition, long version);
  }

  private final Supplier<RetentionBoundary> retentionBoundary;
  private final PruneListener pruneListener;
  private @Nullable CommitScheduler commitScheduler;
  private @Nullable ProcessorContext<Integer, byte[]> context;
  private @Nullable EventIdStore idStore;
  private @Nullable FragmentStore fragmentStore;

  DeduplicationProcessor(
      Supplier<RetentionBoundary> retentionBoundary, PruneListener pruneListener) {
    this.retentionBoundary = retentionBoundary;
    this.pruneListener = pruneListener;
  }

  @Override
  public void init(ProcessorContext<Integer, byte[]> context) {
    EventIdStore taskIdStore =
        new EventIdStore(context.getStateStore(ID_STORE_NAME), context.stateDir().toPath());
    this.context = context;
    this.idStore = taskIdStore;
    this.fragmentStore = new FragmentStore(context.getStateStore(ID_STORE_NAME));
    this.commitScheduler = new CommitScheduler(context, HOOK_STORE_NAME, () -> {});
    context.schedule(
        PUNCTUATION_INTERVAL,
        PunctuationType.WALL_CLOCK_TIME,
        _ -> {
          taskIdStore.pruneIds(retentionBoundary.get());
          taskIdStore
              .getPrunedVersion()
              .ifPresent(
                  version -> pruneListener.onIdsPruned(context.taskId().partition(), version));
          if (context.taskId().partition() == 0) {
            forwardBatch(EventBatch.createHeartbeat(retentionBoundary.get().version()));
          }
        });
  }

  @Override
  public void process(Record<Integer, byte[]> record) {
    requireNonNull(commitScheduler).onRecordProcessed();
    byte[] value = requireNonNull(fragmentStore).joinFragment(record.value());
    if (value == null) {
      return;
    }
    RepartitionBatch repartitionBatch = RepartitionBatch.fromBytes(value);
    EventBatch input = repartitionBatch.eventBatch();
    List<EventBatch.Event> newEvents = new ArrayList<>(input.events().size());
    long duplicateCount = 0;
    long conflictCount = 0;
    Iterator<EventIdStore.IdStatus> statuses =
        requireNonNull(idStore).deduplicateBatch(repartitionBatch).iterator();
    for (EventBatch.Event event : input.events()) {
      switch (statuses.next()) {
        case DUPLICATE -> duplicateCount++;
        case CONFLICT -> conflictCount++;
        case NEW -> newEvents.add(event);
      }
    }
    EventBatch.Counts inputCounts = input.counts();
    EventBatch.Counts counts =
        new EventBatch.Counts(
            inputCounts.quarantined(),
            inputCounts.blocked(),
            inputCounts.warned(),
            duplicateCount,
            conflictCount);
    forwardBatch(
        new EventBatch(
            Math.max(input.retentionBoundary(), retentionBoundary.get().version()),
            input.source(),
            input.partition(),
            input.resumeOffset(),
            input.endOffset(),
            counts,
            newEvents));
  }

  @Override
  public void close() {
    if (idStore != null) {
      idStore.close();
    }
  }

  private void forwardBatch(EventBatch batch) {
    ProcessorContext<Integer, byte[]> task = requireNonNull(context);
    int partition = task.taskId().partition();
    for (byte[] value : Fragment.split(partition, batch.toBytes())) {
      task.forward(new Record<>(partition, value, System.currentTimeMillis()));
    }
  }
}

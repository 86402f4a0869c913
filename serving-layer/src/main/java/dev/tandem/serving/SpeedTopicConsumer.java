package dev.tandem.serving;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.kafka.ClockStepDetector;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.kafka.wire.EventBatchReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that consumes the speed topic and applies its event batches to one real-time view. */
final class SpeedTopicConsumer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SpeedTopicConsumer.class);
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
  private static final String RETENTION_PASSED_MESSAGE =
      "The speed layer has dropped state that this server's batch view needs. It will be ready once"
          + " it has loaded a newer view.";

  private final Project project;
  private final long batchViewVersion;
  private final RealtimeView realtimeView;
  private final KafkaClientFactory kafka;
  private final LogPosition replayEnd;
  private final Map<Integer, EventBatchReader> readers = new HashMap<>();
  private final Thread thread;
  private volatile Consumer<EventBatch> listener = _ -> {};
  private volatile @Nullable String problem;
  private volatile Runnable advanceListener = () -> {};
  private volatile @Nullable Long lastEventBatchNanos;
  private volatile KafkaConsumer<byte[], byte[]> consumer;
  private volatile boolean isClosing;
  private @Nullable LogPosition limit;

  /** {@code replayEnd} is the end of the speed topic now; records before it are replayed. */
  SpeedTopicConsumer(
      Project project,
      KafkaClientFactory kafka,
      long batchViewVersion,
      RealtimeView realtimeView,
      LogPosition replayEnd) {
    this.kafka = kafka;
    this.replayEnd = replayEnd;
    this.project = project;
    this.batchViewVersion = batchViewVersion;
    this.realtimeView = realtimeView;
    this.consumer = kafka.createConsumer();
    this.thread =
        Thread.ofPlatform()
            .name("follower-" + batchViewVersion)
            .daemon()
            .start(this::consumeUntilClosed);
  }

  /**
   * Returns why the thread has stopped, or null if it has not failed. After a failure the real-time
   * view is correct up to its position, and no longer advances.
   */
  @Nullable String getProblem() {
    return problem;
  }

  /** Returns the {@link System#nanoTime} of the latest event batch; null before the first. */
  @Nullable Long getLastEventBatchNanos() {
    return lastEventBatchNanos;
  }

  /** Pauses the consumer at its current offsets, and returns them. */
  synchronized LogPosition pause() {
    limit = realtimeView.getPosition().speedOffsets();
    return limit;
  }

  /** Resumes the consumer up to the offsets {@code end}, or without a limit if that is null. */
  synchronized void resumeUntil(@Nullable LogPosition end) {
    limit = end;
  }

  /**
   * Sets the callbacks, which run on the consumer thread.
   *
   * @param onEventBatch receives each event batch before it is applied
   * @param onAdvance runs after a group of event batches is applied
   */
  void setListeners(Consumer<EventBatch> onEventBatch, Runnable onAdvance) {
    listener = onEventBatch;
    advanceListener = onAdvance;
  }

  @Override
  public void close() {
    isClosing = true;
    consumer.wakeup();
    try {
      thread.join();
      realtimeView.awaitFlush();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TandemException(
          ErrorCode.INTERRUPTED, "Interrupted while stopping the speed topic consumer.", e);
    }
  }

  private void consumeUntilClosed() {
    try {
      consumeUntilClockStep();
      while (problem == null && !isClosing) {
        consumer = kafka.createConsumer();
        consumeUntilClockStep();
      }
    } catch (WakeupException _) {
      LOG.debug("Stopped the consumer for batch view {}", batchViewVersion);
    } catch (OffsetOutOfRangeException e) {
      LOG.warn(RETENTION_PASSED_MESSAGE, e);
      problem = RETENTION_PASSED_MESSAGE;
    } catch (RuntimeException | Error e) {
      problem = "The server cannot follow the speed layer: " + e.getMessage();
      if (e instanceof Error error) {
        throw error;
      }
      LOG.error("Cannot follow the speed layer", e);
    }
  }

  /** Closes {@link #consumer} when it returns. */
  private void consumeUntilClockStep() {
    ClockStepDetector clock = new ClockStepDetector();
    try (KafkaConsumer<byte[], byte[]> active = consumer) {
      LogPosition start = realtimeView.getPosition().speedOffsets();
      List<TopicPartition> partitions =
          IntStream.range(0, start.offsets().size())
              .mapToObj(index -> new TopicPartition(project.getSpeedName(), index))
              .toList();
      readers.clear();
      active.assign(partitions);
      partitions.forEach(
          partition -> active.seek(partition, start.getOffset(partition.partition())));
      while (problem == null && !isClosing && !clock.pollBackwardStep()) {
        processRecords(partitions, active.poll(POLL_TIMEOUT));
      }
    }
  }

  /**
   * Returns the time at which the speed layer was last known to run. The record's timestamp is from
   * another host's clock, so it only dates a replayed record.
   */
  private long estimateWriteNanos(ConsumerRecord<?, ?> record) {
    long ageMillis =
        record.offset() < replayEnd.getOffset(record.partition())
            ? Math.max(0, System.currentTimeMillis() - record.timestamp())
            : 0;
    return System.nanoTime() - TimeUnit.MILLISECONDS.toNanos(ageMillis);
  }

  private synchronized void processRecords(
      List<TopicPartition> partitions, ConsumerRecords<byte[], byte[]> records) {
    Map<Integer, List<EventBatch>> eventBatches = new HashMap<>();
    Long newestNanos = lastEventBatchNanos;
    List<Long> offsets = new ArrayList<>(realtimeView.getPosition().speedOffsets().offsets());
    for (ConsumerRecord<byte[], byte[]> record : records) {
      if (limit != null && record.offset() >= limit.getOffset(record.partition())) {
        continue;
      }
      EventBatch eventBatch = getReader(record.partition()).read(record).orElse(null);
      if (eventBatch == null) {
        continue;
      }
      if (eventBatch.retentionBoundary() > batchViewVersion) {
        problem = RETENTION_PASSED_MESSAGE;
        return;
      }
      eventBatches.computeIfAbsent(record.partition(), _ -> new ArrayList<>()).add(eventBatch);
      offsets.set(record.partition(), record.offset() + 1);
      long writeNanos = estimateWriteNanos(record);
      if (newestNanos == null || writeNanos - newestNanos > 0) {
        newestNanos = writeNanos;
      }
      if (eventBatch.hasRowEncodedEvent()) {
        // A row-encoded event expands to a key and inputs for every aggregation. Apply it now, so
        // that the write buffers can be flushed before the next one.
        applyEventBatches(eventBatches, List.copyOf(offsets), newestNanos);
      }
    }
    for (TopicPartition partition : partitions) {
      if (limit != null && consumer.position(partition) > limit.getOffset(partition.partition())) {
        consumer.seek(partition, limit.getOffset(partition.partition()));
      }
    }
    applyEventBatches(
        eventBatches,
        partitions.stream()
            .map(partition ->
                getReader(partition.partition()).getResumeOffset(consumer.position(partition)))
            .toList(),
        newestNanos);
  }

  /** Applies and clears {@code eventBatches}, which end at the offsets {@code nextOffsets}. */
  private void applyEventBatches(
      Map<Integer, List<EventBatch>> eventBatches,
      List<Long> nextOffsets,
      @Nullable Long newestNanos) {
    if (!nextOffsets.equals(realtimeView.getPosition().speedOffsets().offsets())) {
      eventBatches.values().forEach(partitionBatches -> partitionBatches.forEach(listener));
      realtimeView.applyEventBatches(eventBatches, nextOffsets);
      lastEventBatchNanos = newestNanos;
      eventBatches.clear();
      advanceListener.run();
    }
  }

  private EventBatchReader getReader(int partition) {
    return readers.computeIfAbsent(partition, _ -> new EventBatchReader());
  }
}

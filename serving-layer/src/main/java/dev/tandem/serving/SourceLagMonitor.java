package dev.tandem.serving;

import static java.util.Objects.requireNonNullElse;

import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the as-of time of one source: the latest time such that lookups include every record that
 * Kafka had then. It samples the topic's high watermarks periodically, and a sample is complete
 * once the server has passed its offsets.
 */
final class SourceLagMonitor {
  /** The speed layer's heartbeat interval, plus a tolerance. */
  private static final Duration HEARTBEAT_TIMEOUT = Duration.ofSeconds(2);

  private static final long STALE_THRESHOLD_MICROS = 10 * Micros.SECOND;
  private static final int MAX_SAMPLES = 100;

  /** How long a strong lookup makes the sampler probe after every event batch. */
  private static final Duration REQUEST_LIFETIME = Duration.ofSeconds(10);

  private record Sample(ClockReading time, LogPosition end) {}

  /**
   * No committed record lies in {@code [from, to)}; if {@code endsAtRecord}, one lies at {@code
   * to}.
   */
  private record Gap(long from, long to, boolean endsAtRecord) {}

  private final int sourceIndex;
  private final Source source;
  private final Lake lake;
  private final TopicAdmin topics;
  private final KafkaConsumer<byte[], byte[]> probeConsumer;
  private final Deque<Sample> samples = new ArrayDeque<>();
  private final Map<Integer, Gap> gaps = new HashMap<>();

  /** The latest {@link System#nanoTime} for which a strong lookup needs a completed sample. */
  private final AtomicLong requestedNanos =
      new AtomicLong(System.nanoTime() - REQUEST_LIFETIME.toNanos());

  /** The time of the latest sample whose records are all visible. */
  private volatile @Nullable ClockReading completeAt;

  /** {@link #completeAt}, limited by the speed layer's last heartbeat. */
  private volatile @Nullable ClockReading asOf;

  private volatile @Nullable Integer openTransactionPartition;
  private @Nullable ClockReading sampledAt;
  private LogPosition logStart = LogPosition.START;

  /** Why the topic's offsets are no longer valid, or null. It is never reset. */
  private volatile @Nullable String topicProblem;

  /** The unread offsets that retention has deleted, or null. */
  private volatile @Nullable String deletedRange;

  /** The ingest batch of the source's last import; null until the lake has been read. */
  private volatile @Nullable Long lastImport;

  private String topicId = "";
  private volatile int partitions;
  private volatile long lag;

  SourceLagMonitor(
      int sourceIndex,
      Source source,
      Lake lake,
      TopicAdmin topics,
      KafkaConsumer<byte[], byte[]> probeConsumer) {
    this.sourceIndex = sourceIndex;
    this.source = source;
    this.lake = lake;
    this.topics = topics;
    this.probeConsumer = probeConsumer;
  }

  Source getSource() {
    return source;
  }

  /**
   * Returns the {@code as_of} of live values at wall time {@code now}; null until caught up once.
   */
  @Nullable Long getAsOf(long now) {
    ClockReading current = asOf;
    return current == null ? null : current.toCurrentWallMicros(now);
  }

  /** Returns whether lookups include all that Kafka had at {@code nanos}. */
  boolean isCompleteAt(long nanos) {
    ClockReading current = completeAt;
    return current != null && current.isAtOrAfter(nanos);
  }

  /** Requests a sample at or after {@code nanos}, and returns whether that is a new request. */
  boolean requestSample(long nanos) {
    return nanos - requestedNanos.getAndUpdate(old -> nanos - old > 0 ? nanos : old) > 0;
  }

  boolean hasPendingRequest() {
    long nanos = requestedNanos.get();
    return !isCompleteAt(nanos) && System.nanoTime() - nanos < REQUEST_LIFETIME.toNanos();
  }

  /** Returns whether lookups include the records before each partition's end offset. */
  boolean isVisible(MergedView mergedView, Map<Integer, Long> endOffsets) {
    return topicProblem == null
        && endOffsets.entrySet().stream()
            .allMatch(
                end -> mergedView.getVisibleOffset(sourceIndex, end.getKey()) >= end.getValue());
  }

  /** Returns what keeps new records from becoming visible, if it is more than lag. */
  Optional<String> findBlocker(MergedView mergedView) {
    return Optional.ofNullable(mergedView.getConsumer().getProblem())
        .or(() -> Optional.ofNullable(findProblem(mergedView)))
        .or(() ->
            Optional.ofNullable(openTransactionPartition)
                .map(partition ->
                    "A producer has an open transaction in partition "
                        + partition
                        + " of "
                        + source.topic()
                        + ", and Kafka withholds later records until it commits or aborts."));
  }

  /** Returns why the source's values are wrong however long the server waits, or null. */
  @Nullable String findProblem(MergedView mergedView) {
    String reportedRange = mergedView.getRealtimeView().getPosition().lostRanges().get(sourceIndex);
    String lostRange = reportedRange == null ? deletedRange : reportedRange;
    return topicProblem != null || lostRange == null
        ? topicProblem
        : "Kafka dropped "
            + lostRange
            + " of "
            + source.topic()
            + " before they were read. Import those records if you have them, then run 'tandem"
            + " batch --accept-loss'.";
  }

  /**
   * Returns whether values may lack an import, lost records, or records over 10 s old.
   *
   * @param asOfMicros the result of {@link #getAsOf} for {@code now}
   */
  boolean isStale(MergedView mergedView, @Nullable Long asOfMicros, long now) {
    return asOfMicros == null
        || now - asOfMicros > STALE_THRESHOLD_MICROS
        || requireNonNullElse(lastImport, Long.MAX_VALUE) > mergedView.getLastIngestBatch(source)
        || findProblem(mergedView) != null;
  }

  SourceStatus getStatus(MergedView mergedView) {
    long now = Micros.now();
    Long asOfMicros = getAsOf(now);
    return new SourceStatus(
        asOfMicros == null ? null : Micros.toInstant(asOfMicros),
        lag,
        isStale(mergedView, asOfMicros, now));
  }

  List<Long> getVisibleOffsets(MergedView mergedView) {
    return IntStream.range(0, partitions)
        .mapToObj(partition -> mergedView.getVisibleOffset(sourceIndex, partition))
        .toList();
  }

  /** Reads the lake, so it may block. A missing marker, as on an unmounted volume, is ignored. */
  void refreshLastImport() {
    lastImport = Math.max(requireNonNullElse(lastImport, 0L), lake.readLastImport(source));
  }

  /**
   * Samples the topic if {@code isPeriodic} or a sample is requested, and completes the samples
   * whose records are visible. Only the sampling thread calls this.
   */
  void updateSamples(MergedView mergedView, boolean isPeriodic) {
    if (isPeriodic || sampledAt == null || !sampledAt.isAtOrAfter(requestedNanos.get())) {
      takeSample(mergedView);
    } else if (!hasPendingRequest()) {
      return;
    }
    if (topicProblem == null && deletedRange == null) {
      completeSamples(mergedView);
    }
  }

  private void takeSample(MergedView mergedView) {
    ClockReading time = ClockReading.now();
    sampledAt = time;
    List<Long> visible = getVisibleOffsets(mergedView);
    // High watermarks, because Kafka acknowledges records beyond the last stable offset too.
    Sample sample = new Sample(time, topics.getHighWatermarks(source.topic()));
    partitions = sample.end().offsets().size();
    if (sample.end().topicId().isEmpty()) {
      // A broker that is starting reports no topics yet.
      return;
    }
    topicId = topicId.isEmpty() ? sample.end().topicId() : topicId;
    if (topicProblem != null
        || !topicId.equals(sample.end().topicId())
        || !mergedView.getCutoffOffsets(sourceIndex).appliesTo(topicId)
        || IntStream.range(0, visible.size())
            .anyMatch(partition -> visible.get(partition) > sample.end().getOffset(partition))) {
      topicProblem =
          "The topic "
              + source.topic()
              + " was deleted, recreated or truncated, so its offsets no longer say what has been"
              + " counted. Give the source a new topic in the definition, and run 'tandem batch'.";
      return;
    }

    if (samples.size() == MAX_SAMPLES) {
      samples.removeLast();
    }
    LogPosition start = topics.getLogStartOffsets(source.topic());
    logStart = start;
    deletedRange = findDeletedRange(mergedView, start);
    samples.add(sample);
    lag =
        IntStream.range(0, partitions)
            .mapToLong(partition ->
                Math.max(
                    0,
                    sample.end().getOffset(partition)
                        - Math.max(
                            start.getOffset(partition),
                            getFirstUnreadOffset(mergedView, partition))))
            .sum();
  }

  private void completeSamples(MergedView mergedView) {
    while (!samples.isEmpty() && hasPassed(mergedView, logStart, samples.getFirst().end())) {
      ClockReading time = samples.removeFirst().time();
      openTransactionPartition = null;
      // asOf is written first, so that a strong lookup that completeAt releases reports it.
      advanceAsOf(mergedView, time);
      completeAt = time;
    }
  }

  private void advanceAsOf(MergedView mergedView, ClockReading sampleTime) {
    Long heartbeatNanos = mergedView.getConsumer().getLastEventBatchNanos();
    if (heartbeatNanos != null) {
      ClockReading limitedTime = sampleTime.limitTo(heartbeatNanos + HEARTBEAT_TIMEOUT.toNanos());
      ClockReading previous = asOf;
      if (previous == null || !previous.isAtOrAfter(limitedTime.nanos())) {
        asOf = limitedTime;
      }
    }
  }

  /** Returns the first offset that may have a record which lookups do not include. */
  private long getFirstUnreadOffset(MergedView mergedView, int partition) {
    long visible = mergedView.getVisibleOffset(sourceIndex, partition);
    Gap gap = gaps.get(partition);
    return gap != null && gap.from() == visible ? gap.to() : visible;
  }

  /**
   * Returns the unread offsets before the log start offsets {@code start}, or null. The speed layer
   * reports such a gap only once it has read a record after it.
   */
  private @Nullable String findDeletedRange(MergedView mergedView, LogPosition start) {
    for (int partition = 0; partition < start.offsets().size(); partition++) {
      long visible = mergedView.getVisibleOffset(sourceIndex, partition);
      long firstUnreadOffset = getFirstUnreadOffset(mergedView, partition);
      // Offsets that were deleted before Tandem first read the partition are not data loss:
      // retention has usually trimmed a topic that predates the project.
      if (start.getOffset(partition) > firstUnreadOffset
          && (visible > 0 || !mergedView.getCutoffOffsets(sourceIndex).topicId().isEmpty())) {
        return RealtimePosition.formatOffsetRange(
            partition, firstUnreadOffset, start.getOffset(partition));
      }
    }
    return null;
  }

  private boolean hasPassed(MergedView mergedView, LogPosition start, LogPosition end) {
    return IntStream.range(0, end.offsets().size())
        .allMatch(partition ->
            hasPassed(
                partition,
                mergedView.getVisibleOffset(sourceIndex, partition),
                start.getOffset(partition),
                end.getOffset(partition)));
  }

  /**
   * Returns whether no committed record lies between {@code visible} and {@code end}. Transaction
   * markers and aborted records have offsets too, so this may have to read the range.
   */
  private boolean hasPassed(int partition, long visible, long start, long end) {
    if (visible >= end) {
      return true;
    }
    Gap gap = gaps.get(partition);
    if (gap == null || gap.from() != visible) {
      gap = new Gap(visible, visible, false);
      gaps.put(partition, gap);
      // The range probably has records that are still in the speed layer. Unless a strong lookup is
      // waiting, read it only if the visible offset is unchanged at the next call.
      if (!hasPendingRequest()) {
        return false;
      }
    }
    if (gap.to() < end && !gap.endsAtRecord()) {
      long from = Math.max(gap.to(), start);
      long stableEnd =
          Math.min(end, topics.getLastStableOffsets(source.topic()).getOffset(partition));
      RangeReader reader =
          new RangeReader(
              probeConsumer, new TopicPartition(source.topic(), partition), from, stableEnd);
      gap =
          reader.hasNext()
              ? new Gap(visible, reader.next().offset(), true)
              : new Gap(visible, Math.max(from, stableEnd), false);
      gaps.put(partition, gap);
      openTransactionPartition = !gap.endsAtRecord() && gap.to() < end ? partition : null;
    }
    return gap.to() >= end;
  }
}

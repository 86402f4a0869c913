package dev.tandem.alerting;

import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.alert.LatestEventTimes;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.kafka.wire.EventBatchReader;
import dev.tandem.serving.ServingLayer;
import dev.tandem.serving.SourceStatus;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates the alerts of one serving layer in rounds, starting from the last committed checkpoint.
 * Not thread-safe. After a failure, close it and create a new instance.
 */
public final class AlertEvaluator implements AutoCloseable {
  private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(10);

  private final ServingLayer layer;
  private final BooleanSupplier cancelled;
  private final Project project;
  private final AlertTopics alertTopics;
  private final TopicAdmin topicAdmin;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final AlertStateTable keyStates;
  private final List<AlertKeyTracker> trackers = new ArrayList<>();
  private final Map<String, Watermark> watermarks;
  private final String definitionHash;
  private AlertCheckpoint committed;
  private long nextCheckpointNanos = System.nanoTime();
  private LogPosition position;
  private long batchViewVersion = -1;

  /**
   * Fences the previous leader and loads its state from Kafka.
   *
   * @param layer supplies the definition and the feature values; the caller closes it
   * @param kafka creates the clients, which {@link #close} closes
   */
  public AlertEvaluator(ServingLayer layer, KafkaClientFactory kafka) {
    this(layer, kafka, () -> false);
  }

  /**
   * Fences the previous leader and loads its state.
   *
   * @param cancelled polled throughout a round; once it is true, the round commits nothing and
   *     throws {@link CancellationException}
   */
  AlertEvaluator(ServingLayer layer, KafkaClientFactory kafka, BooleanSupplier cancelled) {
    this.cancelled = cancelled;
    this.layer = layer;
    this.project = layer.getProject();
    this.definitionHash = AlertKeyState.hashText(project.plan().text());
    this.alertTopics = new AlertTopics(project, kafka);
    AlertTopics.CommittedState state;
    try {
      state = alertTopics.restoreState();
    } catch (RuntimeException e) {
      alertTopics.close();
      throw e;
    }
    this.topicAdmin = kafka.createTopicAdmin();
    this.consumer = kafka.createConsumer();
    this.committed = state.checkpoint();
    this.keyStates = new AlertStateTable(project, state.keyStates());
    this.watermarks = new HashMap<>(committed.watermarks());
    this.position = committed.position();
    for (Alert alert : project.plan().alerts()) {
      AlertCheckpoint.StepRange stepRange =
          committed.alerts().getOrDefault(alert.name(), AlertCheckpoint.StepRange.NONE);
      // An edited definition applies from the next step, and corrects no earlier evaluation.
      boolean edited =
          !committed.definitionHash().equals(definitionHash)
              && stepRange.lastEvaluatedStep() != Long.MIN_VALUE;
      trackers.add(
          new AlertKeyTracker(
              alert,
              edited
                  ? new AlertCheckpoint.StepRange(
                      alert.every().next(stepRange.lastEvaluatedStep()),
                      stepRange.lastEvaluatedStep())
                  : stepRange));
    }
  }

  /** Returns the serving layer that was passed to the constructor. */
  public ServingLayer getLayer() {
    return layer;
  }

  /**
   * Returns the last step of {@code alert} whose messages are committed, in epoch microseconds, or
   * {@link Long#MIN_VALUE} if there is none.
   */
  public long getLastEvaluatedStep(Alert alert) {
    return committed
        .alerts()
        .getOrDefault(alert.name(), AlertCheckpoint.StepRange.NONE)
        .lastEvaluatedStep();
  }

  /**
   * Reads the events and the batch view that the serving layer has loaded since the last round,
   * evaluates the steps that are due, and commits the resulting messages. The serving layer must be
   * ready.
   *
   * @throws org.apache.kafka.common.KafkaException if the commit fails, as when another leader has
   *     fenced this one
   */
  public void runRound() {
    // Read the source statuses first, so that the position covers every event that Kafka had at
    // their as-of times.
    Map<String, SourceStatus> sources = layer.getSourceStatuses();
    Manifest manifest = layer.getManifest();
    LogPosition servedPosition = layer.getSpeedOffsets();
    long erasureCount = manifest == null ? 0 : manifest.deployment().erasureCount();
    if (erasureCount > committed.erasureCount()) {
      // Apply only the new tombstones: a key that was erased earlier may have new events since.
      ErasureTombstones newTombstones =
          new ErasureTombstones(
              project
                  .lake()
                  .readTombstones()
                  .tombstones()
                  .subList((int) committed.erasureCount(), (int) erasureCount));
      keyStates.listStates().stream()
          .filter(keyState -> newTombstones.containsKey(keyState.columns()))
          .forEach(keyStates::deleteState);
    }
    boolean contiguous = consumeEvents(servedPosition);
    long version = manifest == null ? 0 : manifest.version();
    if (version != batchViewVersion || !contiguous) {
      rescanKeys(version != committed.batchViewVersion() || !contiguous);
    }
    batchViewVersion = version;
    sources.forEach((name, source) -> advanceWatermark(name, source, manifest));
    for (AlertKeyTracker tracker : trackers) {
      long time =
          watermarks
              .getOrDefault(tracker.getAlert().view().source().name(), Watermark.START)
              .time();
      if (time != Watermark.NONE) {
        tracker.evaluateSteps(layer, manifest, time, keyStates, this::throwIfCancelled);
      }
    }
    AlertCheckpoint next =
        new AlertCheckpoint(
            definitionHash,
            batchViewVersion,
            erasureCount,
            position,
            Map.copyOf(watermarks),
            trackers.stream()
                .collect(
                    Collectors.toMap(
                        tracker -> tracker.getAlert().name(), AlertKeyTracker::getStepRange)));
    if (keyStates.hasUncommittedChanges()
        || !next.alerts().equals(committed.alerts())
        || System.nanoTime() - nextCheckpointNanos >= 0) {
      keyStates.commit(alertTopics, next);
      committed = next;
      nextCheckpointNanos = System.nanoTime() + CHECKPOINT_INTERVAL.toNanos();
    }
  }

  @Override
  public void close() {
    alertTopics.close();
    consumer.close(org.apache.kafka.clients.consumer.CloseOptions.timeout(Duration.ZERO));
    topicAdmin.close();
  }

  /**
   * Passes the speed topic's events up to {@code endPosition} to the key trackers. Returns false if
   * there is a gap, because the topic was recreated or records were deleted unread.
   */
  private boolean consumeEvents(LogPosition endPosition) {
    if (endPosition.equals(position) || trackers.isEmpty()) {
      return true;
    }
    boolean sameTopic = position.topicId().equals(endPosition.topicId());
    boolean contiguous = sameTopic;
    LogPosition start = topicAdmin.getLogStartOffsets(project.getSpeedName());
    List<Long> offsets = new ArrayList<>();
    for (int partition = 0; partition < endPosition.offsets().size(); partition++) {
      long startOffset =
          Math.max(start.getOffset(partition), sameTopic ? position.getOffset(partition) : 0);
      contiguous &= startOffset == position.getOffset(partition);
      if (startOffset < endPosition.getOffset(partition)) {
        EventBatchReader reader = new EventBatchReader();
        new RangeReader(
                consumer,
                new TopicPartition(project.getSpeedName(), partition),
                startOffset,
                endPosition.getOffset(partition))
            .forEachRemaining(record -> reader.read(record).ifPresent(this::trackEvents));
      }
      offsets.add(Math.max(startOffset, endPosition.getOffset(partition)));
    }
    position = new LogPosition(endPosition.topicId(), offsets);
    return contiguous;
  }

  private void throwIfCancelled() {
    if (cancelled.getAsBoolean()) {
      throw new CancellationException();
    }
  }

  private void trackEvents(EventBatch eventBatch) {
    throwIfCancelled();
    String source = project.plan().sources().get(eventBatch.source()).name();
    Watermark watermark = watermarks.getOrDefault(source, Watermark.START);
    LatestEventTimes latest = watermark.latestEventTimes();
    long now = Micros.now();
    for (EventBatch.Event event : eventBatch.events()) {
      latest = latest.withTime(event.time(), now);
      event.forEachKey(
          project.plan(),
          (key, _) -> trackers.forEach(tracker -> tracker.trackEvent(key, event.time())));
    }
    watermarks.put(source, new Watermark(watermark.time(), watermark.sourceAsOf(), latest));
  }

  /**
   * Advances a source's watermark. A batch view serves no lookup before its earliest time, so it
   * sets a lower bound.
   */
  private void advanceWatermark(
      String sourceName, SourceStatus source, @Nullable Manifest manifest) {
    Watermark watermark = watermarks.getOrDefault(sourceName, Watermark.START);
    long minTime =
        manifest == null
            ? Watermark.NONE
            : manifest.asOf() - (watermark.time() == Watermark.NONE ? 0 : Micros.HOUR);
    if (source.asOf() != null) {
      watermarks.put(sourceName, watermark.advanceTo(Micros.of(source.asOf()), minTime));
    }
  }

  /**
   * Registers every stored key with the trackers, and resolves and deletes each key state whose
   * alert or key no longer exists.
   */
  private void rescanKeys(boolean mayHaveChanged) {
    if (!trackers.isEmpty()) {
      layer.forEachKey(key -> {
        throwIfCancelled();
        trackers.forEach(tracker -> tracker.trackStoredKey(key, mayHaveChanged));
      });
    }
    Set<String> trackedRecordKeys =
        trackers.stream().flatMap(AlertKeyTracker::streamRecordKeys).collect(Collectors.toSet());
    for (AlertKeyState keyState : keyStates.listStates()) {
      if (!trackedRecordKeys.contains(keyState.computeRecordKey())) {
        AlertCheckpoint.StepRange stepRange =
            committed.alerts().getOrDefault(keyState.alert(), AlertCheckpoint.StepRange.NONE);
        long resolveTime =
            Math.max(keyState.lastMessageStep(), stepRange.lastEvaluatedStep()) + Micros.SECOND;
        keyStates.applyResult(
            keyState,
            resolveTime,
            new KeyEvaluation.Result(
                keyState.isFiringBefore(resolveTime)
                    ? List.of(
                        new AlertTransition(keyState.alert(), keyState.key(), false, resolveTime))
                    : List.of(),
                null),
            resolveTime - 1,
            Long.MAX_VALUE);
      }
    }
  }
}

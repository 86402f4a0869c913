package dev.tandem.alerting;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.serving.AlertStatus;
import dev.tandem.storage.Project;
import dev.tandem.storage.document.JsonDocuments;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tails the alert state topic on its own thread. Progress is measured from what is committed there,
 * so every server reports it, also when the leader is stuck or there is none.
 */
final class AlertMonitor implements AutoCloseable {
  /**
   * The topic's contents at the latest poll.
   *
   * @param checkpointNanos the {@link System#nanoTime} at which {@code checkpoint} was read
   * @param errorCounts the number of keys with an error, by alert name
   */
  private record Observation(
      AlertCheckpoint checkpoint, long checkpointNanos, Map<String, Long> errorCounts) {}

  private final Supplier<Project> project;
  private final KafkaConsumer<byte[], byte[]> consumer;

  /** The alert name of each key state that has an error, by record key. */
  private final Map<String, String> alertsWithError = new HashMap<>();

  private final PeriodicTask pollTask;
  private final AlertStateCodec codec = new AlertStateCodec();
  private long nextOffset;
  private volatile Observation observation = createEmptyObservation();

  /** {@code project} supplies the active definition. */
  AlertMonitor(Supplier<Project> project, KafkaClientFactory kafka) {
    this.project = project;
    this.consumer = kafka.createConsumer();
    this.pollTask = new PeriodicTask("alert-monitor", Duration.ofSeconds(1), this::pollState);
  }

  /**
   * Returns each declared alert's progress, by name. It does not block, and any thread may call it.
   */
  Map<String, AlertStatus.Progress> getProgress() {
    Observation latest = observation;
    // A lower bound that needs neither a checkpoint nor the leader's clock.
    Duration checkpointAge = Duration.ofNanos(System.nanoTime() - latest.checkpointNanos());
    Map<String, AlertStatus.Progress> progress = new LinkedHashMap<>();
    for (Alert alert : project.get().plan().alerts()) {
      Watermark watermark = latest.checkpoint().watermarks().get(alert.view().source().name());
      Duration inputAge =
          Duration.of(
              watermark == null ? 0 : Micros.now() - watermark.sourceAsOf(), ChronoUnit.MICROS);
      progress.put(
          alert.name(),
          new AlertStatus.Progress(
              Collections.max(List.of(checkpointAge, inputAge)),
              latest.errorCounts().getOrDefault(alert.name(), 0L)));
    }
    return progress;
  }

  @Override
  public void close() {
    pollTask.interrupt();
    pollTask.close();
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  private void pollState() {
    Project active = project.get();
    if (active.plan().alerts().isEmpty()) {
      observation = createEmptyObservation();
      return;
    }
    TopicPartition partition = new TopicPartition(active.getAlertStateTopic(), 0);
    consumer.assign(List.of(partition));
    long end = consumer.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
    if (end == nextOffset) {
      return;
    }
    if (end < nextOffset) {
      // The topic was recreated or truncated.
      alertsWithError.clear();
      nextOffset = 0;
    }
    long start =
        Math.max(
            nextOffset, consumer.beginningOffsets(List.of(partition)).getOrDefault(partition, 0L));
    byte @Nullable [] checkpoint = null;
    for (RangeReader records = new RangeReader(consumer, partition, start, end);
        records.hasNext(); ) {
      ConsumerRecord<byte[], byte[]> record = records.next();
      String key = new String(record.key(), UTF_8);
      if (key.equals(AlertTopics.CHECKPOINT_KEY)) {
        checkpoint = record.value();
      } else {
        codec.decode(
            partition.topic(),
            key,
            record.value(),
            (recordKey, keyState) ->
                alertsWithError.compute(
                    recordKey,
                    (_, _) ->
                        keyState == null || keyState.error() == null ? null : keyState.alert()));
      }
    }
    // Every transaction ends with a checkpoint.
    if (checkpoint != null) {
      observation =
          new Observation(
              JsonDocuments.parse(checkpoint, AlertCheckpoint.class, partition.topic()),
              System.nanoTime(),
              alertsWithError.values().stream()
                  .collect(Collectors.groupingBy(Function.identity(), Collectors.counting())));
    }
    nextOffset = end;
  }

  private static Observation createEmptyObservation() {
    return new Observation(AlertCheckpoint.NONE, System.nanoTime(), Map.of());
  }
}

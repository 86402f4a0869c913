package dev.tandem.speed;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.RecordMetadata;

/**
 * The partitions in which a consumer's position was out of range, so that Kafka Streams reset it.
 * While a task runs, that is the only way to skip deleted records. Any other gap in the offsets
 * consists of transaction markers and aborted records. Thread-safe.
 */
final class OffsetResets {
  private final Map<TopicPartition, Long> invalidPositions = new ConcurrentHashMap<>();

  void addAll(Map<TopicPartition, Long> positions) {
    invalidPositions.putAll(positions);
  }

  /** Returns whether {@code record} is the first one after a reset, and clears that reset. */
  boolean clearIfPassed(RecordMetadata record) {
    if (invalidPositions.isEmpty()) {
      return false;
    }
    TopicPartition partition = new TopicPartition(record.topic(), record.partition());
    Long position = invalidPositions.get(partition);
    // Records that were fetched before the reset can still be waiting in the task's buffer.
    return position != null
        && record.offset() >= position
        && invalidPositions.remove(partition, position);
  }
}

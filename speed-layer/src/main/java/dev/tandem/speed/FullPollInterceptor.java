package dev.tandem.speed;

import dev.tandem.features.annotation.Internal;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Detects a backlog: a stream thread has one if its last poll returned {@code max.poll.records}
 * records. Public only because Kafka instantiates it by reflection.
 */
@Internal
public final class FullPollInterceptor implements ConsumerInterceptor<byte[], byte[]> {
  static final int MAX_POLL_RECORDS = 1_000;

  private static final ThreadLocal<Boolean> WAS_LAST_POLL_FULL =
      ThreadLocal.withInitial(() -> false);

  /** Returns whether the last poll of the calling thread was full. */
  static boolean hasBacklog() {
    return WAS_LAST_POLL_FULL.get();
  }

  @Override
  public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
    WAS_LAST_POLL_FULL.set(records.count() == MAX_POLL_RECORDS);
    return records;
  }

  @Override
  public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}

package dev.tandem.kafka;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/**
 * Iterates over the committed records in an offset range of one partition. The range can have gaps
 * from transaction markers, aborted transactions and compaction. {@link #hasNext} throws a {@link
 * TandemException} if the position does not advance for 30 seconds. Not thread-safe.
 */
public final class RangeReader implements Iterator<ConsumerRecord<byte[], byte[]>> {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final TopicPartition partition;
  private final long endOffset;
  private Iterator<ConsumerRecord<byte[], byte[]>> polledRecords = Collections.emptyIterator();

  /**
   * Replaces the assignment of {@code consumer}, which the caller still closes.
   *
   * @param startOffset the first offset
   * @param endOffset the end offset, exclusive
   */
  public RangeReader(
      KafkaConsumer<byte[], byte[]> consumer,
      TopicPartition partition,
      long startOffset,
      long endOffset) {
    this.consumer = consumer;
    this.partition = partition;
    this.endOffset = endOffset;
    consumer.assign(List.of(partition));
    consumer.seek(partition, startOffset);
  }

  @Override
  public boolean hasNext() {
    long deadline = System.nanoTime() + KafkaClientFactory.TIMEOUT.toNanos();
    while (!polledRecords.hasNext() && consumer.position(partition) < endOffset) {
      long previousPosition = consumer.position(partition);
      polledRecords =
          consumer.poll(POLL_TIMEOUT).records(partition).stream()
              .filter(record -> record.offset() < endOffset)
              .iterator();
      if (consumer.position(partition) > previousPosition) {
        deadline = System.nanoTime() + KafkaClientFactory.TIMEOUT.toNanos();
      } else if (System.nanoTime() - deadline > 0) {
        throw new TandemException(
            ErrorCode.UNAVAILABLE,
            "Kafka returned no records of "
                + partition
                + " past offset "
                + previousPosition
                + ", before the end offset "
                + endOffset
                + ". Check that it is running.");
      }
    }
    return polledRecords.hasNext();
  }

  @Override
  public ConsumerRecord<byte[], byte[]> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return polledRecords.next();
  }
}

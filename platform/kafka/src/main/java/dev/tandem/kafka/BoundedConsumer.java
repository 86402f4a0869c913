package dev.tandem.kafka;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * A consumer whose polls return about {@link #MAX_POLL_BYTES} of values at most. Kafka's own fetch
 * limits count compressed bytes, so one fetch can otherwise expand to more than the heap.
 */
public class BoundedConsumer extends KafkaConsumer<byte[], byte[]> {
  static final int MAX_POLL_BYTES = 8 << 20;

  /**
   * When a deserializer throws, a poll that already has records returns those, and the next poll
   * deserializes the same record again. The first record of a poll is never refused.
   */
  private static final class LimitingDeserializer implements Deserializer<byte[]> {
    private long polledBytes;

    @Override
    public byte @Nullable [] deserialize(String topic, byte @Nullable [] value) {
      if (polledBytes > MAX_POLL_BYTES) {
        throw new SerializationException("The poll ends after " + polledBytes + " bytes");
      }
      polledBytes += value == null ? 0 : value.length;
      return value;
    }
  }

  private final LimitingDeserializer deserializer;

  /** Creates a consumer of byte arrays with the consumer properties {@code config}. */
  public BoundedConsumer(Map<String, Object> config) {
    LimitingDeserializer values = new LimitingDeserializer();
    super(config, new ByteArrayDeserializer(), values);
    this.deserializer = values;
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    deserializer.polledBytes = 0;
    return super.poll(timeout);
  }
}

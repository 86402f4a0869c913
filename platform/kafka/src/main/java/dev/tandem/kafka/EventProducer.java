package dev.tandem.kafka;

import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.wire.RecordSizes;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Sends payloads unchanged to source topics. Thread-safe. The caller closes it. */
public final class EventProducer implements AutoCloseable {
  /**
   * The header of a historical record, whose arrival time is its event time and not its send time.
   */
  private static final String HISTORY_HEADER = "tandem-history";

  private final KafkaClientFactory kafka;
  private final KafkaProducer<byte[], byte[]> producer;
  private final PayloadLimits payloadLimits;
  private volatile @Nullable KafkaProducer<byte[], byte[]> gzipProducer;

  public EventProducer(KafkaClientFactory kafka) {
    this.kafka = kafka;
    this.producer = kafka.createProducer();
    this.payloadLimits = new PayloadLimits(kafka);
  }

  /**
   * Returns the Kafka timestamp of {@code record} in microseconds; null if it is historical or has
   * no timestamp.
   */
  public static @Nullable Long getArrivalTime(ConsumerRecord<?, ?> record) {
    boolean hasArrivalTime =
        record.headers().lastHeader(HISTORY_HEADER) == null && record.timestamp() >= 0;
    return hasArrivalTime
        ? Math.min(record.timestamp(), Micros.MAX / Micros.MILLISECOND) * Micros.MILLISECOND
        : null;
  }

  /** Returns the size limits that a caller checks before it sends. */
  public PayloadLimits getPayloadLimits() {
    return payloadLimits;
  }

  /** Returns the cluster that this sends to. */
  public KafkaClientFactory getClientFactory() {
    return kafka;
  }

  /**
   * Starts a series of records to the topic of {@code source}.
   *
   * @param history whether the records are historical, so that their arrival time is their event
   *     time
   */
  public Delivery startDelivery(Source source, boolean history) {
    return new Delivery(source.topic(), history);
  }

  @Override
  public void close() {
    listProducers().forEach(open -> open.close(KafkaClientFactory.TIMEOUT));
  }

  private Stream<KafkaProducer<byte[], byte[]>> listProducers() {
    return Stream.concat(Stream.of(producer), Stream.ofNullable(gzipProducer));
  }

  /**
   * Returns the producer for records near 1 MiB, which fit a topic's default limit only if they are
   * compressed. LZ4 cannot shrink random text, while gzip's entropy coding shrinks any valid JSON.
   */
  private synchronized KafkaProducer<byte[], byte[]> getGzipProducer() {
    if (gzipProducer == null) {
      gzipProducer = kafka.createProducer(Map.of(ProducerConfig.COMPRESSION_TYPE_CONFIG, "gzip"));
    }
    return gzipProducer;
  }

  /** A series of asynchronous sends to one topic. Thread-safe. */
  public final class Delivery {
    private final String topic;
    private final boolean history;
    private final Map<Integer, Long> endOffsets = new ConcurrentHashMap<>();
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

    private Delivery(String topic, boolean history) {
      this.topic = topic;
      this.history = history;
    }

    /**
     * Sends {@code payload}, which is in the source's record format, without waiting for the
     * acknowledgement.
     *
     * @throws dev.tandem.features.error.TandemException if a send of this series has failed
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
    public void send(byte[] payload) {
      // The record gets the current time: with an old event time as its timestamp, retention could
      // delete it at once.
      ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, payload);
      if (history) {
        record.headers().add(HISTORY_HEADER, new byte[0]);
      }
      (payload.length > RecordSizes.MAX_VALUE_BYTES ? getGzipProducer() : producer)
          .send(
              record,
              (metadata, error) -> {
                if (error == null) {
                  endOffsets.merge(metadata.partition(), metadata.offset() + 1, Math::max);
                } else {
                  failure.compareAndSet(null, error);
                }
              });
      throwIfFailed();
    }

    /**
     * Waits until Kafka has acknowledged every record.
     *
     * @return the offset after the last record, by partition
     * @throws dev.tandem.features.error.TandemException if a send has failed
     */
    public Map<Integer, Long> finish() {
      listProducers().forEach(KafkaProducer::flush);
      throwIfFailed();
      return Map.copyOf(endOffsets);
    }

    private void throwIfFailed() {
      Exception error = failure.get();
      if (error != null) {
        throw kafka.wrapFailure("sending to " + topic, error);
      }
    }
  }
}

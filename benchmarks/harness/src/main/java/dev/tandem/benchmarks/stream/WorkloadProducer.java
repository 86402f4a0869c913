package dev.tandem.benchmarks.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.benchmarks.workload.Payment;
import dev.tandem.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Produces a workload to a new topic, in order and round-robin across partitions. */
public final class WorkloadProducer implements AutoCloseable {
  private final String topic;
  private final Workload workload;
  private final KafkaProducer<byte[], byte[]> plain;
  private final KafkaProducer<byte[], byte[]> transactional;
  private final AtomicLongArray endOffsets = new AtomicLongArray(BrokerProcess.PARTITIONS);
  private long nextIndex;
  private long recordCount;
  private double totalAmount;
  private volatile @Nullable Exception failure;

  public WorkloadProducer(BrokerProcess broker, String topic, Workload workload) throws Exception {
    this.topic = topic;
    this.workload = workload;
    broker.createTopic(topic);
    plain = createProducer(broker, Map.of());
    transactional =
        createProducer(
            broker,
            Map.of(
                "transactional.id",
                topic + "-feed",
                "transaction.timeout.ms",
                900_000,
                "linger.ms",
                100));
    transactional.initTransactions();
  }

  /**
   * Writes the events before {@code time} in an open transaction, which hides them until {@link
   * #commitTransaction}. Then writes a marker event at {@code time} to each partition, for the
   * peers that close windows by watermark.
   */
  public void writeUncommitted(long time) {
    transactional.beginTransaction();
    for (long end = workload.findFirstIndexAt(time); nextIndex < end; nextIndex++) {
      writeUncommitted(workload.generateEvent(nextIndex));
    }
    for (int partition = 0; partition < BrokerProcess.PARTITIONS; partition++) {
      writeUncommitted(new Payment("marker-" + recordCount, "marker", "none", 1, time));
    }
    transactional.flush();
  }

  public void commitTransaction() {
    transactional.commitTransaction();
  }

  /** Returns the workload's next {@code count} events, which the caller must send. */
  public List<byte[]> takeNextEvents(long count) {
    nextIndex += count;
    return workload
        .generateEvents(nextIndex - count, nextIndex)
        .map(event -> event.toJson().getBytes(UTF_8))
        .toList();
  }

  public void send(byte[] record) {
    send(plain, record);
  }

  public long getRecordCount() {
    return recordCount;
  }

  /** Returns the sum of the amounts of all records written in transactions. */
  public double getTotalAmount() {
    return totalAmount;
  }

  /** Returns the end offset (exclusive) of each partition. */
  public List<Long> getEndOffsets() {
    return IntStream.range(0, endOffsets.length()).mapToObj(endOffsets::get).toList();
  }

  @Override
  public void close() {
    plain.close(Duration.ofSeconds(10));
    transactional.close(Duration.ofSeconds(10));
  }

  private void writeUncommitted(Payment event) {
    totalAmount += event.amount();
    send(transactional, event.toJson().getBytes(UTF_8));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback records failures.
  private void send(KafkaProducer<byte[], byte[]> producer, byte[] record) {
    if (failure != null) {
      throw new IllegalStateException("Failed to produce a record to Kafka", failure);
    }
    int partition = (int) (recordCount++ % BrokerProcess.PARTITIONS);
    producer.send(
        new ProducerRecord<>(topic, partition, null, record),
        (metadata, error) -> {
          if (error == null) {
            endOffsets.accumulateAndGet(partition, metadata.offset() + 1, Math::max);
          } else {
            failure = error;
          }
        });
  }

  private static KafkaProducer<byte[], byte[]> createProducer(
      BrokerProcess broker, Map<String, Object> extraSettings) {
    Map<String, Object> settings = new HashMap<>(extraSettings);
    settings.putAll(
        Map.of(
            "bootstrap.servers",
            broker.address(),
            "compression.type",
            "lz4",
            "batch.size",
            256 << 10));
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }
}

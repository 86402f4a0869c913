package dev.tandem.integration.fault;

import dev.tandem.kafka.KafkaClientFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiPredicate;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Produces to the source's topic, and records the partition and offset of each acknowledged event.
 */
final class SourceProducer implements AutoCloseable {
  private record Acknowledgement(LedgerEvent event, int partition, long offset) {}

  private final String topic;
  private final KafkaProducer<String, String> producer;
  private final Queue<Acknowledgement> acknowledgements = new ConcurrentLinkedQueue<>();
  private final KafkaClientFactory kafka;

  SourceProducer(KafkaClientFactory kafka, String topic) {
    this.kafka = kafka;
    this.topic = topic;
    this.producer = createProducer(Map.of("compression.type", "lz4"));
  }

  String getTopic() {
    return topic;
  }

  /** Creates another producer for the same cluster, with {@code settings}. */
  KafkaProducer<String, String> createProducer(Map<String, Object> settings) {
    Map<String, Object> config = new HashMap<>(settings);
    config.put("bootstrap.servers", kafka.servers());
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  /** The record key is unrelated to the entity key, and differs between duplicates. */
  void send(List<LedgerEvent> events) {
    events.forEach(event -> send(producer, null, String.valueOf(System.nanoTime()), event));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
  void send(
      KafkaProducer<String, String> targetProducer,
      Integer partition,
      String key,
      LedgerEvent event) {
    targetProducer.send(
        new ProducerRecord<>(topic, partition, key, event.toJson()),
        (metadata, failure) -> {
          if (failure == null) {
            acknowledge(event, metadata);
          }
        });
  }

  void acknowledge(LedgerEvent event, RecordMetadata metadata) {
    event.acknowledge(Instant.now());
    acknowledgements.add(new Acknowledgement(event, metadata.partition(), metadata.offset()));
  }

  /** Waits until every sent record is acknowledged or has failed. */
  void flush() {
    producer.flush();
  }

  /** Returns the events whose partition and offset match {@code filter}. */
  List<LedgerEvent> findEvents(BiPredicate<Integer, Long> filter) {
    flush();
    return acknowledgements.stream()
        .filter(
            acknowledgement -> filter.test(acknowledgement.partition(), acknowledgement.offset()))
        .map(Acknowledgement::event)
        .toList();
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}

package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** Producers and topics that behave unlike Tandem's own. */
final class ProducerFaults {
  private static final Map<String, Object> TRANSACTIONAL =
      Map.of("transactional.id", "faults", "transaction.timeout.ms", 600_000);

  private ProducerFaults() {}

  static void abortTransactions(DistributedSystem system) {
    try (KafkaProducer<String, String> producer =
        system.getSourceProducer().createProducer(TRANSACTIONAL)) {
      producer.initTransactions();
      runTransaction(system, producer, false, () -> {});
      runTransaction(system, producer, true, () -> {});
      runTransaction(system, producer, false, () -> {});
    }
  }

  /**
   * Read-committed consumers cannot see the records after an open transaction, although they are
   * acknowledged.
   */
  static void leaveTransactionOpen(DistributedSystem system) {
    try (KafkaProducer<String, String> producer =
        system.getSourceProducer().createProducer(TRANSACTIONAL)) {
      producer.initTransactions();
      runTransaction(
          system,
          producer,
          system.random.nextBoolean(),
          () -> system.waitUnderLoad(Duration.ofSeconds(2)));
    }
  }

  /** Each event with an id is sent again, to a partition chosen at random. */
  static void sendWithoutKeys(DistributedSystem system) {
    int partitions = system.getHighWatermarks().offsets().size();
    try (KafkaProducer<String, String> producer =
        system.getSourceProducer().createProducer(Map.of())) {
      for (LedgerEvent event : system.ledger.generateEvents(100)) {
        system.getSourceProducer().send(producer, null, null, event);
        if (event.hasId()) {
          system.getSourceProducer().send(producer, system.random.nextInt(partitions), null, event);
        }
      }
    }
  }

  static void addPartition(DistributedSystem system) {
    int added = system.getHighWatermarks().offsets().size();
    system.callAdmin(admin ->
        admin
            .createPartitions(
                Map.of(system.getSourceProducer().getTopic(), NewPartitions.increaseTo(added + 1)))
            .all());
    try (KafkaProducer<String, String> producer =
        system.getSourceProducer().createProducer(Map.of())) {
      system
          .ledger
          .generateEvents(50)
          .forEach(event -> system.getSourceProducer().send(producer, added, null, event));
    }
    assertThat(system.getHighWatermarks().getOffset(added)).isGreaterThanOrEqualTo(50);
  }

  private static void runTransaction(
      DistributedSystem system,
      KafkaProducer<String, String> producer,
      boolean commit,
      Runnable whileOpen) {
    producer.beginTransaction();
    Map<LedgerEvent, Future<RecordMetadata>> sent = new LinkedHashMap<>();
    for (LedgerEvent event : system.ledger.generateEvents(20)) {
      if (!commit) {
        event.markAborted();
      }
      String key = String.valueOf(sent.size());
      sent.put(
          event,
          producer.send(
              new ProducerRecord<>(system.getSourceProducer().getTopic(), key, event.toJson())));
    }
    producer.flush();
    whileOpen.run();
    if (commit) {
      producer.commitTransaction();
      sent.forEach(
          (event, metadata) -> system.getSourceProducer().acknowledge(event, metadata.resultNow()));
    } else {
      producer.abortTransaction();
    }
  }
}

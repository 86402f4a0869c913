package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.catalog.LogPosition;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;

/**
 * Kafka deletes records that are not archived. Each fault expects an error that names the offsets,
 * then follows its advice and imports the records at exactly those offsets, so that every event
 * counts once again.
 */
final class LossFaults {
  private LossFaults() {}

  /** The speed layer has read the records, so lookups stay correct. */
  static void dropUnarchived(DistributedSystem system) {
    int partition = produceToRandomPartition(system);
    long end = system.getHighWatermarks().getOffset(partition);
    system.verifyLookups();
    deleteRecordsBefore(system, partition, end);
    system.verifyLookups();
    recoverLostRecords(system, partition, end);
  }

  /** No layer has read the records, and at first there is no later record to reveal the gap. */
  static void dropUnread(DistributedSystem system) {
    system.speed.kill();
    system.getLoadGenerator().pause();
    int partition = produceToRandomPartition(system);
    long end = system.getHighWatermarks().getOffset(partition);
    deleteRecordsBefore(system, partition, end);
    system.speed.startService();
    String offsets = " to " + (end - 1) + " of partition " + partition;
    awaitProblem(system, offsets);
    system.getLoadGenerator().resume();
    system.waitUntil(
        "the speed layer to pass the gap",
        () ->
            system.serverClients.stream()
                .map(server -> server.getStatus().path("visible").path(Ledger.SOURCE))
                .allMatch(visible -> visible.path(partition).asLong() > end));
    awaitProblem(system, offsets);
    recoverLostRecords(system, partition, end);
  }

  static void recreateTopic(DistributedSystem system) {
    String topic = system.getSourceProducer().getTopic();
    LogPosition archived = system.getCutoffOffsets();
    system.getLoadGenerator().pause();
    List<LedgerEvent> lost =
        system
            .getSourceProducer()
            .findEvents((partition, offset) -> offset >= archived.getOffset(partition));
    // The speed layer may exit when its topic is deleted.
    system.speed.allowExit();
    system.callAdmin(admin -> admin.deleteTopics(List.of(topic)).all());
    system.waitUntil("the topic's deletion", () -> system.getHighWatermarks().topicId().isEmpty());
    system.setSourceTopic(topic);
    system.send(system.ledger.generateEvents(100));
    system.getLoadGenerator().resume();
    awaitProblem(system, "recreated");
    assertThatThrownBy(system::runBatch)
        .isInstanceOf(TandemException.class)
        .hasMessageContainingAll("recreated", archived.offsets().toString());
    system.markFaultEnd();
    system.getLoadGenerator().pause();
    system.flush();
    system.speed.kill();
    system.servers.forEach(RestartableProcess::kill);
    system.setSourceTopic(topic + "-next");
    system.getLoadGenerator().resume();
    importEvents(system, lost);
    system.runBatch();
    system.speed.startService();
    system.servers.forEach(RestartableProcess::startService);
  }

  private static int produceToRandomPartition(DistributedSystem system) {
    // One of the initial partitions, which the load generator's producer already knows.
    int partition = system.random.nextInt(4);
    system.flush();
    try (KafkaProducer<String, String> producer =
        system.getSourceProducer().createProducer(Map.of())) {
      system
          .ledger
          .generateEvents(20)
          .forEach(event -> system.getSourceProducer().send(producer, partition, null, event));
    }
    return partition;
  }

  /** Advances the log start offset, as retention does. */
  private static void deleteRecordsBefore(DistributedSystem system, int partition, long endOffset) {
    TopicPartition topicPartition =
        new TopicPartition(system.getSourceProducer().getTopic(), partition);
    system.callAdmin(admin ->
        admin.deleteRecords(Map.of(topicPartition, RecordsToDelete.beforeOffset(endOffset))).all());
  }

  private static void awaitProblem(DistributedSystem system, String expectedText) {
    for (ServerClient server : system.serverClients) {
      system.waitUntil(
          "a server to report '" + expectedText + "'",
          () -> server.getStatus().path("problem").asText().contains(expectedText));
    }
    system.awaitStale();
  }

  private static void recoverLostRecords(DistributedSystem system, int partition, long end) {
    long start = system.getCutoffOffsets().getOffset(partition);
    assertThatThrownBy(system::runBatch)
        .isInstanceOf(TandemException.class)
        .hasMessageContainingAll("offsets " + start + " to " + (end - 1), "partition " + partition);
    system.markFaultEnd();
    importEvents(
        system,
        system
            .getSourceProducer()
            .findEvents((recordPartition, offset) ->
                recordPartition == partition && offset >= start && offset < end));
    system.awaitBatchView(system.runBatch(false, true));
  }

  private static void importEvents(DistributedSystem system, List<LedgerEvent> events) {
    if (events.isEmpty()) {
      return;
    }
    Path file = system.directory.resolve("lost-" + UUID.randomUUID() + ".jsonl");
    SystemUnderTest.writeFile(
        file, events.stream().map(LedgerEvent::toJson).collect(Collectors.joining("\n")));
    system.withSparkRuntime(sparkRuntime ->
        FileImporter.run(
            sparkRuntime,
            system.getProject(),
            Map.of(Ledger.SOURCE, List.of(file)),
            new FileImporter.Options(Long.MAX_VALUE, false)));
  }
}

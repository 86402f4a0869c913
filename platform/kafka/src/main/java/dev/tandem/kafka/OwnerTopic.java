package dev.tandem.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.Project;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.StorageId;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * The single-partition topic that says which lake owns a namespace. The first claim wins, until
 * {@code tandem claim} replaces it or, if it is provisional, its lake completes it.
 */
final class OwnerTopic {
  /**
   * One record of the topic.
   *
   * @param lakeId null in a provisional claim, whose process could not write the lake's identity
   * @param storage that of the identity directory, or of the lake's root in a provisional claim
   * @param lake the lake's location, for error messages
   * @param relativePath the lake's path from the state directory, which stays the same when it
   *     moves with the embedded broker; null for another Kafka
   * @param completion whether it replaces the current claim if that is provisional
   */
  @StoredDocument(StoredFormat.OWNER_CLAIM)
  record Claim(
      @JsonProperty("lakeId") @Nullable String lakeId,
      @JsonProperty("lake") String lake,
      @JsonProperty("storage") StorageId storage,
      @JsonProperty("relativePath") @Nullable String relativePath,
      @JsonProperty("takeover") boolean takeover,
      @JsonProperty("completion") boolean completion) {}

  private final KafkaClientFactory kafka;
  private final TopicAdmin topics;
  private final String name;

  OwnerTopic(KafkaClientFactory kafka, TopicAdmin topics, Project project) {
    this.kafka = kafka;
    this.topics = topics;
    this.name = project.getSpeedPrefix() + "owner";
  }

  /** Returns the current claim; empty if there is none. */
  Optional<Claim> readOwner() {
    long end = topics.getHighWatermarks(name).getOffset(0);
    if (end == 0) {
      return Optional.empty();
    }
    Claim owner = null;
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      RangeReader records =
          new RangeReader(
              consumer,
              new TopicPartition(name, 0),
              topics.getLogStartOffsets(name).getOffset(0),
              end);
      while (records.hasNext()) {
        Claim claim = JsonDocuments.parse(records.next().value(), Claim.class, name);
        if (owner == null || claim.takeover || (claim.completion && owner.lakeId == null)) {
          owner = claim;
        }
      }
    }
    return Optional.ofNullable(owner);
  }

  /** Creates the topic if it is missing, and returns once Kafka has {@code claim}. */
  void append(Claim claim) {
    topics
        .getProvisioner()
        .provision(
            List.of(
                new TopicProvisioner.TopicSpecification(
                    name, 1, TopicSettings.Kind.COMPACTED_STATE)));
    try (KafkaProducer<byte[], byte[]> producer = kafka.createProducer()) {
      // With unique keys, compaction keeps every claim.
      byte[] key = UUID.randomUUID().toString().getBytes(UTF_8);
      topics.awaitResult(
          "writing to " + name,
          producer.send(new ProducerRecord<>(name, 0, key, JsonDocuments.toBytes(claim))),
          InterruptException.class);
    }
  }
}

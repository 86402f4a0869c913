package dev.tandem.runtime;

import static java.util.Objects.requireNonNull;

import dev.tandem.broker.SegmentScrubber;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.TopicRecords;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The part of an erasure that deletes an entity's records from the source topics. */
final class SourceTopicErasure {
  private final Project active;
  private final Plan edited;
  private final @Nullable KafkaClientFactory kafka;
  private final @Nullable Path embeddedDirectory;
  private final Map<String, String> refusalReasonByTopic = new HashMap<>();

  /**
   * Prepares the deletion.
   *
   * @param active the project with the active definition
   * @param edited the plan of the definition file, which may have sources that are not yet applied
   * @param kafka null if the project has never had a broker, and so has no topics
   * @param embeddedDirectory the embedded broker's data directory; null for an external Kafka
   */
  SourceTopicErasure(
      Project active,
      Plan edited,
      @Nullable KafkaClientFactory kafka,
      @Nullable Path embeddedDirectory) {
    this.active = active;
    this.edited = edited;
    this.kafka = kafka;
    this.embeddedDirectory = embeddedDirectory;
  }

  /** Returns whether {@code records} can be deleted once a batch view covers them. */
  boolean checkDeletable(TopicRecords records) {
    try (TopicAdmin topics = requireNonNull(kafka).createTopicAdmin()) {
      Optional<String> refusalReason =
          topics
              .createEraser(active, embeddedDirectory != null)
              .findObstacle(records)
              .or(() -> findUnappliedSource(records.topic()));
      refusalReason.ifPresent(reason -> refusalReasonByTopic.put(records.topic(), reason));
      return refusalReason.isEmpty();
    }
  }

  /**
   * Deletes the records that passed {@link #checkDeletable}, and adds the others to {@code
   * remaining}. No speed layer or server of a deployment before {@code batchView} may be running.
   *
   * @param batchView the batch view of the erasure, which has none to roll back to
   * @return the number of deleted records of the entity, by topic
   */
  Map<String, Long> deleteRecords(
      List<TopicRecords> found, @Nullable Manifest batchView, RemainingData remaining) {
    Map<String, Long> deleted = new LinkedHashMap<>();
    for (TopicRecords records : found) {
      String topic = records.topic();
      Optional<String> refusalReason =
          Optional.ofNullable(refusalReasonByTopic.get(topic))
              .or(() -> deleteRecords(records, requireNonNull(batchView)));
      if (refusalReason.isPresent()) {
        remaining.add(RemainingData.Kind.TOPIC, topic, records.count(), refusalReason.get());
      } else {
        deleted.put(topic, records.count());
        if (embeddedDirectory != null) {
          SegmentScrubber.requestScrub(embeddedDirectory, topic);
        }
        remaining.add(
            RemainingData.Kind.BROKER_SEGMENTS,
            topic,
            null,
            embeddedDirectory != null
                ? "no client can read the deleted records, and the embedded broker overwrites them"
                    + " on disk when it stops"
                : "no client can read the deleted records, but a broker keeps a segment file until"
                    + " the topic's start offset has passed all of it");
      }
    }
    return deleted;
  }

  private Optional<String> deleteRecords(TopicRecords records, Manifest batchView) {
    LogPosition covered =
        active.withDeployment(batchView.deployment()).plan().sources().stream()
            .filter(source -> source.topic().equals(records.topic()))
            .map(batchView::getCutoffOffsets)
            .reduce(SourceTopicErasure::getMinimum)
            .orElse(records.archived());
    try (TopicAdmin topics = requireNonNull(kafka).createTopicAdmin()) {
      return topics.createEraser(active, embeddedDirectory != null).deleteRecords(records, covered);
    }
  }

  private Optional<String> findUnappliedSource(String topic) {
    List<String> readers = listSourceNames(active.plan(), topic);
    return listSourceNames(edited, topic).stream()
        .filter(name -> !readers.contains(name))
        .findFirst()
        .map(name ->
            "the source %s has not read the topic; run 'tandem apply', then this command again"
                .formatted(name));
  }

  private static List<String> listSourceNames(Plan plan, String topic) {
    return plan.sources().stream()
        .filter(source -> source.topic().equals(topic))
        .map(Source::name)
        .toList();
  }

  private static LogPosition getMinimum(LogPosition a, LogPosition b) {
    return new LogPosition(
        a.topicId(),
        IntStream.range(0, a.offsets().size())
            .mapToObj(partition -> Math.min(a.getOffset(partition), b.getOffset(partition)))
            .toList());
  }
}

package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Copies the new records of a source's topic to its raw table. */
@Internal
public final class TopicArchiver {
  private static final long MAX_OFFSETS_PER_TASK = 1_000_000;

  private record OffsetRange(int partition, long start, long end) implements Serializable {}

  private TopicArchiver() {}

  /**
   * Archives the topic of the source of {@code raw}, after the remaining records of its former
   * topics.
   *
   * @param acceptLoss whether to continue although Kafka has deleted records that were not archived
   * @throws TandemException if records were lost, or the topic was recreated or truncated
   */
  public static void archiveSource(
      SparkRuntime sparkRuntime, RawTable raw, KafkaClientFactory kafka, boolean acceptLoss) {
    // Until their cutover, servers write events to the previous definition's topic.
    for (String topic :
        Stream.concat(
                Stream.of(raw.getLastTopic()), raw.getProject().listRecentTopics(raw.getSource()))
            .distinct()
            .toList()) {
      if (!topic.equals(raw.getSource().topic())) {
        archiveTopic(sparkRuntime, raw, kafka, topic, raw.getArchivedOffsets(topic), acceptLoss);
      }
    }
    archiveTopic(
        sparkRuntime,
        raw,
        kafka,
        raw.getSource().topic(),
        raw.getArchivedOffsets(raw.getSource().topic()),
        acceptLoss);
  }

  /**
   * Archives the lookups that servers have logged. They are a sample, so lost records are
   * tolerated.
   *
   * @param kafka null to open the table without archiving
   */
  public static RawTable archiveLookupLog(
      SparkRuntime sparkRuntime, Project project, @Nullable KafkaClientFactory kafka) {
    return archiveLookupLog(
        sparkRuntime, project, kafka, log -> new RawTable(sparkRuntime, project, log));
  }

  /** Archives the logged lookups into the table that {@code openRawTable} returns. */
  static RawTable archiveLookupLog(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      Function<Source, RawTable> openRawTable) {
    Source log =
        project
            .plan()
            .sources()
            .getFirst()
            .toArchiveOnlySource(Lake.LOGGED_LOOKUPS_TABLE, project.getLoggedLookupTopic());
    RawTable raw = openRawTable.apply(log);
    if (kafka != null) {
      try (TopicAdmin topics = kafka.createTopicAdmin()) {
        LogPosition end = topics.getLastStableOffsets(log.topic());
        if (end.getOffset(0) > 0) {
          archiveTopic(
              sparkRuntime,
              raw,
              kafka,
              log.topic(),
              raw.getArchivedOffsets(log.topic()).appliesTo(end.topicId())
                  ? raw.getArchivedOffsets(log.topic())
                  : LogPosition.START,
              true);
        }
      }
    }
    return raw;
  }

  private static void archiveTopic(
      SparkRuntime sparkRuntime,
      RawTable raw,
      KafkaClientFactory kafka,
      String topic,
      LogPosition archived,
      boolean acceptLoss) {
    LogPosition start;
    LogPosition end;
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      end = topics.getLastStableOffsets(topic);
      start = topics.getLogStartOffsets(topic);
      if (topics.isCompacted(topic)) {
        reportOrRejectLoss(
            sparkRuntime,
            acceptLoss || !archived.topicId().isEmpty(),
            "The topic "
                + topic
                + " is compacted, so Kafka may drop records before they are archived. Set its"
                + " cleanup.policy to delete.");
      }
    }
    if (!archived.appliesTo(end.topicId())
        || IntStream.range(0, archived.offsets().size())
            .anyMatch(p -> end.getOffset(p) < archived.getOffset(p))) {
      if (!topic.equals(raw.getSource().topic())) {
        sparkRuntime.reportProgress(
            "Kafka no longer has what " + topic + " held past offsets " + archived.offsets() + ".");
        if (!end.topicId().isEmpty() && !archived.appliesTo(end.topicId())) {
          // Producers continued with the recreated topic, none of which is archived.
          archiveTopic(sparkRuntime, raw, kafka, topic, LogPosition.START, acceptLoss);
        }
        return;
      }
      throw new TandemException(
          ErrorCode.DATA_LOSS,
          "The topic "
              + topic
              + " was deleted, recreated or truncated after it was archived up to offsets "
              + archived.offsets()
              + ", so its offsets no longer say what has been counted. Give the source a new topic"
              + " in the definition; what is archived stays.");
    }
    List<OffsetRange> ranges = new ArrayList<>();
    for (int partition = 0; partition < end.offsets().size(); partition++) {
      if (start.getOffset(partition) > archived.getOffset(partition)) {
        String dropped =
            "Kafka dropped offsets "
                + archived.getOffset(partition)
                + " to "
                + (start.getOffset(partition) - 1)
                + " of "
                + topic
                + ", partition "
                + partition
                + ", before they were archived.";
        // A topic that predates the first archive has usually lost its oldest records.
        reportOrRejectLoss(
            sparkRuntime,
            acceptLoss || archived.topicId().isEmpty(),
            dropped + " Import those records if you have them, and raise the topic's retention.");
      }
      for (long from = Math.max(archived.getOffset(partition), start.getOffset(partition));
          from < end.getOffset(partition);
          from += MAX_OFFSETS_PER_TASK) {
        ranges.add(
            new OffsetRange(
                partition, from, Math.min(end.getOffset(partition), from + MAX_OFFSETS_PER_TASK)));
      }
    }
    if (!end.equals(archived)) {
      long recordCount = ranges.stream().mapToLong(range -> range.end() - range.start()).sum();
      sparkRuntime.reportProgress(
          (raw instanceof RawTableSnapshot ? "Reading " : "Archiving ") + topic);
      IngestBatch ingestBatch =
          new IngestBatch(
              raw.getLastBatch() + 1,
              IngestBatch.PENDING,
              Micros.now(),
              recordCount,
              topic,
              end,
              List.of());
      raw.discardUncommittedFiles();
      Location directory = raw.getDirectory();
      CopyTask copyTask =
          new CopyTask(
              kafka,
              topic,
              SerializablePlan.of(raw.getProject().plan()),
              raw.getSource().name(),
              raw.getProject().lake().readTombstones());
      long number = ingestBatch.number();
      PartitionedInput<DataFile> files =
          PartitionedInput.of(
              ranges, 0, range -> () -> copyTask.copyRange(range, directory, number).iterator());
      raw.append(
          ingestBatch,
          ranges.isEmpty() ? List.of() : files.toRdd(sparkRuntime.getContext()).collect());
    }
  }

  private static void reportOrRejectLoss(
      SparkRuntime sparkRuntime, boolean accepted, String message) {
    if (!accepted) {
      throw new TandemException(
          ErrorCode.DATA_LOSS,
          message + " To continue with the remaining records, run 'tandem batch --accept-loss'.");
    }
    sparkRuntime.reportProgress(message);
  }

  /**
   * The state with which a task copies a topic as JSON, omitting the records of erased entities.
   */
  private record CopyTask(
      KafkaClientFactory kafka,
      String topic,
      SerializablePlan plan,
      String source,
      ErasureTombstones erasures)
      implements Serializable {
    List<DataFile> copyRange(OffsetRange range, Location directory, long ingestBatch) {
      boolean isLookupLog = source.equals(Lake.LOGGED_LOOKUPS_TABLE);
      RecordFormat.Reader reader =
          (isLookupLog
                  ? RecordFormat.JSON
                  : kafka.getRecordFormat(plan.getPlan().getSource(source)))
              .createReader();
      Predicate<RawRow> isErased =
          isLookupLog
              ? _ -> false
              : RawRow.createErasureFilter(plan.getPlan().getSource(source), erasures);
      TableWriter table =
          PartitionedInput.closeOnTaskCompletion(
              new TableWriter(directory, ingestBatch, RawRow.SCHEMA));
      new RangeReader(
              PartitionedInput.closeOnTaskCompletion(kafka.createConsumer()),
              new TopicPartition(topic, range.partition()),
              range.start(),
              range.end())
          .forEachRemaining(record -> {
            RawRow row = RawRow.fromKafka(ingestBatch, record, reader);
            if (!isErased.test(row)) {
              row.write(table);
            }
          });
      return table.finish();
    }
  }
}

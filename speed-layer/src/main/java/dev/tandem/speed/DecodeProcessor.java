package dev.tandem.speed;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.formats.record.SourceRecord;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.avro.SchemaRegistryClient;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.kafka.wire.Fragment;
import dev.tandem.kafka.wire.RecordSizes;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.report.QuarantineSummary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The first stage of the topology, with one task for each source partition. It decodes and
 * validates each record, and computes the key and inputs of each aggregation that has no refresh
 * policy.
 *
 * <p>Valid events are buffered until the task commits. They are then forwarded as {@link
 * RepartitionBatch} values, whose key is the partition that owns their ids. An invalid record is
 * forwarded at once, with the key {@link #QUARANTINE_KEY}. This stage keeps duplicates; {@link
 * DeduplicationProcessor} drops them.
 */
final class DecodeProcessor implements Processor<byte[], byte[], Integer, byte[]> {
  static final int QUARANTINE_KEY = -1;
  static final String HOOK_STORE_NAME = "before-decoding-commits";

  /** Low enough that a batch needs fragments only if it has a very large event. */
  private static final int MAX_BUFFERED_BYTES = 512 << 10;

  private static final int EVENT_OVERHEAD_BYTES = 32;
  private static final byte[] NO_ID = {};

  private final Plan plan;
  private final ErasureTombstones erasures;
  private final int partitionCount;
  private final KafkaClientFactory kafka;
  private final ToLongFunction<TopicPartition> logStartOffsets;
  private final OffsetResets resets;
  private final Supplier<RetentionBoundary> retentionBoundary;
  private final BiConsumer<Source, RowCheck> blockingCheckListener;
  private final List<SourceBuffer> buffers = new ArrayList<>();
  private @Nullable CommitScheduler commitScheduler;
  private @Nullable ProcessorContext<Integer, byte[]> taskContext;

  DecodeProcessor(
      Plan plan,
      ErasureTombstones erasures,
      int partitionCount,
      KafkaClientFactory kafka,
      ToLongFunction<TopicPartition> logStartOffsets,
      OffsetResets resets,
      Supplier<RetentionBoundary> retentionBoundary,
      BiConsumer<Source, RowCheck> blockingCheckListener) {
    this.plan = plan;
    this.erasures = erasures;
    this.partitionCount = partitionCount;
    this.kafka = kafka;
    this.logStartOffsets = logStartOffsets;
    this.resets = resets;
    this.retentionBoundary = retentionBoundary;
    this.blockingCheckListener = blockingCheckListener;
  }

  @Override
  public void init(ProcessorContext<Integer, byte[]> context) {
    // After a failed transaction the task restarts with the same processor, and rereads its input.
    buffers.clear();
    taskContext = context;
    for (int source = 0; source < plan.sources().size(); source++) {
      buffers.add(new SourceBuffer(source, context));
    }
    commitScheduler =
        new CommitScheduler(
            context, HOOK_STORE_NAME, () -> buffers.forEach(SourceBuffer::flushBatches));
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    requireNonNull(commitScheduler).onRecordProcessed();
    RecordMetadata metadata = requireNonNull(taskContext).recordMetadata().orElseThrow();
    boolean followsReset = resets.clearIfPassed(metadata);
    SourceRecord sourceRecord =
        new SourceRecord(record.key(), record.value(), name -> findHeader(record, name));
    for (SourceBuffer buffer : buffers) {
      buffer.addRecord(metadata, followsReset, sourceRecord);
    }
  }

  private static byte @Nullable [] findHeader(Record<byte[], byte[]> record, String name) {
    Header header = record.headers().lastHeader(name);
    return header == null ? null : header.value();
  }

  /** The events of one source that are not yet forwarded, by destination partition. */
  private final class SourceBuffer {
    private final int sourceIndex;
    private final Source source;
    private final RecordFormat.Reader reader;
    private final RecordDecoder decoder;
    private final ErasureTombstones.ErasureFilter erasureFilter;
    private final List<Aggregation> liveAggregations;
    private final ProcessorContext<Integer, byte[]> context;
    private final int partition;
    private final List<List<EventBatch.Event>> events = new ArrayList<>();
    private final List<LongStream.Builder> digests = new ArrayList<>();
    private long endOffset;
    private boolean hasUnsentProgress;
    private long resumedAt;
    private int bufferedBytes;
    private long quarantinedCount;
    private long blockedCount;
    private long warnedCount;

    SourceBuffer(int sourceIndex, ProcessorContext<Integer, byte[]> context) {
      this.sourceIndex = sourceIndex;
      this.source = plan.sources().get(sourceIndex);
      this.reader = kafka.getRecordFormat(source).createReader();
      this.decoder = new RecordDecoder(source);
      this.erasureFilter = erasures.createFilter(source);
      this.liveAggregations =
          plan.getAggregations(source).stream()
              .filter(aggregation -> aggregation.getRefreshPolicy() == null)
              .toList();
      this.context = context;
      this.partition = context.taskId().partition();
      for (int speedPartition = 0; speedPartition < partitionCount; speedPartition++) {
        events.add(new ArrayList<>());
        digests.add(LongStream.builder());
      }
    }

    void addRecord(RecordMetadata metadata, boolean followsReset, SourceRecord record) {
      if (!metadata.topic().equals(source.topic())) {
        return;
      }
      // Kafka Streams skips records that retention deleted. OffsetResets does not know of a reset
      // from before this task started, so the task's first record is checked too.
      if (metadata.offset() > endOffset && (followsReset || endOffset == 0)) {
        flushBatches();
        resumedAt =
            Math.min(
                metadata.offset(),
                logStartOffsets.applyAsLong(new TopicPartition(source.topic(), partition)));
      }
      endOffset = metadata.offset() + 1;
      hasUnsentProgress = true;
      if (retentionBoundary.get().coversRecord(sourceIndex, partition, metadata.offset())) {
        return;
      }
      RecordFormat.DecodedRecord decoded = decodeWithRetry(record);
      byte[] payload = decoded.payload();
      DecodeResult decodeResult = decoded.result();
      if (erasureFilter.isErased(payload, decodeResult)) {
        return;
      }
      String rejection = decodeResult.rejection();
      if (rejection != null) {
        quarantineRecord(decodeResult, rejection, metadata.offset(), payload);
      } else if (decodeResult instanceof DecodeResult.Parsed event) {
        bufferEvent(event, metadata.offset());
      }
      if (bufferedBytes > MAX_BUFFERED_BYTES) {
        flushBatches();
      }
    }

    /**
     * Retries while the schema registry is unavailable, since this layer would otherwise lose the
     * record.
     */
    private RecordFormat.DecodedRecord decodeWithRetry(SourceRecord record) {
      while (true) {
        try {
          return reader.decode(record, decoder);
        } catch (SchemaRegistryClient.UnavailableException e) {
          LoggerFactory.getLogger(DecodeProcessor.class).warn("{}", e.getMessage());
          Polling.sleep(Duration.ofSeconds(2));
        }
      }
    }

    void flushBatches() {
      if (!hasUnsentProgress) {
        return;
      }
      for (int speedPartition = 0; speedPartition < partitionCount; speedPartition++) {
        EventBatch.Counts counts =
            speedPartition == 0
                ? new EventBatch.Counts(quarantinedCount, blockedCount, warnedCount, 0, 0)
                : EventBatch.Counts.NONE;
        EventBatch eventBatch =
            new EventBatch(
                retentionBoundary.get().version(),
                sourceIndex,
                partition,
                resumedAt,
                endOffset,
                counts,
                events.set(speedPartition, new ArrayList<>()));
        RepartitionBatch repartitionBatch =
            new RepartitionBatch(
                eventBatch, digests.set(speedPartition, LongStream.builder()).build().toArray());
        for (byte[] value :
            Fragment.split(
                FragmentStore.getWriterId(sourceIndex, partition), repartitionBatch.toBytes())) {
          forwardValue(speedPartition, value);
        }
      }
      hasUnsentProgress = false;
      resumedAt = 0;
      bufferedBytes = 0;
      quarantinedCount = 0;
      blockedCount = 0;
      warnedCount = 0;
    }

    private void bufferEvent(DecodeResult.Parsed event, long offset) {
      warnedCount += event.failedChecks().isEmpty() ? 0 : 1;
      byte[] id = decoder.encodeId(event);
      EventBatch.Event keyedEvent =
          EventBatch.Event.of(
              offset, id == null ? NO_ID : id, event.time(), liveAggregations, event.row());
      int speedPartition = EventBatch.getSpeedPartition(id, partition, partitionCount);
      events.get(speedPartition).add(keyedEvent);
      digests.get(speedPartition).add(id == null ? 0 : decoder.hashContent(event));
      bufferedBytes += keyedEvent.id().length + keyedEvent.payload().length + EVENT_OVERHEAD_BYTES;
      if (keyedEvent.isRowEncoded()) {
        // A server expands a row-encoded event to a key and inputs for every aggregation. To bound
        // its memory use, a batch has at most one such event.
        flushBatches();
      }
    }

    private void quarantineRecord(
        DecodeResult decodeResult, String reason, long offset, byte @Nullable [] payload) {
      quarantinedCount++;
      if (decodeResult instanceof DecodeResult.Parsed event
          && !event.getBlockingChecks().isEmpty()) {
        blockedCount++;
        event.getBlockingChecks().forEach(check -> blockingCheckListener.accept(source, check));
      }
      Map<String, @Nullable Object> entry = new LinkedHashMap<>();
      entry.put("format", StoredFormat.QUARANTINE_RECORD.getVersion());
      entry.put("source", source.name());
      entry.put("topic", source.topic());
      entry.put("partition", partition);
      entry.put("offset", offset);
      entry.put("reason", reason);
      entry.put(
          "record",
          payload == null
              ? null
              : QuarantineSummary.formatPayload(
                  Arrays.copyOf(payload, Math.min(payload.length, RecordDecoder.MAX_BYTES))));
      forwardValue(QUARANTINE_KEY, RecordSizes.truncateJson(Json.toBytes(entry)));
    }

    private void forwardValue(int key, byte[] value) {
      context.forward(new Record<>(key, value, System.currentTimeMillis()));
    }
  }
}

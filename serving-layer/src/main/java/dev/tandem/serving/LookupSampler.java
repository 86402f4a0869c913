package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.wire.LoggedLookup;
import dev.tandem.kafka.wire.RecordSizes;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.document.JsonDocuments;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Logs one lookup per second to Kafka. Batch runs archive these samples for {@code tandem parity
 * --served}. Thread-safe.
 */
final class LookupSampler implements AutoCloseable {
  private final String planFingerprint;
  private final List<Source> sources;
  private final String topic;
  private final KafkaProducer<byte[], byte[]> producer;
  private final AtomicBoolean isSampleRequested = new AtomicBoolean(true);
  private final Queue<LoggedLookup> unsent = new ConcurrentLinkedQueue<>();

  LookupSampler(Project project, KafkaClientFactory kafka) {
    this.planFingerprint = project.plan().computeFingerprint();
    this.sources = project.plan().sources();
    this.topic = project.getLoggedLookupTopic();
    this.producer = kafka.createProducer();
  }

  /**
   * Returns true to the first caller after each {@link #sendSamples}, whose lookup is then the
   * sample.
   */
  boolean tryClaimSample() {
    return isSampleRequested.get() && isSampleRequested.getAndSet(false);
  }

  /**
   * Queues {@code values}, which were computed from exactly the records before {@code position}.
   */
  void addSample(
      MergedView mergedView,
      RealtimePosition position,
      FeatureQuery.AggregationRead aggregationRead,
      byte[] key,
      long at,
      @Nullable Object[] values) {
    Source source = aggregationRead.aggregation().getView().source();
    Manifest manifest = mergedView.getManifest();
    Map<Integer, String> jsonValues = new TreeMap<>();
    aggregationRead.evaluator().getFeatureIndexes().stream()
        .filter(index -> !(values[index] instanceof EvaluationError))
        .forEach(index -> jsonValues.put(index, Json.toText(values[index])));
    long firstIdBatch =
        manifest == null ? 0 : requireNonNull(manifest.sources().get(source.name())).firstIdBatch();
    unsent.add(
        new LoggedLookup(
            planFingerprint,
            mergedView.getVersion(),
            HexFormat.of().formatHex(key),
            at,
            jsonValues,
            mergedView.getLastIngestBatch(source),
            firstIdBatch,
            position.getEndOffsetsBySpeedPartition(sources.indexOf(source))));
  }

  /**
   * Sends the queued samples and requests the next. Delivery is best effort; no lookup waits for
   * it.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  void sendSamples() {
    for (LoggedLookup sample = unsent.poll(); sample != null; sample = unsent.poll()) {
      byte[] bytes = JsonDocuments.toBytes(sample);
      if (bytes.length <= RecordSizes.MAX_VALUE_BYTES) {
        producer.send(new ProducerRecord<>(topic, 0, null, bytes));
      }
    }
    isSampleRequested.set(true);
  }

  @Override
  public void close() {
    producer.close(Duration.ofSeconds(1));
  }
}

package dev.tandem.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A real broker and serving layer. The test writes the batch and speed layers' output, in any
 * order.
 */
final class ServingFixture implements AutoCloseable {
  static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            s: {time: ts, id: id, columns: {id: string, k: string, x: long, ts: timestamp}}
          views:
            v:
              source: s
              key: [k]
              features:
                n: {agg: count(*), window: sliding 1h}
                total: {agg: sum(x), window: lifetime}
                nightly: {agg: count(*), window: lifetime, refresh: 1d}
              inputs: {offer: double}
              derived:
                share: offer / total
                of_all: n / everyone
            all:
              source: s
              key: []
              features: {everyone: {agg: count(*), window: lifetime}}
          feature_services:
            scoring: [total, all]
          """);

  final EmbeddedKafka broker;
  final KafkaClientFactory kafka;
  final Project project;
  ServingLayer layer;

  /** The source offset at which later event batches say that the speed layer resumed. */
  long resumedAt;

  ServingFixture(Path directory) {
    broker = EmbeddedKafka.start(directory.resolve("kafka"));
    kafka = new KafkaClientFactory(broker.getAddress());
    project = Project.createLocal(PLAN, directory);
    layer = new ServingLayer(project, kafka, _ -> {});
  }

  /** Sends an event as {@link #sendEvent} does, and waits until lookups include it. */
  void applyEvent(int partition, long offset, String id, String key, long x) throws Exception {
    try (KafkaProducer<byte[], byte[]> producer = kafka.createProducer()) {
      sendEvent(producer, partition, offset, id, key, x);
    }
    waitUntil(status ->
        (status.isReady() || resumedAt > 0)
            && status.isVisible("s", Map.of(partition, offset + 1)));
  }

  /**
   * Fills the source partition up to {@code offset}, and writes the speed layer's event batches for
   * an event at that offset whose time is the Unix epoch.
   */
  void sendEvent(
      KafkaProducer<byte[], byte[]> producer,
      int partition,
      long offset,
      String id,
      String key,
      long x)
      throws Exception {
    EventBatch.Event event =
        EventBatch.Event.of(
            offset,
            id.getBytes(UTF_8),
            0,
            PLAN.aggregations().stream()
                .filter(aggregation -> aggregation.getRefreshPolicy() == null)
                .toList(),
            new Object[] {id, key, x, Instant.EPOCH});
    long writtenOffset;
    do {
      writtenOffset =
          producer.send(new ProducerRecord<>("t.s", partition, null, new byte[0])).get().offset();
    } while (writtenOffset < offset);
    for (int speedPartition = 0; speedPartition < 2; speedPartition++) {
      EventBatch eventBatch =
          new EventBatch(
              0,
              0,
              partition,
              resumedAt,
              offset + 1,
              EventBatch.Counts.NONE,
              speedPartition == 0 ? List.of(event) : List.of());
      producer
          .send(
              new ProducerRecord<>(
                  project.getSpeedName(), speedPartition, null, eventBatch.toBytes()))
          .get();
    }
  }

  /** Writes a batch view that has no events, but covers {@code cutoffOffsets} and {@code ids}. */
  Manifest writeEmptyBatchView(
      long version, String definition, List<Long> cutoffOffsets, String... ids) {
    return createManifest(version, definition, cutoffOffsets, List.of(), ids);
  }

  /**
   * Writes a batch view that covers the first {@code eventCount} offsets of partition 0, each with
   * an event of {@code key} whose {@code x} is 1.
   */
  Manifest writeBatchViewWithEvents(long version, String key, long eventCount) {
    Object[] row = {"", key, 1L, Instant.EPOCH};
    List<Manifest.FileGroup> fileGroups = new ArrayList<>();
    for (Aggregation aggregation : PLAN.aggregations()) {
      String directory = "view" + version + "-" + fileGroups.size();
      KeyValueFile.Writer file =
          new KeyValueFile.Writer(
              project.lake().getLayout().getBatchViewRoot().resolve(directory), "pages");
      if (aggregation.getRefreshPolicy() == null) {
        KeyWriteBuffer buffer = new KeyWriteBuffer(aggregation.getSchema());
        LongStream.range(0, eventCount).forEach(_ -> buffer.add(0, aggregation.encodeInputs(row)));
        new Timeline(aggregation.getSchema(), null, _ -> fail("The timeline has no stored page"))
            .insertAndStore(
                buffer.getSortedEvents(),
                _ -> {},
                new PageCodec.PageSink() {
                  private long nextPage = PageCodec.ROOT + 1;

                  @Override
                  public long allocatePage() {
                    return nextPage++;
                  }

                  @Override
                  public void writePage(long page, byte[] bytes) {
                    file.put(
                        StoreKeys.encodePageKey(StoreKeys.BATCH, aggregation.encodeKey(row), page),
                        bytes);
                  }
                });
      }
      fileGroups.add(new Manifest.FileGroup("", directory, List.of(file.finish()), List.of()));
    }
    return createManifest(version, PLAN.text(), List.of(eventCount), fileGroups);
  }

  private Manifest createManifest(
      long version,
      String definition,
      List<Long> cutoffOffsets,
      List<Manifest.FileGroup> aggregations,
      String... ids) {
    KeyValueFile.Writer file =
        new KeyValueFile.Writer(
            project.lake().getLayout().getBatchViewRoot().resolve("view" + version), "ids");
    Arrays.stream(ids)
        .forEach(id -> file.put(StoreKeys.encodeEventIdKey(0, id.getBytes(UTF_8)), new byte[0]));
    Function<List<KeyValueFile>, Manifest.FileGroup> toFileGroup =
        files -> new Manifest.FileGroup("", "view" + version, files, List.of());
    return new Manifest(
        version,
        version - 1,
        new Manifest.Deployment(definition, PLAN.computeFingerprint(), 0, 0),
        0,
        PLAN.getEarliestLookupTime(0),
        0,
        Map.of(
            "s", new Manifest.SourceCutoff(new LogPosition("", cutoffOffsets), 0, 0, 0, 0, "", 0)),
        LogPosition.START,
        aggregations,
        List.of(toFileGroup.apply(List.of(file.finish()))),
        toFileGroup.apply(List.of()),
        null);
  }

  /** Starts a second server, and waits until it is ready. */
  ServingService startService() {
    ServingService service = new ServingService(project, kafka, new EmbeddedStore(), _ -> {});
    await().atMost(Duration.ofMinutes(1)).until(() -> service.getStatus().isReady());
    return service;
  }

  LookupResult lookUp(String key) {
    return layer.lookUp(
        new FeatureQuery(PLAN, List.of("total")),
        new Object[] {Instant.EPOCH.plusSeconds(1), key},
        false);
  }

  void waitUntil(Predicate<ServerStatus> condition) {
    await().atMost(Duration.ofMinutes(1)).until(layer::getStatus, condition);
  }

  void restartLayer() {
    layer.close();
    layer = new ServingLayer(project, kafka, _ -> {});
  }

  @Override
  public void close() {
    layer.close();
    broker.close();
  }
}

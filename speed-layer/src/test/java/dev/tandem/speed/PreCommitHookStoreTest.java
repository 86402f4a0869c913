package dev.tandem.speed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.kafka.KafkaClientFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Guards the Kafka Streams internals that {@link PreCommitHookStore} relies on. If this fails after
 * an upgrade of Kafka, the speed layer can commit input without its output and lose events.
 */
class PreCommitHookStoreTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String APPLICATION_ID = "hook-test";
  private static final String HOOK = "hook";
  private static final TopicPartition INPUT = new TopicPartition("input", 0);
  private static final TopicPartition OUTPUT = new TopicPartition("output", 0);

  @TempDir Path directory;

  @Test
  void hookRunsBeforeEachCommitAndItsOutputIsInThatTransaction() throws Exception {
    try (EmbeddedKafka broker = EmbeddedKafka.start(directory.resolve("kafka"))) {
      KafkaClientFactory kafka = new KafkaClientFactory(broker.getAddress());
      try (Admin admin = Admin.create(kafka.mergeClientConfig(Map.of()));
          KafkaProducer<byte[], byte[]> producer = kafka.createProducer();
          KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer();
          KafkaStreams streams = new KafkaStreams(buildTopology(admin), createConfig(kafka))) {
        admin
            .createTopics(
                List.of(
                    new NewTopic(INPUT.topic(), 1, (short) 1),
                    new NewTopic(OUTPUT.topic(), 1, (short) 1)))
            .all()
            .get();
        streams.start();
        consumer.assign(List.of(OUTPUT));
        consumer.seek(OUTPUT, 0);
        List<Byte> committedOffsetsInHook = new ArrayList<>();

        for (int offset = 0; offset < 3; offset++) {
          int recordCount = offset + 1;
          producer.send(new ProducerRecord<>(INPUT.topic(), new byte[0])).get();
          await()
              .atMost(TIMEOUT)
              .ignoreExceptions()
              .until(() -> readCommittedOffset(admin) == recordCount);
          // The consumer reads committed records only, and nothing else is sent until it has this
          // one.
          await("the hook's output of input offset " + offset)
              .atMost(TIMEOUT)
              .pollInSameThread()
              .until(() -> {
                consumer
                    .poll(Duration.ofMillis(100))
                    .forEach(record -> committedOffsetsInHook.add(record.value()[0]));
                return committedOffsetsInHook.size() == recordCount;
              });
        }

        assertThat(committedOffsetsInHook).containsExactly((byte) 0, (byte) 1, (byte) 2);
      }
    }
  }

  /** For each input record, the hook forwards the input offset that is committed at that moment. */
  private static Topology buildTopology(Admin admin) {
    return new Topology()
        .addSource(
            "source", new ByteArrayDeserializer(), new ByteArrayDeserializer(), INPUT.topic())
        .addProcessor("buffer", () -> new BufferingProcessor(admin), "source")
        .addStateStore(new PreCommitHookStore.Builder(HOOK), "buffer")
        .addSink(
            "sink", OUTPUT.topic(), new ByteArraySerializer(), new ByteArraySerializer(), "buffer");
  }

  private Properties createConfig(KafkaClientFactory kafka) {
    Properties config = new Properties();
    config.putAll(
        kafka.mergeClientConfig(
            Map.of(
                StreamsConfig.APPLICATION_ID_CONFIG,
                APPLICATION_ID,
                StreamsConfig.STATE_DIR_CONFIG,
                directory.resolve("state").toString(),
                StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
                StreamsConfig.EXACTLY_ONCE_V2)));
    return config;
  }

  private static long readCommittedOffset(Admin admin) {
    OffsetAndMetadata committed =
        admin
            .listConsumerGroupOffsets(APPLICATION_ID)
            .partitionsToOffsetAndMetadata()
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .get(INPUT);
    return committed == null ? 0 : committed.offset();
  }

  /** Forwards nothing except from the hook. */
  private static final class BufferingProcessor
      implements Processor<byte[], byte[], byte[], byte[]> {
    private final Admin admin;
    private int bufferedCount;

    BufferingProcessor(Admin admin) {
      this.admin = admin;
    }

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
      context
          .<PreCommitHookStore>getStateStore(HOOK)
          .setAction(
              context,
              () -> {
                for (; bufferedCount > 0; bufferedCount--) {
                  context.forward(
                      new Record<>(
                          new byte[0],
                          new byte[] {(byte) readCommittedOffset(admin)},
                          System.currentTimeMillis()));
                }
              });
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
      bufferedCount++;
    }
  }
}

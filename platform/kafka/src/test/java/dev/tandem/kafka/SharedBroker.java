package dev.tandem.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** An embedded broker that all tests of one class share. */
final class SharedBroker implements BeforeAllCallback, AfterAllCallback {
  private Path directory;
  private EmbeddedKafka broker;
  private Admin admin;
  private TopicAdmin topics;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    directory = Files.createTempDirectory("broker");
    broker = EmbeddedKafka.start(directory);
    admin = Admin.create(getClientFactory().mergeClientConfig(Map.of()));
    topics = getClientFactory().createTopicAdmin();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    topics.close();
    admin.close();
    broker.close();
    LocalFiles.delete(directory);
  }

  KafkaClientFactory getClientFactory() {
    return new KafkaClientFactory(broker.getAddress());
  }

  TopicAdmin getTopicAdmin() {
    return topics;
  }

  void createTopic(String topic, int partitionCount)
      throws ExecutionException, InterruptedException {
    admin.createTopics(List.of(new NewTopic(topic, partitionCount, (short) 1))).all().get();
    awaitBroker()
        .until(() -> topics.getLastStableOffsets(topic).offsets().size() == partitionCount);
  }

  /** Returns a producer whose transactions are initialized. */
  KafkaProducer<byte[], byte[]> createTransactionalProducer(String transactionalId) {
    KafkaProducer<byte[], byte[]> producer =
        getClientFactory().createProducer(Map.of("transactional.id", transactionalId));
    producer.initTransactions();
    return producer;
  }

  /** Writes {@code values} to partition 0 of {@code topic}, and waits for each acknowledgement. */
  static void sendValues(KafkaProducer<byte[], byte[]> producer, String topic, String... values)
      throws ExecutionException, InterruptedException {
    for (String value : values) {
      producer.send(new ProducerRecord<>(topic, 0, null, value.getBytes(UTF_8))).get();
    }
  }

  /** Returns a project called {@code name}, with one source on the topic {@code <name>-events}. */
  static Project createProject(String name, Path stateDirectory) {
    return Project.createLocal(
        DefinitionCompiler.compile(
            """
            name: %s
            sources: {s: {topic: %s-events, time: ts, columns: {k: string, ts: timestamp}}}
            views: {v: {source: s, key: [k], features: {n: {agg: count(*), window: lifetime}}}}
            """
                .formatted(name, name)),
        stateDirectory);
  }

  static ConditionFactory awaitBroker() {
    return await().atMost(Duration.ofMinutes(1));
  }
}

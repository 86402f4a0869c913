package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.CommandResult;
import dev.tandem.cli.TestProject;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.kafka.TopicAdmin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Posted events and {@code consistency=strong}, through a real broker and speed layer. */
class ReadYourWritesTest {
  private static final String DEFINITION =
      """
      name: shop
      sources:
        payments: {time: ts, id: id, columns: {id: string, card: string, ts: timestamp}}
        refunds: {time: ts, columns: {card: string, ts: timestamp}}
      views:
        card:
          source: payments
          key: [card]
          features:
            uses: {agg: count(*), window: lifetime}
        refunded:
          source: refunds
          key: [card]
          features:
            refund_count: {agg: count(*), window: lifetime}
        dough:
          source: payments
          key: [card]
          features:
            batches: {agg: count(*), window: lifetime}
          inputs: {consistency: string}
          derived: {texture: upper(consistency)}
      """;
  private static final String TOPIC = "shop.payments";
  private static final String EVENTS = "/v1/sources/payments/events";
  private static final int PARTITION_COUNT = 4;

  private static EmbeddedKafka broker;
  private static TestProject project;
  private static InProcessLayers layers;
  private static ApiClient client;
  private static ApiClient shortTimeoutClient;

  @BeforeAll
  static void startLayers(@TempDir Path directory) throws IOException {
    broker = EmbeddedKafka.start(directory.resolve("broker"));
    project = TestProject.create(directory, DEFINITION, "kafka = " + broker.getAddress());
    layers = new InProcessLayers(project);
    client = layers.getClient();
    shortTimeoutClient = layers.startHttpApi(Duration.ofSeconds(3));
  }

  @AfterAll
  static void stopLayers() {
    layers.close();
    broker.close();
  }

  @Test
  void eachLookupCountsThePaymentsPostedBeforeIt() {
    List<Long> counts = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      counts.add(getUses("scored", ""));
      client.post(EVENTS, createPayment("scored")).requireOk();
    }

    assertThat(counts).containsExactly(0L, 1L, 2L, 3L, 4L);
  }

  @Test
  void duplicateQuarantinedAndEmptyPostsBecomeVisible() {
    String payment = createPayment("duplicate");

    for (String body : List.of(payment, payment, "not JSON", "")) {
      assertThat(client.post(EVENTS, body).requireOk().path("visible").asBoolean()).isTrue();
    }
    assertThat(getUses("duplicate", "")).isEqualTo(1);
  }

  @Test
  void strongLookupsCountTheRecordsOfOtherProducers() throws Exception {
    String rows = "\"features\": [\"uses\"], \"rows\": [{\"card\": \"other\"}]";
    String entities = "\"features\": [\"card:uses\"], \"entities\": {\"card\": [\"other\"]}";
    String strong = "\"consistency\": \"strong\", ";
    try (KafkaProducer<byte[], byte[]> producer = layers.getKafka().createProducer()) {
      sendPayment(producer, 0, "other");
      assertThat(getUses("other", "?consistency=strong")).isEqualTo(1);
      sendPayment(producer, 1, "other");
      assertThat(postLookup("/v1/features", strong + rows).at("/rows/0/values/uses").asLong())
          .isEqualTo(2);
      sendPayment(producer, 2, "other");
      assertThat(postLookup("/v1/features?consistency=strong", rows).at("/rows/0/values/uses"))
          .hasToString("3");
      sendPayment(producer, 3, "other");
      assertThat(postLookup("/get-online-features", strong + entities).at("/results/1/values"))
          .hasToString("[4]");
      sendPayment(producer, 0, "other");
      assertThat(project.tryRun("get", "card", "other", "--consistency=strong", "--json").out())
          .contains("\"uses\":5");
    }
  }

  @Test
  void strongLookupsPassTransactionMarkersAndAbortedRecords() throws Exception {
    try (KafkaProducer<byte[], byte[]> producer = createTransactionalProducer()) {
      for (int i = 1; i <= 3; i++) {
        producer.beginTransaction();
        sendPayment(producer, 0, "markers");
        producer.commitTransaction();
        assertThat(getUses("markers", "?consistency=strong")).isEqualTo(i);
        producer.beginTransaction();
        sendPayment(producer, 0, "markers");
        producer.abortTransaction();
        assertThat(getUses("markers", "?consistency=strong")).isEqualTo(i);
      }
    }
  }

  @Test
  void anOpenTransactionCausesATimeoutThatNamesIt() throws Exception {
    try (KafkaProducer<byte[], byte[]> producer = createTransactionalProducer()) {
      assertThat(getUses("open", "?consistency=strong")).isZero();
      openTransaction(producer, "open");

      JsonNode unconfirmed = client.post(EVENTS + "?wait=false", createPayment("open")).requireOk();

      ApiClient.Response lookup =
          shortTimeoutClient.get("/v1/features/card/open?consistency=strong");
      JsonNode timedOut = shortTimeoutClient.post(EVENTS, createPayment("open")).requireOk();
      ApiClient.Response otherSource = client.get("/v1/features/refunded/open?consistency=strong");
      producer.abortTransaction();

      assertThat(unconfirmed.path("visible")).hasToString("false");
      assertThat(timedOut.path("visible")).hasToString("false");
      assertThat(timedOut.path("detail").asText())
          .contains("stored, not yet visible", "open transaction", TOPIC);
      assertThat(lookup.status()).isEqualTo(503);
      assertThat(lookup.getDetail()).contains("open transaction", TOPIC);
      assertThat(otherSource.status()).isEqualTo(200);
      assertThat(getUses("open", "?consistency=strong")).isEqualTo(2);
    }
  }

  /** The count exceeds both the worker threads and the 512 calls that may queue for them. */
  @Test
  void waitingCallsOccupyNoThreadOrQueueSlot() throws Exception {
    int callCount = 600;
    List<CompletableFuture<ApiClient.Response>> calls = new ArrayList<>();
    try (KafkaProducer<byte[], byte[]> producer = createTransactionalProducer();
        TopicAdmin topics = layers.getKafka().createTopicAdmin()) {
      openTransaction(producer, "aborted");
      long initialCount = countOffsets(topics);
      while (calls.size() < callCount) {
        IntStream.range(0, 100)
            .forEach(_ -> calls.add(client.postAsync(EVENTS, createPayment("waiting"))));
        await()
            .atMost(InProcessLayers.TIMEOUT)
            .until(() -> countOffsets(topics) >= initialCount + calls.size());
      }
      CompletableFuture<ApiClient.Response> lookup =
          client.getAsync("/v1/features/card/waiting?consistency=strong");

      assertThat(getUses("waiting", "")).isZero();
      assertThat(calls).noneMatch(CompletableFuture::isDone);
      producer.abortTransaction();
      assertThat(calls).allMatch(call -> call.join().requireOk().path("visible").asBoolean());
      assertThat(lookup.join().requireOk().at("/values/uses").asLong()).isEqualTo(callCount);
    }
  }

  /** The 19 bodies of 15 MiB exceed the largest memory budget, which is 256 MiB. */
  @Test
  void waitingPostsDoNotCountAgainstTheMemoryBudget() throws Exception {
    String padding = (" ".repeat(1023) + "\n").repeat(15 << 10);
    List<CompletableFuture<ApiClient.Response>> calls = new ArrayList<>();
    try (KafkaProducer<byte[], byte[]> producer = createTransactionalProducer();
        TopicAdmin topics = layers.getKafka().createTopicAdmin()) {
      openTransaction(producer, "aborted");
      long initialCount = countOffsets(topics);
      while (calls.size() < 19) {
        calls.add(client.postAsync(EVENTS, createPayment("padded") + "\n" + padding));
        await()
            .atMost(InProcessLayers.TIMEOUT)
            .until(() ->
                calls.getLast().isDone() || countOffsets(topics) >= initialCount + calls.size());
      }
      producer.abortTransaction();
    }

    assertThat(calls).extracting(call -> call.join().status()).containsOnly(200);
    assertThat(getUses("padded", "")).isEqualTo(19);
  }

  @Test
  void writesAreVisibleAcrossABatchCutoverAndADefinitionChange() throws Exception {
    CompletableFuture<List<CommandResult>> commands =
        CompletableFuture.supplyAsync(() -> List.of(project.tryRun("batch"), applyNewFeature()));
    try (KafkaProducer<byte[], byte[]> producer = layers.getKafka().createProducer()) {
      long expected = 0;
      while (!commands.isDone()) {
        client.post(EVENTS, createPayment("cutover")).requireOk();
        assertThat(getUses("cutover", "")).isEqualTo(++expected);
        sendPayment(producer, 0, "cutover");
        assertThat(getUses("cutover", "?consistency=strong")).isEqualTo(++expected);
      }
      assertThat(commands.join())
          .allSatisfy(call -> assertThat(call.status()).as(call.err()).isZero());
      assertThat(client.get("/v1/features/card/cutover").requireOk().at("/values/added").asLong())
          .isEqualTo(expected);
    }
  }

  @Test
  void anInputNamedConsistencyKeepsItsQueryParameter() throws Exception {
    assertThat(client.get("/v1/features/dough/d?consistency=firm").requireOk().get("values"))
        .hasToString("{\"batches\":0,\"texture\":\"FIRM\"}");
    try (KafkaProducer<byte[], byte[]> producer = layers.getKafka().createProducer()) {
      sendPayment(producer, 0, "d");
    }

    assertThat(
            project
                .tryRun(
                    "get",
                    "dough",
                    "d",
                    "--consistency=strong",
                    "--input=consistency=wet",
                    "--json")
                .out())
        .contains("{\"batches\":1,\"texture\":\"WET\"}");
  }

  @Test
  void invalidOptionsAreRejectedBeforeAnythingIsSent() {
    assertThat(client.post(EVENTS + "?wait=never", createPayment("unsent")).getDetail())
        .contains("wait: 'never'");
    assertThat(client.get("/v1/features/card/unsent?consistency=strng").getDetail())
        .contains("'strng'", "Did you mean 'strong'?");
    assertThat(client.post("/v1/features?consistancy=strong", "{\"rows\": []}").getDetail())
        .contains("Did you mean 'consistency'?");
    assertThat(getUses("unsent", "?consistency=strong")).isZero();
  }

  private static CommandResult applyNewFeature() {
    String uses = "uses: {agg: count(*), window: lifetime}";
    try {
      Files.writeString(
          project.directory().resolve(DefinitionCompiler.FILE_NAME),
          DEFINITION.replace(uses, uses + "\n      added: {agg: count(id), window: lifetime}"));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
    return project.tryRun("apply", "--skip-parity");
  }

  private static long getUses(String card, String query) {
    return client.get("/v1/features/card/" + card + query).requireOk().at("/values/uses").asLong();
  }

  private static JsonNode postLookup(String path, String members) {
    return client.post(path, "{" + members + "}").requireOk();
  }

  private static String createPayment(String card) {
    return "{\"id\": \"%s\", \"card\": \"%s\", \"ts\": \"2025-01-01\"}"
        .formatted(UUID.randomUUID(), card);
  }

  private static void sendPayment(
      KafkaProducer<byte[], byte[]> producer, int partition, String card) throws Exception {
    producer
        .send(new ProducerRecord<>(TOPIC, partition, null, createPayment(card).getBytes(UTF_8)))
        .get();
  }

  private static KafkaProducer<byte[], byte[]> createTransactionalProducer() {
    KafkaProducer<byte[], byte[]> producer =
        layers
            .getKafka()
            .createProducer(Map.of("transactional.id", "test", "transaction.timeout.ms", 600_000));
    producer.initTransactions();
    return producer;
  }

  /** Leaves a transaction open in every partition. */
  private static void openTransaction(KafkaProducer<byte[], byte[]> producer, String card)
      throws Exception {
    producer.beginTransaction();
    for (int partition = 0; partition < PARTITION_COUNT; partition++) {
      sendPayment(producer, partition, card);
    }
  }

  private static long countOffsets(TopicAdmin topics) {
    return topics.getHighWatermarks(TOPIC).offsets().stream().mapToLong(Long::longValue).sum();
  }
}

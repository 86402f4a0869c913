package dev.tandem.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An {@link Error} on a long-lived thread reaches the handler with which the CLI exits. */
class FatalErrorsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static ServingFixture fixture;

  private final Error error = new OutOfMemoryError("injected");
  private final CompletableFuture<Throwable> uncaught = new CompletableFuture<>();
  private Thread.UncaughtExceptionHandler previousHandler;

  @BeforeAll
  static void startFixture(@TempDir Path directory) throws Exception {
    fixture = new ServingFixture(directory);
    fixture.applyEvent(0, 0, "1", "a", 1);
  }

  @AfterAll
  static void stopFixture() {
    fixture.close();
  }

  @BeforeEach
  void installHandler() {
    previousHandler = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((_, cause) -> uncaught.complete(cause));
  }

  @AfterEach
  void restoreHandler() {
    Thread.setDefaultUncaughtExceptionHandler(previousHandler);
  }

  @Test
  void aPeriodicTaskRetriesAfterAnExceptionAndReportsAnError() {
    AtomicInteger runCount = new AtomicInteger();
    Runnable task =
        () -> {
          if (runCount.incrementAndGet() == 1) {
            throw new IllegalStateException("transient");
          }
          throw error;
        };
    try (PeriodicTask _ = new PeriodicTask("test", Duration.ofMillis(1), task)) {
      assertThat(uncaught).succeedsWithin(TIMEOUT).isSameAs(error);
    }
    assertThat(runCount).hasValue(2);
  }

  @Test
  void theSpeedTopicConsumerReportsAnError(@TempDir Path directory) throws Exception {
    MergedView mergedView;
    try (TopicAdmin topics = fixture.kafka.createTopicAdmin()) {
      mergedView =
          MergedView.open(
              fixture.project,
              fixture.kafka,
              null,
              new EmbeddedStore(),
              directory,
              topics.getHighWatermarks(fixture.project.getSpeedName()));
    }
    try (KafkaProducer<byte[], byte[]> producer = fixture.kafka.createProducer()) {
      mergedView
          .getConsumer()
          .setListeners(
              _ -> {
                throw error;
              },
              () -> {});
      producer
          .send(new ProducerRecord<>(fixture.project.getSpeedName(), 0, null, encodeHeartbeat()))
          .get();
      assertThat(uncaught).succeedsWithin(TIMEOUT).isSameAs(error);
      assertThat(mergedView.getConsumer().getProblem()).contains("injected");
    } finally {
      mergedView.close();
    }
  }

  @Test
  @SuppressWarnings("FutureReturnValueIgnored") // The callback ends the thread that completes it.
  void theNetworkThreadOfAKafkaClientReportsAnError() {
    KafkaProducer<byte[], byte[]> producer = fixture.kafka.createProducer();
    try {
      producer.send(
          new ProducerRecord<>(fixture.project.getQuarantineTopic(), "{}".getBytes(UTF_8)),
          (_, _) -> {
            throw error;
          });
      assertThat(uncaught).succeedsWithin(TIMEOUT).isSameAs(error);
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  /** A remote store moves lookups from the event loop to a worker thread. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRequestThatHitsAnErrorGets500AndOnlyAStackOverflowIsNotReported(boolean remote)
      throws Exception {
    AtomicReference<Error> thrown = new AtomicReference<>(new StackOverflowError());
    int port = HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/v1/features/all"))
            .timeout(TIMEOUT)
            .build();
    try (ServingService service =
            new ServingService(
                fixture.project, fixture.kafka, new FailingStore(remote, thrown), _ -> {});
        HttpApi _ = new HttpApi(service, fixture.kafka, HttpSecurity.LOCAL, port);
        HttpClient client = HttpClient.newHttpClient()) {
      await().until(() -> service.getStatus().isReady());
      assertThat(client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode())
          .isEqualTo(500);
      assertThat(uncaught).isNotDone();

      thrown.set(error);
      assertThat(client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode())
          .isEqualTo(500);
      assertThat(uncaught).succeedsWithin(TIMEOUT).isSameAs(error);
    }
  }

  private static ConditionFactory await() {
    return Awaitility.await().dontCatchUncaughtExceptions().atMost(Duration.ofMinutes(2));
  }

  private static byte[] encodeHeartbeat() {
    return new EventBatch(0, 0, 0, 0, 1, EventBatch.Counts.NONE, List.of()).toBytes();
  }

  /** A store whose reads throw {@code error}. */
  private record FailingStore(boolean isRemote, AtomicReference<Error> error)
      implements OnlineStore, OnlineStore.BatchView {
    @Override
    public BatchView open(Lake lake, List<Manifest.FileGroup> fileGroups, Path directory) {
      return this;
    }

    @Override
    public byte[] get(byte[] key) {
      throw error.get();
    }

    @Override
    public List<byte[]> multiGet(List<byte[]> keys) {
      throw error.get();
    }

    @Override
    public boolean isDamaged() {
      return false;
    }

    @Override
    public void load() {}

    @Override
    public void scan(byte kind, Predicate<byte[]> visitor) {}

    @Override
    public void close() {}
  }
}

package dev.tandem.alerting;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Posts each message of the alert topic to a webhook, in order and at least once, retrying with
 * exponential backoff until the response is 2xx. A consumer group makes one server the sender.
 */
public final class WebhookSender implements AutoCloseable {
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration INITIAL_BACKOFF = Duration.ofMillis(500);
  private static final Duration MAX_BACKOFF = Duration.ofSeconds(60);

  private final URI address;
  private final @Nullable String token;
  private final Consumer<String> warningListener;
  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(REQUEST_TIMEOUT)
          .build();
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final PeriodicTask deliveryTask;
  private Duration backoff = Duration.ZERO;
  private long retryAtNanos = System.nanoTime();

  /**
   * Starts delivering on a background thread.
   *
   * @param address the webhook's URL; it may contain a secret, so warnings show only its host
   * @param token a bearer token, or null to send none
   * @param warningListener receives delivery warnings, on the background thread
   */
  public WebhookSender(
      Project project,
      KafkaClientFactory kafka,
      URI address,
      @Nullable String token,
      Consumer<String> warningListener) {
    this.address = address;
    this.token = token;
    this.warningListener = warningListener;
    this.consumer = kafka.createConsumer(project.getAlertsTopic() + "-webhook");
    consumer.subscribe(List.of(project.getAlertsTopic()));
    this.deliveryTask = new PeriodicTask("webhook", Duration.ofMillis(100), this::deliverMessages);
  }

  @Override
  public void close() {
    deliveryTask.interrupt();
    deliveryTask.close();
    consumer.close(org.apache.kafka.clients.consumer.CloseOptions.timeout(Duration.ofSeconds(2)));
    client.shutdownNow();
  }

  private void deliverMessages() {
    if (System.nanoTime() - retryAtNanos < 0) {
      return;
    }
    long pollStartNanos = System.nanoTime();
    for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(500))) {
      TopicPartition partition = new TopicPartition(record.topic(), record.partition());
      consumer.seek(partition, record.offset());
      if (System.nanoTime() - pollStartNanos > MAX_BACKOFF.toNanos()
          || !postMessage(record.value())) {
        return;
      }
      consumer.commitSync(Map.of(partition, new OffsetAndMetadata(record.offset() + 1)));
      consumer.seek(partition, record.offset() + 1);
    }
  }

  private boolean postMessage(byte[] message) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(address)
            .timeout(REQUEST_TIMEOUT)
            .header("Content-Type", "application/json")
            .header(
                "Idempotency-Key",
                requireNonNull(Json.parseFields(message).get("id")).replace("\"", ""))
            .POST(HttpRequest.BodyPublishers.ofByteArray(message));
    if (token != null) {
      request.header("Authorization", "Bearer " + token.replaceAll("\\P{Graph}", ""));
    }
    String failureReason;
    try {
      int status =
          client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode();
      if (status / 100 == 2) {
        backoff = Duration.ZERO;
        return true;
      }
      failureReason = "status " + status;
    } catch (IOException e) {
      failureReason = e.getClass().getSimpleName();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return false;
    }
    if (backoff.isZero() || backoff.equals(MAX_BACKOFF)) {
      warningListener.accept(
          "The webhook at "
              + address.getHost()
              + " did not accept an alert ("
              + failureReason
              + "). Delivery is retried until it succeeds.");
    }
    backoff =
        backoff.isZero()
            ? INITIAL_BACKOFF
            : Collections.min(List.of(backoff.multipliedBy(2), MAX_BACKOFF));
    retryAtNanos = System.nanoTime() + backoff.toNanos();
    return false;
  }
}

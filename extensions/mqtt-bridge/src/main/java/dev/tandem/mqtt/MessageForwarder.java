package dev.tandem.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.TandemException;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.kafka.KafkaClientFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Writes MQTT messages to Kafka and tracks the result of each, so that a retry sends only those
 * that failed. A message that Kafka rejects is replaced by a notice, which both layers quarantine.
 * Not thread-safe.
 */
final class MessageForwarder implements AutoCloseable {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);
  private static final int EXCERPT_BYTES = 1_000;

  /**
   * A message that is not yet acknowledged.
   *
   * @param rejection why the message itself cannot be written; null unless it was rejected
   * @param excerptBytes how much of a rejected message its notice quotes
   */
  private record PendingMessage(
      Mqtt5Publish message, @Nullable String rejection, int excerptBytes) {}

  private final KafkaClientFactory kafka;
  private final KafkaProducer<byte[], byte[]> producer;
  private final Consumer<String> alarm;
  private List<PendingMessage> pending = new ArrayList<>();

  /** Creates a forwarder that passes one message to {@code alarm} for each rejected message. */
  MessageForwarder(KafkaClientFactory kafka, Consumer<String> alarm) {
    this.kafka = kafka;
    this.producer = kafka.createProducer();
    this.alarm = alarm;
  }

  int getPendingCount() {
    return pending.size();
  }

  void enqueue(Mqtt5Publish message) {
    pending.add(new PendingMessage(message, null, EXCERPT_BYTES));
  }

  /**
   * Sends the pending messages to {@code topic}, and acknowledges those that Kafka has written.
   *
   * @param encoder converts a message to its record's value
   * @throws TandemException if a message failed for a cause other than its content; it stays
   *     pending
   */
  void sendPending(String topic, Function<Mqtt5Publish, byte[]> encoder)
      throws InterruptedException {
    List<byte[]> values =
        pending.stream()
            .map(next -> next.rejection() == null ? encoder.apply(next.message()) : toNotice(next))
            .toList();
    List<Future<?>> results = new ArrayList<>();
    for (byte[] value : values) {
      Future<?> result = send(topic, value);
      results.add(result);
      // Without metadata each send blocks until its timeout, so stop at the first such failure.
      Throwable error = result.isDone() ? getError(result) : null;
      if (error != null && !isRejection(error)) {
        break;
      }
    }
    producer.flush();

    List<PendingMessage> unsent = new ArrayList<>();
    Throwable failure = null;
    for (int index = 0; index < results.size(); index++) {
      PendingMessage sent = pending.get(index);
      Throwable error = getError(results.get(index));
      if (error == null) {
        acknowledge(sent, topic);
      } else if (isRejection(error) && sent.rejection() == null) {
        unsent.add(new PendingMessage(sent.message(), describeRejection(error), EXCERPT_BYTES));
      } else if (isRejection(error) && sent.excerptBytes() > 0) {
        unsent.add(new PendingMessage(sent.message(), sent.rejection(), 0));
      } else {
        // A topic that rejects even the shortest notice, as a compacted one does, rejects every
        // message. Retry the original, so that nothing is lost once the topic is fixed.
        unsent.add(
            isRejection(error) ? new PendingMessage(sent.message(), null, EXCERPT_BYTES) : sent);
        failure = error;
      }
    }
    unsent.addAll(pending.subList(results.size(), pending.size()));
    pending = unsent;
    if (failure != null) {
      throw kafka.wrapFailure("sending to " + topic, failure);
    }
  }

  @Override
  public void close() {
    producer.close(CLOSE_TIMEOUT);
  }

  private Future<?> send(String topic, byte[] value) {
    return value.length > RecordDecoder.MAX_BYTES
        ? CompletableFuture.failedFuture(new RecordTooLargeException())
        : producer.send(new ProducerRecord<>(topic, value));
  }

  private void acknowledge(PendingMessage written, String topic) {
    if (written.rejection() != null) {
      alarm.accept(
          "Not counted: %s. A notice in %s replaces it, and 'tandem quarantine' lists it."
              .formatted(describeMessage(written), topic));
    }
    written.message().acknowledge();
  }

  /** Returns a JSON string, which no source accepts as a record. */
  private static byte[] toNotice(PendingMessage rejected) {
    byte[] payload = rejected.message().getPayloadAsBytes();
    String excerpt =
        new String(payload, 0, Math.min(payload.length, rejected.excerptBytes()), UTF_8);
    return Json.toText(describeMessage(rejected) + ": " + excerpt).getBytes(UTF_8);
  }

  private static String describeMessage(PendingMessage rejected) {
    return "an MQTT message of %s bytes on %s, which %s"
        .formatted(
            rejected.message().getPayloadAsBytes().length,
            rejected.message().getTopic(),
            rejected.rejection());
  }

  private static String describeRejection(Throwable error) {
    return error instanceof InvalidRecordException
        ? "Kafka rejected (" + error.getMessage() + ")"
        : "exceeds 1 MiB or the topic's max.message.bytes";
  }

  private static boolean isRejection(Throwable error) {
    return error instanceof RecordTooLargeException
        || error instanceof RecordBatchTooLargeException
        || error instanceof InvalidRecordException;
  }

  /** Waits for {@code result}, and returns its error, or null if it succeeded. */
  private static @Nullable Throwable getError(Future<?> result) throws InterruptedException {
    try {
      result.get();
      return null;
    } catch (ExecutionException e) {
      return requireNonNull(e.getCause());
    }
  }
}

package dev.tandem.mqtt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.Mqtt5ClientBuilder;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import com.hivemq.client.mqtt.mqtt5.message.subscribe.Mqtt5RetainHandling;
import dev.tandem.features.codec.Json;
import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Settings;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies the messages of an MQTT 5 subscription to a source's Kafka topic, on a background thread.
 *
 * <p>Delivery is at least once: a message is acknowledged only after Kafka has written it, and the
 * MQTT broker keeps unacknowledged messages in a persistent session. The public methods may be
 * called from any thread.
 */
public final class MqttBridge implements AutoCloseable {
  private static final int MAX_UNACKNOWLEDGED = 1_000;
  private static final long SESSION_NEVER_EXPIRES = 0xFFFF_FFFFL;

  /**
   * The parameters of the subscription.
   *
   * @param broker an {@code mqtt://} or {@code mqtts://} address
   * @param filter an MQTT topic or topic filter
   * @param clientId the client id, which identifies the persistent session
   * @param topicColumn the JSON field to which each message's MQTT topic is written; null for none
   */
  public record Subscription(
      URI broker, String filter, String clientId, @Nullable String topicColumn) {}

  private record Target(Source source, RecordFormat.Writer writer) {}

  private volatile Target target;
  private final Subscription subscription;
  private final Consumer<String> alarm;
  private final Mqtt5BlockingClient client;
  private final Mqtt5BlockingClient.Mqtt5Publishes publishes;
  private final KafkaClientFactory kafka;
  private final MessageForwarder forwarder;

  private final PeriodicTask forwardingTask;
  private volatile boolean isRunning;

  /**
   * Connects to the MQTT broker, and returns once the subscription is acknowledged.
   *
   * @param source the destination, whose topic must exist
   * @param settings may contain {@code mqtt.user} and {@code mqtt.password}
   * @param alarm receives a message, on a background thread, for a lost connection, a failed write
   *     or a rejected message
   * @throws TandemException if the connection or the subscription fails
   */
  public MqttBridge(
      Source source,
      KafkaClientFactory kafka,
      Subscription subscription,
      Settings settings,
      Consumer<String> alarm) {

    this.subscription = subscription;
    this.alarm = alarm;
    this.target = new Target(source, kafka.getRecordFormat(source).createWriter());
    this.client = createClient(settings);
    this.publishes = client.publishes(MqttGlobalPublishFilter.ALL, true);
    this.kafka = kafka;
    this.forwarder = new MessageForwarder(kafka, alarm);
    // Start forwarding first: a resumed session delivers its backlog, which would block the SUBACK.
    this.forwardingTask = new PeriodicTask("mqtt", Duration.ofMillis(1), this::forwardMessages);
    try {
      client
          .connectWith()
          .cleanStart(false)
          .sessionExpiryInterval(SESSION_NEVER_EXPIRES)
          .restrictions()
          .receiveMaximum(MAX_UNACKNOWLEDGED)
          .applyRestrictions()
          .send();
      isRunning = true;
      client
          .subscribeWith()
          .topicFilter(subscription.filter())
          .qos(MqttQos.AT_LEAST_ONCE)
          .retainHandling(Mqtt5RetainHandling.SEND_IF_SUBSCRIPTION_DOES_NOT_EXIST)
          .send();
    } catch (RuntimeException e) {
      close();
      throw new TandemException(
          ErrorCode.UNAVAILABLE,
          "Cannot subscribe to "
              + subscription.filter()
              + " at "
              + subscription.broker()
              + ": "
              + e.getMessage()
              + ". Check that the broker is running and supports MQTT 5, the filter, and the"
              + " settings that start with 'mqtt'.",
          e);
    }
  }

  /**
   * Sends later messages to the topic of {@code source}, in its format, if its definition changed.
   */
  public void updateSource(Source source) {
    if (!source.computeFingerprint().equals(target.source().computeFingerprint())) {
      target = new Target(source, kafka.getRecordFormat(source).createWriter());
    }
  }

  @Override
  public void close() {
    isRunning = false;
    forwardingTask.interrupt();
    forwardingTask.close();
    // Do not close publishes: that would acknowledge the messages that are still in its queue.
    if (client.getState().isConnected()) {
      client.disconnect();
    }
    forwarder.close();
  }

  private Mqtt5BlockingClient createClient(Settings settings) {
    boolean usesTls = subscription.broker().getScheme().equals("mqtts");
    int port = subscription.broker().getPort();
    Mqtt5ClientBuilder builder =
        Mqtt5Client.builder()
            .identifier(subscription.clientId())
            .serverHost(subscription.broker().getHost())
            .serverPort(port >= 0 ? port : usesTls ? 8883 : 1883)
            .addDisconnectedListener(disconnection -> {
              if (isRunning) {
                if (disconnection.getReconnector().getAttempts() == 0) {
                  alarm.accept(
                      "The MQTT broker at "
                          + subscription.broker()
                          + " is unreachable. The bridge reconnects when it is available again.");
                }
                disconnection.getReconnector().reconnect(true).delay(1, TimeUnit.SECONDS);
              }
            });
    Optional<String> user = settings.find("mqtt.user");
    if (user.isPresent()) {
      builder =
          builder
              .simpleAuth()
              .username(user.get())
              .password(settings.find("mqtt.password").orElse("").getBytes(UTF_8))
              .applySimpleAuth();
    }
    return (usesTls ? builder.sslWithDefaultConfig() : builder).buildBlocking();
  }

  private void forwardMessages() {
    try {
      if (forwarder.getPendingCount() == 0) {
        forwarder.enqueue(publishes.receive());
      }
      Stream.generate(publishes::receiveNow)
          .limit(Math.max(0, MAX_UNACKNOWLEDGED - forwarder.getPendingCount()))
          .takeWhile(Optional::isPresent)
          .forEach(next -> forwarder.enqueue(next.orElseThrow()));
      Target currentTarget = target;
      forwarder.sendPending(
          currentTarget.source().topic(),
          message -> encodeMessage(message, currentTarget.writer()));
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } catch (TandemException e) {
      alarm.accept(
          e.getMessage() + " The bridge retries, and acknowledges nothing until Kafka has it.");
      Polling.sleep(Duration.ofSeconds(1));
    }
  }

  /** Returns the record's value. A malformed message is sent unchanged, to be quarantined. */
  private byte[] encodeMessage(Mqtt5Publish message, RecordFormat.Writer writer) {
    String text = new String(message.getPayloadAsBytes(), ISO_8859_1);
    if (subscription.topicColumn() != null
        && text.stripLeading().startsWith("{")
        && text.stripTrailing().endsWith("}")) {
      String unclosedObject = text.substring(0, text.lastIndexOf('}'));
      String topic =
          new String(
              Json.toBytes(Map.of(subscription.topicColumn(), message.getTopic().toString())),
              ISO_8859_1);
      text = unclosedObject + (unclosedObject.strip().equals("{") ? "" : ",") + topic.substring(1);
    }
    byte[] json = text.getBytes(ISO_8859_1);
    try {
      return writer.fromJson(json);
    } catch (InvalidValueException _) {
      return json;
    }
  }
}

package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.sun.net.httpserver.HttpServer;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.CommandResult;
import dev.tandem.features.codec.Json;
import dev.tandem.storage.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows a sensor's MQTT messages through the bridge and an alert to a webhook. */
class SensorsIT {
  @TempDir Path directory;

  @Test
  void readingsSurviveAKafkaOutageAndTheirAlertIsPostedUntilAccepted() throws Exception {
    UnpackedArchive archive = UnpackedArchive.unpack(directory);
    CommandResult.copyExample("freezers", directory);
    List<String> posts = new CopyOnWriteArrayList<>();
    HttpServer webhook =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    webhook.createContext(
        "/",
        exchange -> {
          try (exchange) {
            posts.add(
                exchange.getRequestHeaders().getFirst("Idempotency-Key")
                    + " "
                    + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(posts.size() < 3 ? 500 : 204, -1);
          }
        });
    webhook.start();
    int mqttPort = ChildProcess.findFreePort();
    int kafkaPort = ChildProcess.findFreePort();
    Files.writeString(
        directory.resolve(Settings.FILE_NAME),
        "kafka = 127.0.0.1:%s\nmqtt = mqtt://127.0.0.1:%s\nwebhook = http://127.0.0.1:%s/path-secret"
            .formatted(kafkaPort, mqttPort, webhook.getAddress().getPort()));
    Path mosquitto =
        Files.writeString(
            directory.resolve("mosquitto.conf"),
            "listener " + mqttPort + " 127.0.0.1\nallow_anonymous true\n");
    String[] bridgeArguments = {"mqtt", "freezers/#", "--topic-column", "freezer"};
    try (ChildProcess _ =
        ChildProcess.startProgram(
                directory,
                Map.of(),
                List.of(ExternalService.requireProgram("mosquitto"), "-c", mosquitto.toString()))
            .awaitOutput("running")) {
      Mqtt5BlockingClient sensor =
          Mqtt5Client.builder().serverHost("127.0.0.1").serverPort(mqttPort).buildBlocking();
      sensor.connect();
      EmbeddedKafka firstBroker = EmbeddedKafka.start(directory.resolve("kafka"), kafkaPort);
      try (ChildProcess blockedBridge =
          archive
              .startCommand(directory, Map.of("TANDEM_KAFKA_MAX_BLOCK_MS", "500"), bridgeArguments)
              .awaitOutput(ChildProcess.READY_MESSAGE)) {
        firstBroker.close();
        publishReadings(sensor, 0, 8);
        blockedBridge.awaitOutput("acknowledges nothing");
        assertThat(blockedBridge.stop()).isZero();
      }
      publishReadings(sensor, 8, 12);

      try (EmbeddedKafka _ = EmbeddedKafka.start(directory.resolve("kafka"), kafkaPort);
          ChildProcess up = ChildProcess.startUp(directory);
          ChildProcess restartedBridge =
              archive
                  .startCommand(directory, Map.of(), bridgeArguments)
                  .awaitOutput(ChildProcess.READY_MESSAGE)) {
        await().atMost(ChildProcess.TIMEOUT).until(() -> posts.size() >= 3);
        assertThat(Set.copyOf(posts))
            .singleElement()
            .asString()
            .matches(
                "(\\w{32})"
                    + " .*\"freezer\":\"freezers/f1\".*\"firing\",\"at\":\"2026-06-01T02:05:00Z\".*\"id\":\"\\1\"}");
        assertThat(CommandResult.runSuccessfully(directory, "alerts"))
            .contains("firing    warm", "1 alert firing");
        await()
            .atMost(ChildProcess.TIMEOUT)
            .until(() ->
                CommandResult.runSuccessfully(
                        directory,
                        "get",
                        "freezer",
                        "freezers/f1",
                        "--at",
                        "2026-06-01 02:10",
                        "--json")
                    .contains("\"readings_15m\":12"));
        assertThat(restartedBridge.stop()).isZero();

        CommandResult.runSuccessfully(directory, "forget", "freezer", "freezers/f1");
        await()
            .atMost(ChildProcess.TIMEOUT)
            .until(() ->
                CommandResult.runSuccessfully(directory, "alerts").contains("0 alerts firing"));
        assertThat(up.stop()).isZero();
        assertThat(up.readOutput())
            .contains("did not accept an alert")
            .doesNotContain("path-secret");
        assertThat(posts).filteredOn(post -> post.contains("02:05:00Z")).hasSize(3);
      }
      sensor.disconnect();
    } finally {
      webhook.stop(0);
    }
  }

  private static void publishReadings(Mqtt5BlockingClient sensor, int from, int to) {
    IntStream.range(from, to)
        .forEach(halfMinute ->
            sensor
                .publishWith()
                .topic("freezers/f1")
                .qos(MqttQos.AT_LEAST_ONCE)
                .payload(
                    Json.toBytes(
                        Json.createObject(
                            "celsius",
                            -5,
                            "ts",
                            Instant.parse("2026-06-01T02:00:00Z").plusSeconds(30L * halfMinute))))
                .send());
  }
}

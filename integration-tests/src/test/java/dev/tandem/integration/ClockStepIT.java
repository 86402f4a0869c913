package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.definition.DefinitionCompiler;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Moves the wall clock of child processes with a preloaded library. Their monotonic clock is
 * unchanged.
 */
@EnabledOnOs(OS.LINUX)
class ClockStepIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(90);
  private static final String DEFINITION =
      """
      name: shop
      sources:
        payments: {time: ts, columns: {ts: timestamp}}
      views:
        all: {source: payments, key: [], features: {uses: {agg: count(*), window: lifetime}}}
      """;

  @TempDir Path directory;
  private final ApiClient client = new ApiClient(ChildProcess.findFreePort());
  private int postedCount;

  @BeforeEach
  void writeDefinitionAndCompileLibrary() throws Exception {
    try (InputStream source = ClockStepIT.class.getResourceAsStream("clock_offset.c")) {
      Files.copy(source, directory.resolve("clock_offset.c"));
    }
    ChildProcess.startProgram(
            directory,
            Map.of(),
            List.of("gcc", "-shared", "-fPIC", "-o", "clock_offset.so", "clock_offset.c", "-ldl"))
        .awaitSuccess();
    Files.writeString(directory.resolve(DefinitionCompiler.FILE_NAME), DEFINITION);
  }

  @Test
  void upCountsNewEventsAfterItsClockIsSetBackOrForward() throws Exception {
    setClockOffset(Duration.ZERO);
    try (ChildProcess up =
        ChildProcess.startTandem(
                directory, withFakeClock(Map.of()), "up", "--no-schedule", "--port", getPort())
            .awaitOutput(ChildProcess.READY_MESSAGE)) {
      postAndAwaitCurrentValue();

      for (int minutes : new int[] {-30, 180, 0}) {
        Duration offset = Duration.ofMinutes(minutes);
        setClockOffset(offset);
        JsonNode result =
            awaitResult(lookup ->
                Duration.between(Instant.now().plus(offset), getAt(lookup)).abs().toMinutes() < 5);
        assertThat(getAsOf(result)).isBeforeOrEqualTo(getAt(result).plusSeconds(1));
        postAndAwaitCurrentValue();
      }
      assertThat(up.stop()).isZero();
    }
  }

  @Test
  void stalenessDoesNotDependOnTheSpeedLayersClock() throws Exception {
    setClockOffset(Duration.ofMinutes(-30));
    try (EmbeddedKafka broker = EmbeddedKafka.start(directory.resolve("broker"))) {
      Map<String, String> settings = Map.of("TANDEM_KAFKA", broker.getAddress());
      try (ChildProcess speed =
              ChildProcess.startTandem(directory, withFakeClock(settings), "speed");
          ChildProcess serve =
              ChildProcess.startTandem(directory, settings, "serve", "--port", getPort())) {
        serve.awaitOutput(ChildProcess.READY_MESSAGE);
        postAndAwaitCurrentValue();

        setClockOffset(Duration.ofMinutes(30));
        postAndAwaitCurrentValue();
        postAndAwaitCurrentValue();
        assertThat(speed.stop()).isZero();
        awaitResult(result -> !result.get("stale").isEmpty());
      }
    }
  }

  /** Posts an event, and waits for a result that counts it and whose as_of is later. */
  private void postAndAwaitCurrentValue() {
    Instant postedAt = getAt(client.get("/v1/features/all").requireOk());
    client.post("/v1/sources/payments/events?wait=false", "{\"ts\": \"2025-01-01\"}").requireOk();
    postedCount++;
    awaitResult(result ->
        result.at("/values/uses").asInt() == postedCount
            && result.get("stale").isEmpty()
            && getAsOf(result).isAfter(postedAt.plusSeconds(3)));
  }

  private JsonNode awaitResult(Predicate<JsonNode> condition) {
    return await()
        .atMost(TIMEOUT)
        .until(() -> client.get("/v1/features/all").requireOk(), condition);
  }

  private static Instant getAt(JsonNode result) {
    return Instant.parse(result.get("at").asText());
  }

  private static Instant getAsOf(JsonNode result) {
    return Instant.parse(result.at("/as_of/uses").asText());
  }

  private String getPort() {
    return String.valueOf(client.port());
  }

  /** Overwrites the file in place, because the child processes have mapped it. */
  private void setClockOffset(Duration offset) throws IOException {
    Files.write(
        directory.resolve("offset"),
        ByteBuffer.allocate(Long.BYTES)
            .order(ByteOrder.nativeOrder())
            .putLong(offset.toSeconds())
            .array(),
        StandardOpenOption.CREATE,
        StandardOpenOption.WRITE);
  }

  private Map<String, String> withFakeClock(Map<String, String> settings) {
    Map<String, String> environment = new HashMap<>(settings);
    environment.put("LD_PRELOAD", directory.resolve("clock_offset.so").toString());
    environment.put("CLOCK_OFFSET_FILE", directory.resolve("offset").toString());
    return environment;
  }
}

package dev.tandem.integration.fault;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.serving.http.Consistency;
import dev.tandem.serving.http.HttpSecurity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** An HTTP client for one server. A request that is refused or unanswered has an empty result. */
record ServerClient(int port) {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(20_000, 30_000));
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final HttpClient CLIENT =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  /**
   * Returns a port below Linux's ephemeral range, so that no client binds it while its server is
   * down.
   */
  static int findFreePort() {
    for (int attempt = 1; ; attempt++) {
      int port = NEXT_PORT.getAndIncrement();
      try (ServerSocket _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return port;
      } catch (IOException e) {
        if (attempt == 100) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }

  String getUrl() {
    return HttpSecurity.LOCAL.getUrl(port);
  }

  Optional<LookupResponse> lookUp(int key, Instant at, Consistency consistency) {
    Instant requestedAt = Instant.now();
    return sendRequest(
            createRequest(
                "/v1/features/account/"
                    + key
                    + "?features="
                    + Ledger.CHECKED_FEATURES
                    + "&at="
                    + at
                    + "&consistency="
                    + consistency))
        .map(reply -> LookupResponse.parseJson(key, requestedAt, reply));
  }

  /** Returns a missing node if the server does not respond. */
  JsonNode getStatus() {
    return sendRequest(createRequest("/v1/status")).orElse(MAPPER.missingNode());
  }

  /**
   * Returns whether the server acknowledged {@code events}. It does not wait for visibility, which
   * would throttle the load.
   */
  boolean postEvents(List<LedgerEvent> events) {
    String lines = events.stream().map(LedgerEvent::toJson).collect(Collectors.joining("\n"));
    return sendRequest(
            createRequest("/v1/sources/" + Ledger.SOURCE + "/events?wait=false")
                .POST(HttpRequest.BodyPublishers.ofString(lines)))
        .isPresent();
  }

  private HttpRequest.Builder createRequest(String path) {
    return HttpRequest.newBuilder(URI.create(getUrl() + path)).timeout(TIMEOUT);
  }

  private static Optional<JsonNode> sendRequest(HttpRequest.Builder request) {
    try {
      HttpResponse<String> reply =
          CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
      return switch (reply.statusCode()) {
        case 200 -> Optional.of(MAPPER.readTree(reply.body()));
        case 422, 503 -> Optional.empty();
        default -> throw new AssertionError("Expected status 200, 422 or 503: " + reply.body());
      };
    } catch (JsonProcessingException e) {
      throw new AssertionError("The response is not JSON", e);
    } catch (IOException _) {
      return Optional.empty();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }
}

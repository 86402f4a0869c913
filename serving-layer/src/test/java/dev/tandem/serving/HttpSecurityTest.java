package dev.tandem.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HttpSecurityTest {
  private static final Map<String, String> TOKENS =
      Map.of(
          "tokens.read",
          "r".repeat(16) + ", " + "s".repeat(16),
          "tokens.write",
          "w".repeat(16),
          "tokens.admin",
          "a".repeat(16));
  private static final HttpClient CLIENT = HttpClient.newHttpClient();
  private static ServingFixture fixture;
  private static ServingService service;

  @BeforeAll
  static void startService(@TempDir Path directory) throws Exception {
    fixture = new ServingFixture(directory);
    fixture.applyEvent(0, 0, "1", "a", 1);
    service = fixture.startService();
  }

  @AfterAll
  static void stopService() {
    service.close();
    fixture.close();
  }

  @Test
  void eachEndpointRequiresItsScope() throws Exception {
    HttpSecurity security = new HttpSecurity(new Settings(TOKENS));
    int port = HttpApi.findFreePort(security, 0);
    Map<String, List<Integer>> statuses = new LinkedHashMap<>();
    try (HttpApi _ = new HttpApi(service, fixture.kafka, security, port)) {
      for (String path :
          List.of(
              "/v1/features/v/a",
              "/metrics",
              "/v1/sources/s/events",
              "/v1/definition",
              "/health/ready",
              "/v1/quarantine",
              "/v1/runs")) {
        for (String token : List.of("x", "s", "w", "a")) {
          HttpRequest request =
              HttpRequest.newBuilder(URI.create(security.getUrl(port) + path))
                  .header("authorization", "Bearer " + token.repeat(16))
                  .method(
                      path.endsWith("events") ? "POST" : "GET", HttpRequest.BodyPublishers.noBody())
                  .build();
          statuses
              .computeIfAbsent(path, _ -> new ArrayList<>())
              .add(CLIENT.send(request, HttpResponse.BodyHandlers.discarding()).statusCode());
        }
      }
      assertThat(getStatusCode(port, "GET /v1/features/v/a HTTP/1.1\r\nHost: tandem.example"))
          .isEqualTo(401);
    }
    assertThat(statuses.values())
        .containsExactly(
            List.of(401, 200, 403, 200),
            List.of(401, 200, 403, 200),
            List.of(401, 403, 200, 200),
            List.of(401, 403, 403, 200),
            List.of(200, 200, 200, 200),
            List.of(401, 403, 403, 200),
            List.of(401, 200, 403, 200));
  }

  @Test
  void unsafeSettingsAreRejected() {
    assertThatThrownBy(() -> new HttpSecurity(new Settings(Map.of("listen", "0.0.0.0"))))
        .hasMessageContaining("needs tokens");
    assertThatThrownBy(() -> new HttpSecurity(new Settings(Map.of("tokens.read", "hunter2"))))
        .hasMessageContaining("16 or more")
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(() -> new HttpSecurity(new Settings(Map.of("tokens.write", "w".repeat(16)))))
        .hasMessageContaining("tokens.read or tokens.admin too");
    assertThatThrownBy(() -> new HttpSecurity(new Settings(Map.of("tls.key", "key.pem"))))
        .hasMessageContaining("both");
  }

  @Test
  void aLocalServerRejectsOtherOriginsAndHosts() throws Exception {
    int port = HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
    try (HttpApi _ = new HttpApi(service, fixture.kafka, HttpSecurity.LOCAL, port)) {
      String get = "GET /v1/features/v/a HTTP/1.1\r\nHost: ";
      assertThat(getStatusCode(port, get + "localhost:1\r\nOrigin: http://localhost:1"))
          .isEqualTo(200);
      assertThat(getStatusCode(port, get + "localhost:1\r\nOrigin: null")).isEqualTo(403);
      assertThat(
              getStatusCode(
                  port, get + "localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: script"))
          .isEqualTo(403);
      assertThat(getStatusCode(port, get + "127.0.0.1.rebound.example")).isEqualTo(403);
      assertThat(
              getStatusCode(
                  port,
                  "POST /v1/features HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999"))
          .isEqualTo(413);
    }
  }

  /** The queued requests wait for a broker that never answers. */
  @Test
  void aFullIngestQueueReturns429WhileLookupsSucceed() throws Exception {
    int port = HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
    List<Socket> clients = new ArrayList<>();
    try (ServerSocket unresponsiveBroker =
            new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        HttpApi _ =
            new HttpApi(
                service,
                new KafkaClientFactory("127.0.0.1:" + unresponsiveBroker.getLocalPort()),
                HttpSecurity.LOCAL,
                port)) {
      for (int i = 0; i < 512; i++) {
        clients.add(
            sendRawRequest(
                port,
                "POST /v1/sources/s/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2",
                "{}"));
      }
      await()
          .atMost(Duration.ofSeconds(25))
          .until(() ->
              getStatusCode(
                      port,
                      "POST /v1/sources/s/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0")
                  == 429);
      assertThat(getStatusCode(port, "GET /v1/features/v/a HTTP/1.1\r\nHost: localhost"))
          .isEqualTo(200);
      for (Socket client : clients) {
        client.close();
      }
    }
  }

  @Test
  void anInFlightRequestFinishesDuringShutdown() throws Exception {
    int port = HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
    HttpApi api = new HttpApi(service, fixture.kafka, HttpSecurity.LOCAL, port);
    String body = "{\"rows\": [{\"k\": \"a\"}]}";
    try (Socket client =
        sendRawRequest(
            port,
            "POST /v1/features HTTP/1.1\r\n"
                + "Host: localhost\r\n"
                + "Expect: 100-continue\r\n"
                + "Content-Length: "
                + body.length(),
            "")) {
      assertThat(new String(client.getInputStream().readNBytes(12), UTF_8)).endsWith("100");
      CompletableFuture<Void> stopping = CompletableFuture.runAsync(api::close);
      await()
          .ignoreExceptions()
          .until(() -> HttpApi.findFreePort(HttpSecurity.LOCAL, port) == port);
      client.getOutputStream().write(body.getBytes(UTF_8));
      assertThat(new String(client.getInputStream().readAllBytes(), UTF_8))
          .contains("200 OK", "\"total\":1");
      stopping.join();
    }
  }

  private static Socket sendRawRequest(int port, String head, String body) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setSoTimeout(60_000);
    socket.getOutputStream().write((head + "\r\n\r\n" + body).getBytes(UTF_8));
    return socket;
  }

  private static int getStatusCode(int port, String head) throws IOException {
    try (Socket socket = sendRawRequest(port, head, "")) {
      return Integer.parseInt(
          new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
    }
  }
}

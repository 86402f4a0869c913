package dev.tandem.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TandemClientTest {
  private HttpServer server;
  private TandemClient client;

  /** The server answers with the status in the request's path. */
  @BeforeEach
  void startServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(
                Integer.parseInt(exchange.getRequestURI().getPath().substring(1)), 0);
            exchange.getResponseBody().write("{\"detail\": \"The cause.\"}".getBytes(UTF_8));
          }
        });
    server.start();
    client =
        new TandemClient(
            "http://127.0.0.1:" + server.getAddress().getPort(), new Settings(Map.of()));
  }

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  @ParameterizedTest
  @CsvSource({
    "400, INVALID_ARGUMENT",
    "404, INVALID_ARGUMENT",
    "403, FAILED_PRECONDITION",
    "413, LIMIT_EXCEEDED",
    "422, INVALID_DATA",
    "429, UNAVAILABLE",
    "503, UNAVAILABLE",
    "500, INTERNAL"
  })
  void anErrorReplyBecomesATypedExceptionWithItsDetail(int status, ErrorCode expected) {
    assertThatThrownBy(() -> client.get("/" + status))
        .hasMessage("The cause.")
        .isInstanceOfSatisfying(
            TandemException.class, failure -> assertThat(failure.getCode()).isEqualTo(expected));
  }
}

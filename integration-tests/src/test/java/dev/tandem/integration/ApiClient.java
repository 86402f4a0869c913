package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.serving.http.HttpSecurity;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** An HTTP client for a test server on a loopback port. */
record ApiClient(int port) {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final HttpClient CLIENT =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  record Response(int status, JsonNode body) {
    /** Asserts status 200 and returns the body. */
    JsonNode requireOk() {
      assertThat(status).as("%s", body).isEqualTo(200);
      return body;
    }

    String getDetail() {
      return body.path("detail").asText();
    }
  }

  String getUrl() {
    return HttpSecurity.LOCAL.getUrl(port);
  }

  Response get(String path) {
    return getAsync(path).join();
  }

  CompletableFuture<Response> getAsync(String path) {
    return send(createRequest(path));
  }

  Response post(String path, String body) {
    return postAsync(path, body).join();
  }

  CompletableFuture<Response> postAsync(String path, String body) {
    return send(createRequest(path).POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  private HttpRequest.Builder createRequest(String path) {
    return HttpRequest.newBuilder(URI.create(getUrl() + path)).timeout(Duration.ofMinutes(2));
  }

  private static CompletableFuture<Response> send(HttpRequest.Builder request) {
    return CLIENT
        .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
        .thenApply(response -> {
          try {
            return new Response(response.statusCode(), MAPPER.readTree(response.body()));
          } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}

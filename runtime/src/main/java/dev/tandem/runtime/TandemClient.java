package dev.tandem.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.serving.ServerStatus;
import dev.tandem.storage.Project;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/**
 * An HTTP client of a running server. Thread-safe. Every request can throw a {@link
 * TandemException} whose code classifies the server's reply, or is {@link ErrorCode#UNAVAILABLE} if
 * there is none.
 *
 * @param url the server's base URL, without a trailing slash
 * @param settings supplies the token and the trusted certificates
 */
public record TandemClient(String url, Settings settings) {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final ObjectMapper MAPPER = new ObjectMapper();

  /**
   * Returns a client of the configured server, or else of a local one; empty if there is neither.
   */
  public static Optional<TandemClient> find(Workspace workspace) {
    return workspace
        .getSettings()
        .findUri("server")
        .map(address -> address.toString().replaceFirst("/+$", ""))
        .or(() -> EndpointFile.findAddress(getEndpointFile(workspace)))
        .map(url -> new TandemClient(url, workspace.getSettings()));
  }

  /**
   * As {@link #find}, for a server that must exist.
   *
   * @throws TandemException with {@link ErrorCode#UNAVAILABLE} if there is none
   */
  public static TandemClient require(Workspace workspace) {
    return find(workspace)
        .orElseThrow(() ->
            new TandemException(
                ErrorCode.UNAVAILABLE,
                "No server is running for "
                    + workspace.getDirectory()
                    + ". Start one with 'tandem up', or set TANDEM_SERVER to its address."));
  }

  /** Returns the path of the local server's {@link EndpointFile}. */
  public static Path getEndpointFile(Workspace workspace) {
    return Project.getEnvironmentDirectory(
            workspace.getStateDirectory(), workspace.getSettings().findEnvironment().orElse(null))
        .resolve("server.json");
  }

  /** Returns the body of a GET request for {@code path}, which includes any encoded query. */
  public byte[] get(String path) {
    return get(path, Map.of());
  }

  /** As {@link #get(String)}, with additional request {@code headers}. */
  public byte[] get(String path, Map<String, String> headers) {
    // A settings file copied from another environment may still name that environment's server.
    settings
        .findEnvironment()
        .filter(_ -> settings.find("server").isPresent())
        .ifPresent(this::checkEnvironment);
    return sendRequest(path, headers);
  }

  private void checkEnvironment(String expected) {
    if (!expected.equals(
        parseJson(sendRequest("/v1/status", Map.of())).path("environment").textValue())) {
      throw new UsageException(
          "The server at "
              + url
              + " does not run in the environment '"
              + expected
              + "'. Correct the setting 'server' or 'environment'.");
    }
  }

  private byte[] sendRequest(String path, Map<String, String> headers) {
    try {
      HttpURLConnection connection =
          (HttpURLConnection)
              URI.create(url + path).toURL().openConnection(java.net.Proxy.NO_PROXY);
      connection.setConnectTimeout((int) TIMEOUT.toMillis());
      connection.setReadTimeout((int) TIMEOUT.toMillis());
      connection.setInstanceFollowRedirects(false);
      headers.forEach(connection::setRequestProperty);
      ClientCredentials.applyTo(connection, settings);
      int status = connection.getResponseCode();
      try (InputStream body =
          status == 200 ? connection.getInputStream() : connection.getErrorStream()) {
        if (status == 200) {
          return body.readAllBytes();
        }
        String defaultDetail = "The server answered " + status + ".";
        String detail =
            body == null
                ? defaultDetail
                : MAPPER.readTree(body).path("detail").asText(defaultDetail);
        throw toException(status, detail);
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new TandemException(
          ErrorCode.UNAVAILABLE,
          "Cannot reach the server at "
              + url
              + ": "
              + e.getMessage()
              + ". Check that it is running.",
          e);
    }
  }

  /** Maps an HTTP status other than 200, and the {@code detail} of its problem document. */
  private static TandemException toException(int status, String detail) {
    return switch (status) {
      case 400, 404 -> new UsageException(detail);
      case 401, 403 -> new TandemException(ErrorCode.FAILED_PRECONDITION, detail);
      case 409 -> new TandemException(ErrorCode.CONFLICT, detail);
      case 413, 414, 431 -> new TandemException(ErrorCode.LIMIT_EXCEEDED, detail);
      case 422 -> new TandemException(ErrorCode.INVALID_DATA, detail);
      case 429, 502, 503 -> new TandemException(ErrorCode.UNAVAILABLE, detail);
      case 408, 504 -> new TandemException(ErrorCode.TIMEOUT, detail);
      default -> new TandemException(ErrorCode.INTERNAL, detail);
    };
  }

  /** Returns the YAML text of the definition that the server serves. */
  String getDefinition() {
    return new String(get("/v1/definition"), UTF_8);
  }

  /** As {@link #get(String)}, with the body parsed as JSON. */
  public JsonNode getJson(String path) {
    return parseJson(get(path));
  }

  private JsonNode parseJson(byte[] body) {
    try {
      return MAPPER.readTree(body);
    } catch (IOException e) {
      throw new TandemException(
          ErrorCode.FAILED_PRECONDITION, url + " is not a Tandem server. Check TANDEM_SERVER.", e);
    }
  }

  /** Returns the server's readiness, batch view and visible offsets. */
  public ServerStatus getStatus() {
    return parseStatus(getJson("/v1/status"));
  }

  private static ServerStatus parseStatus(JsonNode status) {
    return new ServerStatus(
        status.path("problem").textValue(),
        status.path("plan").asText(),
        status.path("view").asLong(),
        status.path("view_as_of").isTextual()
            ? Instant.parse(status.path("view_as_of").asText())
            : null,
        status.path("refused_view").asLong(),
        status.path("refusal").textValue(),
        MAPPER.convertValue(
            status.path("visible"), new TypeReference<Map<String, List<Long>>>() {}));
  }

  /**
   * Blocks until lookups show the records of {@code source} before {@code endOffsets}.
   *
   * @param endOffsets end offsets, by partition
   * @throws TandemException if the visible offsets do not advance for two minutes
   */
  public void awaitVisible(String source, Map<Integer, Long> endOffsets) {
    ServerStatus status = getStatus();
    while (!status.isVisible(source, endOffsets)) {
      Map<String, List<Long>> before = status.visibleOffsets();
      Polling.waitUntil(
          () -> !getStatus().visibleOffsets().equals(before),
          TIMEOUT,
          () ->
              "Kafka has the records, but lookups have shown no more of them for two minutes. "
                  + Objects.requireNonNullElse(
                      getStatus().problem(), "Check that the speed layer is running."));
      status = getStatus();
    }
  }

  /**
   * Blocks until the server has loaded batch view {@code version} or a later one.
   *
   * @throws TandemException if the server refuses it, or has not loaded it after an hour
   */
  public void awaitBatchView(long version, ProgressListener progress) {
    AtomicReference<Instant> nextNotice = new AtomicReference<>(Instant.now().plusSeconds(30));
    Polling.waitUntil(
        () -> {
          JsonNode reply = getJson("/v1/status");
          ServerStatus status = parseStatus(reply);
          if (status.refusedVersion() >= version) {
            throw new TandemException(
                ErrorCode.FAILED_PRECONDITION,
                "Batch view "
                    + version
                    + " is published, but not served. "
                    + status.refusalReason());
          }
          if (Instant.now().isAfter(nextNotice.get())) {
            progress.onProgress(
                "Waiting for the server. "
                    + reply.path("next_definition").asText("It has not loaded the view yet."));
            nextNotice.set(Instant.now().plusSeconds(60));
          }
          return status.batchViewVersion() >= version;
        },
        Duration.ofHours(1),
        () ->
            "Batch view "
                + version
                + " is published, but the server has not loaded it in an hour. Check that it reads"
                + " the same lake.");
  }
}

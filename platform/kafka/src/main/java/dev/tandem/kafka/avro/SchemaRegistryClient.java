package dev.tandem.kafka.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A client of a schema registry with Confluent's REST API. It caches nothing, and is thread-safe.
 *
 * @param credentials {@code user:password} for basic authentication; null for none
 */
public record SchemaRegistryClient(URI address, @Nullable String credentials)
    implements Serializable {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final ObjectMapper MAPPER = new ObjectMapper();

  /** Confluent's error codes for a subject, version or schema that is missing or invalid. */
  private static final Set<Integer> MISSING_OR_INVALID_CODES =
      Set.of(40401, 40402, 40403, 42201, 42202, 42208);

  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(TIMEOUT).build();

  /** The registry did not respond. This does not mean that any record is invalid. */
  public static final class UnavailableException extends TandemException {
    UnavailableException(String message) {
      super(ErrorCode.UNAVAILABLE, message);
    }
  }

  /** The registry responded, but the requested schema is missing or cannot be parsed. */
  static final class UnusableSchemaException extends Exception {
    UnusableSchemaException(String message) {
      super(message);
    }
  }

  record RegisteredSchema(int id, Schema schema) {}

  /**
   * Returns the Avro schema with the given {@code id}.
   *
   * @throws UnusableSchemaException if there is none, or it or one of its references is unusable
   * @throws UnavailableException if the registry does not respond
   */
  Schema getSchema(int id) throws UnusableSchemaException {
    return parse(
        sendRequest("/schemas/ids/" + id, null)
            .filter(SchemaRegistryClient::isAvro)
            .orElseThrow(
                () -> new UnusableSchemaException("the registry has no Avro schema " + id)),
        id);
  }

  Optional<RegisteredSchema> findLatestSchema(String subject) {
    JsonNode response = sendRequest(getVersionsPath(subject) + "/latest", null).orElse(null);
    if (response == null) {
      return Optional.empty();
    }
    if (!isAvro(response)) {
      throw new TandemException(
          ErrorCode.FAILED_PRECONDITION,
          "The schema of "
              + subject
              + " in "
              + this
              + " is not Avro. Give the source another topic.");
    }
    int id = response.path("id").asInt();
    try {
      return Optional.of(new RegisteredSchema(id, parse(response, id)));
    } catch (UnusableSchemaException e) {
      throw new TandemException(
          ErrorCode.FAILED_PRECONDITION,
          "Cannot write records with the latest schema of %s in %s: %s. Register a new version."
              .formatted(subject, this, e.getMessage()),
          e);
    }
  }

  RegisteredSchema registerSchema(String subject, Schema schema) {
    return new RegisteredSchema(
        sendRequest(getVersionsPath(subject), Json.toText(Map.of("schema", schema.toString())))
            .orElseThrow()
            .path("id")
            .asInt(),
        schema);
  }

  @Override
  public String toString() {
    return "the schema registry at " + address;
  }

  private static boolean isAvro(JsonNode response) {
    return response.path("schemaType").asText("AVRO").equals("AVRO");
  }

  /**
   * Parses a registered schema without validating names and defaults. Registries hold schemas that
   * fail those checks, and neither affects the binary encoding.
   */
  private Schema parse(JsonNode response, int id) throws UnusableSchemaException {
    Schema.Parser parser =
        new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    return parse(response, id, parser, new HashSet<>());
  }

  private Schema parse(JsonNode response, int id, Schema.Parser parser, Set<String> parsedNames)
      throws UnusableSchemaException {
    for (JsonNode reference : response.path("references")) {
      if (parsedNames.add(reference.path("name").asText())) {
        parse(getReferencedSchema(reference, id), id, parser, parsedNames);
      }
    }
    try {
      return parser.parse(response.path("schema").asText());
    } catch (RuntimeException e) {
      // Avro also reports invalid schemas with NullPointerException and IllegalArgumentException.
      throw new UnusableSchemaException(
          "schema %s cannot be parsed (%s)".formatted(id, e.getMessage()));
    }
  }

  /** Returns a referenced version, which remains readable after a soft delete. */
  private JsonNode getReferencedSchema(JsonNode reference, int id) throws UnusableSchemaException {
    String subject = reference.path("subject").asText();
    int version = reference.path("version").asInt();
    return sendRequest(getVersionsPath(subject) + "/" + version + "?deleted=true", null)
        .orElseThrow(() ->
            new UnusableSchemaException(
                "schema %s refers to version %s of subject %s, which the registry does not have"
                    .formatted(id, version, subject)));
  }

  private static String getVersionsPath(String subject) {
    return "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20") + "/versions";
  }

  /** Checks the error code too, since a proxy or a wrong address also responds with 404. */
  private static boolean isMissingOrInvalid(HttpResponse<byte[]> response) throws IOException {
    return (response.statusCode() == 404 || response.statusCode() == 422)
        && MISSING_OR_INVALID_CODES.contains(
            MAPPER.readTree(response.body()).path("error_code").asInt());
  }

  private Optional<JsonNode> sendRequest(String path, @Nullable String body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(address.toString().replaceFirst("/+$", "") + path))
            .timeout(TIMEOUT)
            .header("Accept", MEDIA_TYPE);
    if (credentials != null) {
      request.header(
          "Authorization",
          "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
    }
    if (body != null) {
      request.header("Content-Type", MEDIA_TYPE).POST(HttpRequest.BodyPublishers.ofString(body));
    }
    try {
      HttpResponse<byte[]> response =
          CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
      if (response.statusCode() == 200) {
        return Optional.of(MAPPER.readTree(response.body()));
      }
      if (body == null && isMissingOrInvalid(response)) {
        return Optional.empty();
      }
      throw new IOException("status " + response.statusCode());
    } catch (IOException e) {
      throw new UnavailableException(
          "No answer to "
              + path
              + " from "
              + this
              + " ("
              + e
              + "). Check that it is running, and the settings that start with 'registry'.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TandemException(ErrorCode.INTERRUPTED, "Interrupted.", e);
    }
  }
}

package dev.tandem.kafka.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tandem.features.codec.Json;
import dev.tandem.kafka.KafkaClientFactory;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;

/**
 * Serves the endpoints of Confluent's schema registry that Tandem calls, on a loopback port. Every
 * subject has every schema.
 */
public final class FakeSchemaRegistry implements AutoCloseable {
  static final String CREDENTIALS = "tandem:registry-secret";

  public final List<Map<String, Object>> schemas = new CopyOnWriteArrayList<>();

  /** Versions that a subject returns only with {@code ?deleted=true}, as after a soft delete. */
  final Set<Integer> softDeletedVersions = ConcurrentHashMap.newKeySet();

  public volatile boolean unavailable;
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public FakeSchemaRegistry() throws IOException {
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            handleRequest(exchange);
          }
        });
    server.start();
  }

  public URI getAddress() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  /** Returns a factory whose record formats use this registry. It has no broker to connect to. */
  KafkaClientFactory createClientFactory() {
    return new KafkaClientFactory(
        "unused", Map.of(), new SchemaRegistryClient(getAddress(), CREDENTIALS));
  }

  public int registerSchema(String schema, Object... references) {
    schemas.add(
        Map.of("id", schemas.size() + 1, "schema", schema, "references", List.of(references)));
    return schemas.size();
  }

  /** Encodes a record in Confluent's wire format, with Avro's own writer. */
  public static byte[] encodeRecord(int id, Schema schema, Object... values) throws IOException {
    GenericData.Record record = new GenericData.Record(schema);
    IntStream.range(0, values.length).forEach(i -> record.put(i, values[i]));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(ByteBuffer.allocate(5).put((byte) 0).putInt(id).array());
    new GenericDatumWriter<>(schema)
        .write(record, EncoderFactory.get().directBinaryEncoder(out, null));
    return out.toByteArray();
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    String lastSegment = exchange.getRequestURI().getPath().replaceFirst(".*/", "");
    boolean authorized =
        ("Basic " + Base64.getEncoder().encodeToString(CREDENTIALS.getBytes(UTF_8)))
            .equals(exchange.getRequestHeaders().getFirst("Authorization"));
    int id =
        switch (lastSegment) {
          case "versions" ->
              registerSchema(
                  new ObjectMapper().readTree(exchange.getRequestBody()).path("schema").asText());
          case "latest" -> schemas.size();
          default -> Integer.parseInt(lastSegment);
        };
    boolean byVersion = exchange.getRequestURI().getPath().startsWith("/subjects/");
    boolean hidden =
        byVersion
            && softDeletedVersions.contains(id)
            && !"deleted=true".equals(exchange.getRequestURI().getQuery());
    boolean found = id >= 1 && id <= schemas.size() && !hidden;
    exchange.sendResponseHeaders(unavailable ? 503 : !authorized ? 401 : found ? 200 : 404, 0);
    exchange
        .getResponseBody()
        .write(
            Json.toBytes(
                found && authorized
                    ? schemas.get(id - 1)
                    : Map.of(
                        "error_code",
                        lastSegment.equals("latest") ? 40401 : byVersion ? 40402 : 40403)));
  }
}

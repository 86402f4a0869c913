package dev.tandem.batch.lake;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.codec.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The raw table's encoding of a record's headers: a JSON array of {@code {"key", "value"}} objects
 * with Base64 values. It preserves order, repeated keys and null values, and Spark SQL reads it
 * with {@code from_json(headers, 'array<struct<key:string,value:binary>>')}.
 */
@Internal
public final class KafkaHeaders {
  /** One header. */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  public record Entry(String key, byte @Nullable [] value) {}

  private KafkaHeaders() {}

  /** Returns {@code headers} as UTF-8 JSON, or null if there are none. */
  static byte @Nullable [] encode(Headers headers) {
    if (!headers.iterator().hasNext()) {
      return null;
    }
    return Json.toBytes(json -> {
      json.writeStartArray();
      for (Header header : headers) {
        json.writeStartObject();
        json.writeStringField("key", header.key());
        if (header.value() == null) {
          json.writeNullField("value");
        } else {
          json.writeBinaryField("value", header.value());
        }
        json.writeEndObject();
      }
      json.writeEndArray();
    });
  }

  /** Returns the last value of the header {@code name}, or null if there is none. */
  static byte @Nullable [] findLast(byte @Nullable [] encoded, String name) {
    for (Entry entry : decode(encoded).reversed()) {
      if (entry.key().equals(name)) {
        return entry.value();
      }
    }
    return null;
  }

  /** Reverses {@link #encode}. */
  public static List<Entry> decode(byte @Nullable [] encoded) {
    if (encoded == null) {
      return List.of();
    }
    List<Entry> entries = new ArrayList<>();
    try (JsonParser parser = Json.FACTORY.createParser(encoded)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.START_OBJECT) {
        parser.nextValue();
        String key = parser.getText();
        entries.add(
            new Entry(
                key, parser.nextValue() == JsonToken.VALUE_NULL ? null : parser.getBinaryValue()));
        parser.nextToken();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }
}

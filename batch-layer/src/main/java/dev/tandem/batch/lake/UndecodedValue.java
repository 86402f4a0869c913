package dev.tandem.batch.lake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import dev.tandem.features.codec.Json;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka record's value that could not be converted to JSON.
 *
 * @param bytes the value as Kafka had it
 * @param error the reason for its quarantine
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record UndecodedValue(byte[] bytes, String error) implements Serializable {
  private static final byte[] VERSION_1_MARKER = "\"it cannot be read as Avro: ".getBytes(UTF_8);

  /**
   * Reads the encoding of ingest-batch format 1: a payload that is a JSON string, whose first line
   * is the error and whose last line is the value in Base64.
   *
   * @return null if {@code payload} does not have that encoding
   */
  static @Nullable UndecodedValue readVersion1(byte[] payload) {
    int length = VERSION_1_MARKER.length;
    if (payload.length < length
        || !Arrays.equals(payload, 0, length, VERSION_1_MARKER, 0, length)) {
      return null;
    }
    try (JsonParser parser = Json.FACTORY.createParser(payload)) {
      parser.nextToken();
      String[] lines = parser.getText().split("\n", -1);
      return new UndecodedValue(Base64.getDecoder().decode(lines[lines.length - 1]), lines[0]);
    } catch (IOException | IllegalArgumentException _) {
      return null;
    }
  }
}

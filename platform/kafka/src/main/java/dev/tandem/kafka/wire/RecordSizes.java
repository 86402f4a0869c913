package dev.tandem.kafka.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.features.codec.Json;

/** The size limit for the records of Tandem's internal topics. */
public final class RecordSizes {
  /**
   * The largest value of a record. With its key and batch header it is below 1,000,000 bytes, and
   * so within Kafka's default {@code max.message.bytes}.
   */
  public static final int MAX_VALUE_BYTES = 960 << 10;

  /** A producer's {@code max.request.size} that admits such a value. */
  public static final int MAX_REQUEST_BYTES = 1_000_000;

  private static final int TRUNCATED_STRING_LENGTH = 4_096;

  private RecordSizes() {}

  /**
   * Returns the JSON {@code object} itself if it has at most {@link #MAX_VALUE_BYTES}. Otherwise
   * returns a copy with each string truncated to 4,096 characters, and with {@code "truncated":
   * true}.
   */
  public static byte[] truncateJson(byte[] object) {
    if (object.length <= MAX_VALUE_BYTES) {
      return object;
    }
    return Json.toBytes(out -> {
      try (JsonParser in = Json.FACTORY.createParser(object)) {
        for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
          if (token == JsonToken.END_OBJECT && in.getParsingContext().inRoot()) {
            out.writeBooleanField("truncated", true);
          }
          if (token == JsonToken.VALUE_STRING) {
            out.writeString(truncate(in.getText()));
          } else {
            out.copyCurrentEventExact(in);
          }
        }
      }
    });
  }

  private static String truncate(String text) {
    if (text.length() <= TRUNCATED_STRING_LENGTH) {
      return text;
    }
    boolean splitsPair = Character.isLowSurrogate(text.charAt(TRUNCATED_STRING_LENGTH));
    return text.substring(0, TRUNCATED_STRING_LENGTH - (splitsPair ? 1 : 0));
  }
}

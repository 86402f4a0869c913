package dev.tandem.serving.http;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.formats.record.FieldReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parsing and validation that the JSON bodies of both POST lookups share. */
final class RequestBodies {
  private static final int MAX_ROWS = 10_000;

  private RequestBodies() {}

  /**
   * Returns the text of the body's {@code consistency} member, which is the parser's current value.
   */
  static @Nullable String readConsistency(JsonParser parser) throws IOException {
    require(!parser.currentToken().isStructStart(), "'consistency' is \"strong\" or \"eventual\".");
    return parser.getValueAsString();
  }

  /** Throws status 413 if a request that has {@code rowCount} rows cannot take another. */
  static void checkRowLimit(int rowCount) {
    if (rowCount == MAX_ROWS) {
      throw new HttpException(
          413,
          "A call takes " + MAX_ROWS + " rows at most. Split it, or use 'tandem training-set'.");
    }
  }

  /**
   * Reads the array of feature names that starts at the parser's current token, and removes
   * duplicates.
   */
  static List<String> readFeatureNames(JsonParser parser) throws IOException {
    List<String> names = new ArrayList<>();
    boolean isList = parser.currentToken() == JsonToken.START_ARRAY;
    while (isList && parser.nextToken() == JsonToken.VALUE_STRING) {
      names.add(parser.getText());
    }
    require(
        isList && parser.currentToken() == JsonToken.END_ARRAY, "'features' is a list of names.");
    return names.stream().distinct().toList();
  }

  /** Throws status 400 with {@code message} unless {@code condition} is true. */
  static void require(boolean condition, String message) {
    if (!condition) {
      throw new HttpException(400, message);
    }
  }

  /** Returns the exception, with status 400, for a body that is not valid JSON. */
  static HttpException createSyntaxException(IOException cause) {
    return new HttpException(
        400, "The body cannot be read: " + FieldReader.describeSyntaxError(cause) + ".");
  }
}

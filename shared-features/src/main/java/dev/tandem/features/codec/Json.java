package dev.tandem.features.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.tandem.features.value.Values;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Streaming JSON helpers with the Jackson settings that all modules share. Thread-safe. */
public final class Json {
  public static final int MAX_NESTING = 100;

  /** Accepts the unquoted NaN that Python writes, which is read as null. */
  public static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(MAX_NESTING).build())
          .build();

  private Json() {}

  /** JSON text that {@link #write} emits verbatim. */
  public record Raw(String json) {}

  /** A callback that writes one JSON value. */
  public interface Content {
    void writeTo(JsonGenerator json) throws IOException;
  }

  /** Returns the UTF-8 JSON that {@code content} writes. */
  public static byte[] toBytes(Content content) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(0);
    try (JsonGenerator json = FACTORY.createGenerator(out)) {
      content.writeTo(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  /** Returns {@code object} as UTF-8 JSON, in the encoding of {@link #write}. */
  public static byte[] toBytes(Map<String, ? extends @Nullable Object> object) {
    return toBytes(json -> write(json, object));
  }

  /** Returns a mutable, insertion-ordered map of alternating names and nullable values. */
  public static Map<String, @Nullable Object> createObject(@Nullable Object... pairs) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      fields.put(String.valueOf(pairs[i]), pairs[i + 1]);
    }
    return fields;
  }

  /** Returns {@code value}, which may be null, as JSON text in the encoding of {@link #write}. */
  public static String toText(@Nullable Object value) {
    return new String(toBytes(json -> write(json, value)), UTF_8);
  }

  /**
   * Writes null, a number, a boolean, a {@link Raw}, a collection or a map as the corresponding
   * JSON. Any other value is written as the string of its {@code toString}.
   */
  public static void write(JsonGenerator json, @Nullable Object value) throws IOException {
    switch (value) {
      case null -> json.writeNull();
      case Long number -> json.writeNumber(number);
      case Integer number -> json.writeNumber(number);
      case Double number -> json.writeNumber(number);
      case BigDecimal number -> json.writeNumber(number);
      case Boolean flag -> json.writeBoolean(flag);
      case Raw(String text) -> json.writeRawValue(text);
      case Collection<?> items -> {
        json.writeStartArray();
        for (Object item : items) {
          write(json, item);
        }
        json.writeEndArray();
      }
      case Map<?, ?> entries -> {
        json.writeStartObject();
        for (Map.Entry<?, ?> entry : entries.entrySet()) {
          json.writeFieldName(Values.format(requireNonNull(entry.getKey())));
          write(json, entry.getValue());
        }
        json.writeEndObject();
      }
      default -> json.writeString(value.toString());
    }
  }

  /**
   * Parses a UTF-8 JSON object, and maps each field name to the JSON text of its value.
   *
   * @throws UncheckedIOException if {@code object} is not valid JSON
   */
  public static Map<String, String> parseFields(byte[] object) {
    Map<String, String> fields = new LinkedHashMap<>();
    try (JsonParser parser = FACTORY.createParser(object)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        fields.put(name, new String(toBytes(json -> copyValue(parser, json)), UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return fields;
  }

  /**
   * Reads the parser's current value as a table cell: the text of a scalar, the JSON of an object
   * or array, or an empty string for null.
   */
  public static String readCellText(JsonParser parser) throws IOException {
    if (parser.currentToken().isStructStart()) {
      return new String(toBytes(json -> copyValue(parser, json)), UTF_8);
    }
    return parser.currentToken() == JsonToken.VALUE_NULL ? "" : parser.getText();
  }

  /**
   * Copies the parser's current value. Numbers keep their text, and non-finite ones become null.
   */
  public static void copyValue(JsonParser from, JsonGenerator to) throws IOException {
    int depth = 0;
    do {
      JsonToken token = from.currentToken();
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (!token.isNumeric()) {
        to.copyCurrentEvent(from);
      } else if (Character.isDigit(from.getText().charAt(from.getTextLength() - 1))) {
        to.writeNumber(from.getText());
      } else {
        to.writeNull();
      }
    } while (depth > 0 && from.nextToken() != null);
  }
}

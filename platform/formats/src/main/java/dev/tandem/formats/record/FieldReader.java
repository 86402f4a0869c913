package dev.tandem.formats.record;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads declared fields from a JSON object in one pass, and skips other keys. Keys match declared
 * names by the rule of {@link NameMatcher}. Thread-safe.
 */
public final class FieldReader {
  /**
   * A node of the tree of field names: the row indexes of the fields at this path, and the nested
   * keys.
   */
  private static final class FieldNode {
    final int ordinal;
    int[] slots = {};
    final Map<String, FieldNode> children = new HashMap<>();
    NameMatcher matcher = new NameMatcher(List.of());

    FieldNode(int ordinal) {
      this.ordinal = ordinal;
    }

    FieldNode getOrAddChild(String name) {
      return children.computeIfAbsent(name, _ -> new FieldNode(children.size()));
    }

    void buildMatchers() {
      matcher = new NameMatcher(children.keySet());
      children.values().forEach(FieldNode::buildMatchers);
    }
  }

  /** A value whose key matches inexactly. It is buffered because an exact key may follow. */
  private record InexactEntry(String key, TokenBuffer value) {}

  private final List<Field> fields;
  private final ZoneId zone;
  private final FieldNode root = new FieldNode(0);

  /**
   * Creates a reader. A field {@code a.b} matches the key "a.b", or the key "b" of an object at
   * "a".
   *
   * @param zone applies to timestamps without an offset
   */
  public FieldReader(List<Field> fields, ZoneId zone) {
    this.fields = List.copyOf(fields);
    this.zone = zone;
    for (int slot = 0; slot < fields.size(); slot++) {
      addField(root, fields.get(slot).name(), slot);
    }
    root.buildMatchers();
  }

  /**
   * Parses a complete UTF-8 JSON record to one value or null for each field.
   *
   * @param presentSlots receives the indexes of the fields that occur, even with a null value
   * @throws InvalidValueException if the record is malformed
   */
  public @Nullable Object[] read(byte[] json, BitSet presentSlots) {
    try (JsonParser parser = Json.FACTORY.createParser(json)) {
      if (parser.nextToken() == JsonToken.VALUE_STRING) {
        // The file readers encode a malformed row as a JSON string that holds the reason.
        throw new InvalidValueException(parser.getText(), "is not a record");
      }
      @Nullable Object[] row = read(parser, presentSlots);
      if (parser.nextToken() != null) {
        throw new InvalidValueException("more follows the JSON object; write one object a record");
      }
      return row;
    } catch (IOException e) {
      throw new InvalidValueException(describeSyntaxError(e));
    }
  }

  /** As {@link #read(byte[], BitSet)}, for the object that starts at the parser's current token. */
  public @Nullable Object[] read(JsonParser parser, BitSet presentSlots) throws IOException {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      throw new InvalidValueException("it is not a JSON object");
    }
    @Nullable Object[] row = new @Nullable Object[fields.size()];
    readObject(parser, root, row, presentSlots);
    return row;
  }

  /** Returns the reason for a JSON syntax error, without Jackson's details on its own settings. */
  public static String describeSyntaxError(IOException failure) {
    String message =
        failure instanceof JsonProcessingException json
            ? json.getOriginalMessage()
            : failure.toString();
    return "it is not valid JSON: "
        + message.replaceFirst("(?s)(: (was )?expect| \\(start marker|, from `| \\(for ).*", "");
  }

  private static void addField(FieldNode parent, String name, int slot) {
    FieldNode node = parent.getOrAddChild(name);
    node.slots = IntStream.concat(IntStream.of(node.slots), IntStream.of(slot)).toArray();
    int dot = name.indexOf('.');
    if (dot > 0) {
      addField(parent.getOrAddChild(name.substring(0, dot)), name.substring(dot + 1), slot);
    }
  }

  private void readObject(
      JsonParser parser, FieldNode parent, @Nullable Object[] row, BitSet presentSlots)
      throws IOException {
    boolean[] hasExactKey = new boolean[parent.children.size()];
    List<InexactEntry> inexactEntries = null;
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      FieldNode node = parent.children.get(name);
      parser.nextToken();
      if (node != null) {
        hasExactKey[node.ordinal] = true;
        readValue(parser, node, row, presentSlots);
      } else if (parent.matcher.findCandidates(name).isEmpty()) {
        parser.skipChildren();
      } else {
        inexactEntries = inexactEntries == null ? new ArrayList<>() : inexactEntries;
        inexactEntries.add(new InexactEntry(name, bufferValue(parser)));
      }
    }
    if (inexactEntries != null) {
      readInexactEntries(inexactEntries, hasExactKey, parent, row, presentSlots);
    }
  }

  private void readValue(
      JsonParser parser, FieldNode node, @Nullable Object[] row, BitSet presentSlots)
      throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT && !node.children.isEmpty()) {
      readObject(parser, node, row, presentSlots);
      return;
    }
    for (int slot : node.slots) {
      presentSlots.set(slot);
      row[slot] = token == JsonToken.VALUE_NULL ? null : parseValue(fields.get(slot), parser);
    }
    parser.skipChildren();
  }

  private void readInexactEntries(
      List<InexactEntry> entries,
      boolean[] hasExactKey,
      FieldNode parent,
      @Nullable Object[] row,
      BitSet presentSlots)
      throws IOException {
    List<String> keys = new ArrayList<>();
    entries.forEach(entry -> keys.add(entry.key()));
    parent.children.forEach((name, node) -> {
      if (hasExactKey[node.ordinal]) {
        keys.add(name);
      }
    });
    List<String> matched;
    try {
      matched = parent.matcher.matchAll(keys);
    } catch (InvalidValueException e) {
      throw new InvalidValueException("it " + e.getReason());
    }
    for (int i = 0; i < entries.size(); i++) {
      FieldNode node = parent.children.get(matched.get(i));
      if (node != null) {
        try (JsonParser parser = entries.get(i).value().asParserOnFirstToken()) {
          readValue(parser, node, row, presentSlots);
        }
      }
    }
  }

  /** Copies the current value. Numbers keep their text, which a string column reads verbatim. */
  private static TokenBuffer bufferValue(JsonParser parser) throws IOException {
    TokenBuffer buffer = new TokenBuffer(null, false);
    int depth = 0;
    do {
      JsonToken token = parser.currentToken();
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (token.isNumeric()) {
        buffer.writeNumber(parser.getText());
      } else {
        buffer.copyCurrentEvent(parser);
      }
    } while (depth > 0 && parser.nextToken() != null);
    return buffer;
  }

  private @Nullable Object parseValue(Field field, JsonParser parser) throws IOException {
    try {
      if (parser.currentToken().isStructStart()) {
        throw new InvalidValueException(
            "an object or a list is not a "
                + field.type()
                + "; declare a nested field as in '"
                + field.name()
                + ".name'");
      }
      if (parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT
          && parser.getTextLength() == 3
          && parser.getText().equals("NaN")) {
        return null;
      }
      Object value = field.parse(parser.getText(), zone);
      if (value instanceof String text && hasLoneSurrogate(text)) {
        throw new InvalidValueException("half of a surrogate pair is not text");
      }
      return value;
    } catch (InvalidValueException e) {
      throw e.withFieldName(field.name());
    }
  }

  /** Such a string has no UTF-8 form, so two different ones would be stored as one. */
  private static boolean hasLoneSurrogate(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return text.codePoints().anyMatch(point -> Character.getType(point) == Character.SURROGATE);
      }
    }
    return false;
  }
}

package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.tandem.features.value.InvalidValueException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Renames a record's keys to the declared names that they match inexactly. A sparse field can first
 * appear on any line, so every record is scanned, but only one with a possibly inexact key is
 * parsed.
 */
final class JsonKeyNormalizer {
  private static final int CACHE_SIZE = 1024;

  private final ColumnNames names;
  private final byte[][] unchangedKeyCache = new byte[CACHE_SIZE][0];

  JsonKeyNormalizer(ColumnNames names) {
    this.names = names;
  }

  FileRecord normalize(FileRecord record) {
    byte[] json = record.json();
    if (!hasInexactKey(json)) {
      return record;
    }
    SortedMap<Integer, String> changes = new TreeMap<>();
    try (JsonParser parser = JsonDocumentReader.JSON.createParser(json)) {
      if (parser.nextToken() == JsonToken.START_OBJECT) {
        findChanges(parser, "", changes);
      }
    } catch (IOException | InvalidValueException _) {
      // The decoder rejects invalid JSON and ambiguous keys, as it does for a record from Kafka.
      return record;
    }
    return new FileRecord(record.line(), splice(json, changes));
  }

  private boolean hasInexactKey(byte[] json) {
    int index = 0;
    while (index < json.length) {
      if (json[index++] == '"') {
        int start = index;
        int end = findClosingQuote(json, start);
        index = end + 1;
        while (index < json.length && (json[index] == ' ' || json[index] == '\t')) {
          index++;
        }
        if (index < json.length && json[index] == ':' && mayBeInexact(json, start, end)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean mayBeInexact(byte[] json, int start, int end) {
    int hash = 0;
    for (int i = start; i < end; i++) {
      hash = hash * 31 + json[i];
    }
    int slot = hash & (CACHE_SIZE - 1);
    if (Arrays.equals(
        unchangedKeyCache[slot], 0, unchangedKeyCache[slot].length, json, start, end)) {
      return false;
    }
    String key = new String(json, start, end - start, UTF_8);
    if (key.contains("\\") || names.matchesInexactly(key)) {
      return true;
    }
    unchangedKeyCache[slot] = Arrays.copyOfRange(json, start, end);
    return false;
  }

  /**
   * Adds each new name to {@code changes}, under the byte offset of the old name's opening quote.
   */
  private void findChanges(JsonParser parser, String parent, SortedMap<Integer, String> changes)
      throws IOException {
    List<String> keys = new ArrayList<>();
    List<Integer> offsets = new ArrayList<>();
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String key = parser.currentName();
      keys.add(key);
      offsets.add((int) parser.currentTokenLocation().getByteOffset());
      if (parser.nextToken() == JsonToken.START_OBJECT) {
        String declared = names.matchNested(parent, List.of(key)).getFirst();
        findChanges(parser, parent + declared + ".", changes);
      } else {
        parser.skipChildren();
      }
    }
    List<String> matched = names.matchNested(parent, keys);
    for (int i = 0; i < keys.size(); i++) {
      if (!matched.get(i).equals(keys.get(i)) && offsets.get(i) >= 0) {
        changes.put(offsets.get(i), matched.get(i));
      }
    }
  }

  private static byte[] splice(byte[] json, SortedMap<Integer, String> changes) {
    ByteArrayOutputStream result = new ByteArrayOutputStream(json.length);
    int copied = 0;
    for (var change : changes.entrySet()) {
      int start = change.getKey() + 1;
      result.write(json, copied, start - copied);
      result.writeBytes(JsonStringEncoder.getInstance().quoteAsUTF8(change.getValue()));
      copied = findClosingQuote(json, start);
    }
    result.write(json, copied, json.length - copied);
    return result.toByteArray();
  }

  private static int findClosingQuote(byte[] json, int start) {
    int index = start;
    while (index < json.length && json[index] != '"') {
      index += json[index] == '\\' ? 2 : 1;
    }
    return index;
  }
}

package dev.tandem.batch.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.batch.lake.KafkaHeaders;
import dev.tandem.batch.lake.RawRow;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import dev.tandem.storage.catalog.EntityPattern;
import dev.tandem.storage.catalog.ValueCandidates;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds an erased entity's values in the raw records that the erasure did not remove. */
public final class ResidualSearch {
  /** A part of a record. */
  public enum Part {
    /** A field of the payload, declared or not. */
    COLUMN,
    KEY,
    HEADER,
    /** A payload that is not valid JSON, or a value that could not be decoded. */
    MALFORMED_VALUE,
    /** A value that could not be decoded, in which the search found nothing. */
    UNSEARCHABLE_VALUE
  }

  /**
   * A location at which values remain in a source's records.
   *
   * @param name the field's path or the header's key; empty for the other parts
   */
  public record Residual(String source, Part part, String name) implements Serializable {}

  private record Text(Part part, String name, String text) {}

  private ResidualSearch() {}

  /** Returns the number of records for each residual. A record counts if it has all the values. */
  static Map<Residual, Long> search(
      SparkRuntime sparkRuntime, RawTable raw, EntityPattern pattern) {
    String source = raw.getSource().name();
    return raw.readAllRows()
        .<Residual>transform(() -> (row, out) -> searchRow(source, row, pattern).forEach(out))
        .toRdd(sparkRuntime.getContext())
        .countByValue();
  }

  private static List<Residual> searchRow(String source, RawRow row, EntityPattern pattern) {
    List<Text> texts = new ArrayList<>();
    byte[] payload = row.payload();
    if (payload == null || !addFields(payload, texts)) {
      addBytes(Part.MALFORMED_VALUE, "", row.getValue(), texts);
    }
    addBytes(Part.KEY, "", row.key(), texts);
    KafkaHeaders.decode(row.headers())
        .forEach(header -> addBytes(Part.HEADER, header.key(), header.value(), texts));
    if (pattern.findAll(texts.stream().map(Text::text).toList())) {
      return texts.stream()
          .filter(text -> pattern.findAny(text.text()))
          .map(text -> new Residual(source, text.part(), text.name()))
          .distinct()
          .toList();
    }
    return row.undecoded() == null
        ? List.of()
        : List.of(new Residual(source, Part.UNSEARCHABLE_VALUE, ""));
  }

  /** Adds the scalars of a JSON object, and returns false for any other input. */
  private static boolean addFields(byte[] json, List<Text> texts) {
    try (JsonParser parser = Json.FACTORY.createParser(json)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return false;
      }
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
          texts.add(new Text(Part.COLUMN, getPath(parser.getParsingContext()), parser.getText()));
        }
      }
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private static String getPath(JsonStreamContext context) {
    Deque<String> names = new ArrayDeque<>();
    for (JsonStreamContext level = context; level != null; level = level.getParent()) {
      if (level.inObject()) {
        names.addFirst(level.getCurrentName());
      }
    }
    return String.join(".", names);
  }

  private static void addBytes(Part part, String name, byte @Nullable [] bytes, List<Text> texts) {
    if (bytes != null) {
      boolean binary = bytes.length > 0 && bytes[0] == 0;
      texts.add(
          new Text(
              part,
              name,
              binary
                  ? ValueCandidates.extract(bytes).collect(Collectors.joining("\n"))
                  : new String(bytes, UTF_8)));
    }
  }
}

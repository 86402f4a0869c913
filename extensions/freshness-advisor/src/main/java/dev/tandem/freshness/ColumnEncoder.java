package dev.tandem.freshness;

import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encodes one column's values as numbers that a decision tree can split on.
 *
 * @param categories the index of each non-numeric value, by its JSON text
 */
record ColumnEncoder(Map<String, Integer> categories) {
  /** The encoding of null: below every value, so that one split separates it. */
  private static final double NULL_CODE = -1e300;

  /** Creates an encoder that indexes the non-numeric {@code values} by descending frequency. */
  static ColumnEncoder of(Stream<@Nullable Object> values) {
    Map<String, Integer> categories = new HashMap<>();
    values
        .filter(value -> value != null && Double.isNaN(toDouble(value)))
        .collect(Collectors.groupingBy(Json::toText, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .forEach(category -> categories.put(category.getKey(), categories.size()));
    return new ColumnEncoder(categories);
  }

  /**
   * Parses a column as doubles or as booleans if all {@code cells} allow it, and otherwise as
   * strings. An empty cell is null.
   */
  static List<@Nullable Object> parseCells(List<String> cells) {
    for (Type type : List.of(Type.Simple.DOUBLE, Type.Simple.BOOLEAN)) {
      try {
        return cells.stream()
            .<@Nullable Object>map(cell -> new Field("", type).parse(cell, ZoneOffset.UTC))
            .toList();
      } catch (InvalidValueException _) {
        // The next type may fit.
      }
    }
    return cells.stream().<@Nullable Object>map(cell -> cell.isEmpty() ? null : cell).toList();
  }

  static double toDouble(@Nullable Object value) {
    return value instanceof Boolean flag ? (flag ? 1 : 0) : ValueDistance.toDouble(value);
  }

  double encodeValue(@Nullable Object value) {
    double number = toDouble(value);
    return value == null
        ? NULL_CODE
        : Double.isNaN(number)
            ? categories.getOrDefault(Json.toText(value), categories.size())
            : number;
  }
}

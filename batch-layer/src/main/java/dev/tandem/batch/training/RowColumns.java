package dev.tandem.batch.training;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tandem.features.codec.Json;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * Infers the input columns of a training set, in order, each with the narrowest type that holds all
 * its values.
 */
final class RowColumns implements Serializable {
  private static final Pattern INTEGER_PATTERN = Pattern.compile("0|-?[1-9]\\d{0,17}");
  private static final Pattern DECIMAL_PATTERN =
      Pattern.compile("-?(0|[1-9]\\d{0,14})(\\.\\d+)?([eE][+-]?\\d{1,2})?");

  enum Kind {
    EMPTY,
    BOOLEAN,
    LONG,
    DOUBLE,
    STRING;

    Kind widen(Kind other) {
      if (this == other || other == EMPTY) {
        return this;
      }
      if (this == EMPTY) {
        return other;
      }
      return Set.of(LONG, DOUBLE).containsAll(List.of(this, other)) ? DOUBLE : STRING;
    }

    DataType toDataType() {
      return switch (this) {
        case BOOLEAN -> DataTypes.BooleanType;
        case LONG -> DataTypes.LongType;
        case DOUBLE -> DataTypes.DoubleType;
        case EMPTY, STRING -> DataTypes.StringType;
      };
    }
  }

  private final LinkedHashMap<String, Kind> kinds = new LinkedHashMap<>();
  private final Set<String> tooLongForDouble = new HashSet<>();
  private final boolean fromCsv;

  /** {@code fromCsv} infers types from the text of strings, since every CSV cell is a string. */
  RowColumns(boolean fromCsv) {
    this.fromCsv = fromCsv;
  }

  boolean isFromCsv() {
    return fromCsv;
  }

  Set<String> getNames() {
    return Collections.unmodifiableSet(kinds.keySet());
  }

  Kind getKind(String name) {
    Kind kind = kinds.getOrDefault(name, Kind.EMPTY);
    return kind == Kind.DOUBLE && tooLongForDouble.contains(name) ? Kind.STRING : kind;
  }

  void declareColumn(String name) {
    kinds.putIfAbsent(name, Kind.EMPTY);
  }

  void addRow(byte[] row) {
    try (JsonParser parser = Json.FACTORY.createParser(row)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        JsonToken token = parser.nextToken();
        if (kinds.get(name) != Kind.STRING) {
          Kind kind = inferTokenKind(token, parser);
          kinds.merge(name, kind, Kind::widen);
          if (kind == Kind.LONG && parser.getTextLength() > 15) {
            tooLongForDouble.add(name);
          }
        }
        parser.skipChildren();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Kind inferTokenKind(JsonToken token, JsonParser parser) throws IOException {
    return switch (token) {
      case VALUE_NULL -> Kind.EMPTY;
      case VALUE_TRUE, VALUE_FALSE -> Kind.BOOLEAN;
      case VALUE_NUMBER_FLOAT -> Kind.DOUBLE;
      case VALUE_NUMBER_INT ->
          parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER ? Kind.STRING : Kind.LONG;
      case VALUE_STRING -> fromCsv ? inferCellKind(parser.getText()) : Kind.STRING;
      default -> Kind.STRING;
    };
  }

  private static Kind inferCellKind(String cell) {
    if (cell.isEmpty()) {
      return Kind.EMPTY;
    }
    if (cell.equalsIgnoreCase("true") || cell.equalsIgnoreCase("false")) {
      return Kind.BOOLEAN;
    }
    return INTEGER_PATTERN.matcher(cell).matches()
        ? Kind.LONG
        : DECIMAL_PATTERN.matcher(cell).matches() ? Kind.DOUBLE : Kind.STRING;
  }
}

package dev.tandem.batch.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.tandem.batch.file.NanosecondColumns.Kind;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.formats.file.ColumnNames;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.VariantType;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Writes a table's rows as JSON objects, with the declared column names and timestamp formats. */
final class JsonRowWriter {
  private interface ValueEncoder {
    void write(Object value, JsonGenerator json) throws IOException;
  }

  /** The encoder of one column, and the Spark type that reads its output back. */
  private record ColumnWriter(DataType type, ValueEncoder output) {
    void write(@Nullable Object value, JsonGenerator json) throws IOException {
      if (value == null) {
        json.writeNull();
      } else {
        output.write(value, json);
      }
    }
  }

  private final ColumnNames names;
  private final ZoneId zone;
  private final Map<String, Field> fields = new HashMap<>();
  private final Map<List<String>, Kind> nanoseconds;
  private final List<String> presentColumns = new ArrayList<>();
  private final List<String> dynamicPrefixes = new ArrayList<>();
  private final ColumnWriter root;

  JsonRowWriter(
      Location table,
      StructType schema,
      FileReadSchema readSchema,
      Map<List<String>, Kind> nanoseconds) {
    this.names = new ColumnNames(readSchema);
    this.zone = readSchema.zone();
    this.nanoseconds = nanoseconds;
    readSchema.fields().forEach(field -> fields.put(field.name(), field));
    this.root = createStructWriter(schema, List.of(), "");
    // The keys of a map or a variant are not in the schema.
    readSchema.required().stream()
        .filter(name -> dynamicPrefixes.stream().anyMatch(name::startsWith))
        .forEach(presentColumns::add);
    names.requireColumns(presentColumns, table + ": ", "");
  }

  StructType getSchema() {
    return (StructType) root.type();
  }

  void write(Row row, JsonGenerator json) throws IOException {
    root.write(row, json);
  }

  private ColumnWriter createWriter(DataType type, List<String> path, String name) {
    Field field = fields.get(name);
    Kind kind = nanoseconds.getOrDefault(path, Kind.NONE);
    if (kind != Kind.NONE) {
      return kind == Kind.WITH_ZONE
          ? createTimeWriter(DataTypes.TimestampType, field, JsonRowWriter::toInstant)
          : createTimeWriter(
              DataTypes.TimestampNTZType,
              field,
              value -> LocalDateTime.ofInstant(toInstant(value), ZoneOffset.UTC));
    }
    return switch (type) {
      case StructType struct -> createStructWriter(struct, path, name + ".");
      case ArrayType array -> createArrayWriter(array, name);
      case MapType map -> createMapWriter(map, name);
      case TimestampType _, TimestampNTZType _, DateType _ ->
          createTimeWriter(type, field, value -> value);
      case BooleanType _ ->
          new ColumnWriter(type, (value, json) -> json.writeBoolean((Boolean) value));
      case DecimalType _ ->
          new ColumnWriter(type, (value, json) -> json.writeNumber((BigDecimal) value));
      case DoubleType _ ->
          new ColumnWriter(type, (value, json) -> json.writeNumber((Double) value));
      case FloatType _ -> new ColumnWriter(type, (value, json) -> json.writeNumber((Float) value));
      case NumericType _ ->
          new ColumnWriter(type, (value, json) -> json.writeNumber(((Number) value).longValue()));
      // Older Parquet writers store text as binary with no string annotation.
      case BinaryType _ when field != null ->
          createTextWriter(value -> decodeUtf8((byte[]) value, name));
      case BinaryType _ ->
          new ColumnWriter(type, (value, json) -> json.writeBinary((byte[]) value));
      case VariantType _ -> {
        dynamicPrefixes.add(name + ".");
        yield new ColumnWriter(type, (value, json) -> json.writeRawValue(value.toString()));
      }
      default -> createTextWriter(Object::toString);
    };
  }

  private ColumnWriter createStructWriter(StructType struct, List<String> path, String parent) {
    List<String> keys = names.matchNested(parent, List.of(struct.fieldNames()));
    List<ColumnWriter> writers = new ArrayList<>();
    StructType outputSchema = new StructType();
    for (StructField column : struct.fields()) {
      String key = keys.get(writers.size());
      presentColumns.add(parent + key);
      List<String> columnPath = Stream.concat(path.stream(), Stream.of(column.name())).toList();
      writers.add(createWriter(column.dataType(), columnPath, parent + key));
      outputSchema = outputSchema.add(key, writers.getLast().type());
    }
    return new ColumnWriter(
        outputSchema,
        (value, json) -> {
          json.writeStartObject();
          for (int i = 0; i < writers.size(); i++) {
            json.writeFieldName(keys.get(i));
            writers.get(i).write(((Row) value).get(i), json);
          }
          json.writeEndObject();
        });
  }

  private ColumnWriter createArrayWriter(ArrayType array, String name) {
    ColumnWriter element = createWriter(array.elementType(), List.of(name, "[]"), name + "[]");
    return new ColumnWriter(
        DataTypes.createArrayType(element.type()),
        (value, json) -> {
          json.writeStartArray();
          for (Object elementValue : CollectionConverters.asJava((scala.collection.Seq<?>) value)) {
            element.write(elementValue, json);
          }
          json.writeEndArray();
        });
  }

  private ColumnWriter createMapWriter(MapType map, String name) {
    dynamicPrefixes.add(name + ".");
    ColumnWriter element = createWriter(map.valueType(), List.of(name, "[]"), name + "[]");
    return new ColumnWriter(
        DataTypes.createMapType(DataTypes.StringType, element.type()),
        (value, json) -> {
          json.writeStartObject();
          for (var entry :
              CollectionConverters.asJava((scala.collection.Map<?, ?>) value).entrySet()) {
            json.writeFieldName(String.valueOf(entry.getKey()));
            element.write(entry.getValue(), json);
          }
          json.writeEndObject();
        });
  }

  private ColumnWriter createTimeWriter(
      DataType type, @Nullable Field field, Function<Object, Object> toTime) {
    if (field == null || field.timestampFormat() instanceof TimestampFormat.Iso) {
      return new ColumnWriter(
          type,
          (value, json) -> json.writeString(TimestampFormatter.formatIso(toTime.apply(value))));
    }
    return createTextWriter(
        value -> TimestampFormatter.formatForField(toTime.apply(value), field, zone));
  }

  private static ColumnWriter createTextWriter(Function<Object, String> toText) {
    return new ColumnWriter(
        DataTypes.StringType, (value, json) -> json.writeString(toText.apply(value)));
  }

  private static Instant toInstant(Object nanoseconds) {
    return Micros.toInstant(Math.floorDiv((Long) nanoseconds, 1_000));
  }

  private static String decodeUtf8(byte[] bytes, String name) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException _) {
      throw new InvalidValueException(
          "has bytes in '" + name + "' that are not UTF-8; store them as text, such as hex");
    }
  }
}

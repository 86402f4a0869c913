package dev.tandem.kafka.avro;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import dev.tandem.formats.record.FieldReader;
import dev.tandem.formats.record.NameMatcher;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Converts JSON records to Avro with the latest schema of a topic, so that the topic's other
 * consumers can read them. Thread-safe.
 */
final class AvroWriter {
  private static final JsonMapper MAPPER =
      JsonMapper.builder(Json.FACTORY.copy())
          .enable(
              DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
              DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private final Source source;
  private final SchemaRegistryClient.RegisteredSchema writerSchema;
  private final DeclaredFields declaredFields;
  private final Map<Schema, NameMatcher> matchers = new ConcurrentHashMap<>();

  private AvroWriter(Source source, SchemaRegistryClient.RegisteredSchema writerSchema) {
    this.source = source;
    this.writerSchema = writerSchema;
    this.declaredFields = new DeclaredFields(source);
  }

  /**
   * Creates a writer for the topic of {@code source}. If the topic has no schema, it registers one
   * with the source's columns.
   */
  static AvroWriter of(Source source, SchemaRegistryClient registry) {
    String subject = source.topic() + "-value";
    return new AvroWriter(
        source,
        registry
            .findLatestSchema(subject)
            .orElseGet(() -> registry.registerSchema(subject, deriveSchema(source))));
  }

  /**
   * Returns {@code json} as Avro in Confluent's framing.
   *
   * @throws InvalidValueException if it is not valid JSON, or does not fit the schema
   */
  byte[] fromJson(byte[] json) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(
        ByteBuffer.allocate(AvroReader.HEADER_BYTES)
            .put(AvroReader.MAGIC)
            .putInt(writerSchema.id())
            .array());
    try {
      new GenericDatumWriter<@Nullable Object>(writerSchema.schema())
          .write(
              convertValue(writerSchema.schema(), "", MAPPER.readTree(json)),
              EncoderFactory.get().directBinaryEncoder(out, null));
    } catch (IOException e) {
      throw new InvalidValueException(FieldReader.describeSyntaxError(e));
    }
    return out.toByteArray();
  }

  private @Nullable Object convertValue(Schema schema, String name, JsonNode node) {
    try {
      return switch (schema.getType()) {
        case UNION -> convertUnion(schema, name, node);
        case RECORD ->
            convertRecord(schema, name, renameKeys(schema, require(node, node.isObject())));
        case ARRAY ->
            require(node, node.isArray())
                .valueStream()
                .<@Nullable Object>map(item -> convertValue(schema.getElementType(), name, item))
                .toList();
        case MAP -> {
          Map<String, @Nullable Object> entries = new LinkedHashMap<>();
          require(node, node.isObject())
              .forEachEntry((key, item) ->
                  entries.put(
                      key,
                      convertValue(schema.getValueType(), AvroReader.joinPath(name, key), item)));
          yield entries;
        }
        case NULL -> {
          require(
              node,
              isAbsent(node) || Field.isNullLiteral(require(node, node.isValueNode()).asText()));
          yield null;
        }
        default ->
            convertScalar(
                schema, name, require(node, node.isValueNode() && !node.isNull()).asText());
      };
    } catch (IllegalArgumentException | ArithmeticException | AvroRuntimeException _) {
      throw new InvalidValueException(
          (name.isEmpty() ? "it" : name)
              + (isAbsent(node) ? " is missing, and is " : " is not ")
              + "a "
              + schema.getName()
              + " as the topic's Avro schema "
              + writerSchema.id()
              + " has it");
    }
  }

  /** Tries the null branch last, since "NA" means null only where it cannot be a string. */
  private @Nullable Object convertUnion(Schema union, String name, JsonNode node) {
    InvalidValueException firstFailure = null;
    for (Schema type :
        union.getTypes().stream().sorted(Comparator.comparing(Schema::isNullable)).toList()) {
      try {
        return convertValue(type, name, node);
      } catch (InvalidValueException e) {
        firstFailure = firstFailure == null ? e : firstFailure;
      }
    }
    throw requireNonNull(firstFailure);
  }

  /** Returns {@code object} with its keys renamed to the fields or aliases that they match. */
  private JsonNode renameKeys(Schema schema, JsonNode object) {
    List<String> keys = object.propertyStream().map(Map.Entry::getKey).toList();
    List<String> matched;
    try {
      matched = matchers.computeIfAbsent(schema, AvroWriter::createMatcher).matchAll(keys);
    } catch (InvalidValueException e) {
      throw new InvalidValueException("it " + e.getReason());
    }
    if (matched.equals(keys)) {
      return object;
    }
    ObjectNode renamed = MAPPER.createObjectNode();
    for (int i = 0; i < keys.size(); i++) {
      renamed.set(matched.get(i), object.get(keys.get(i)));
    }
    return renamed;
  }

  /** An alias is omitted if it matches a field name, which would make that name ambiguous. */
  private static NameMatcher createMatcher(Schema schema) {
    List<String> names = schema.getFields().stream().map(Schema.Field::name).toList();
    NameMatcher nameMatcher = new NameMatcher(names);
    Stream<String> aliases =
        schema.getFields().stream()
            .flatMap(field -> field.aliases().stream())
            .filter(alias -> nameMatcher.findCandidates(alias).isEmpty());
    return new NameMatcher(Stream.concat(names.stream(), aliases).toList());
  }

  private GenericData.Record convertRecord(Schema schema, String name, JsonNode node) {
    GenericData.Record record = new GenericData.Record(schema);
    Set<String> unusedKeys =
        node.propertyStream().map(Map.Entry::getKey).collect(Collectors.toCollection(TreeSet::new));
    for (Schema.Field field : schema.getFields()) {
      String key =
          field.aliases().stream()
              .filter(alias -> !node.has(field.name()) && node.has(alias))
              .findFirst()
              .orElse(field.name());
      unusedKeys.remove(key);
      record.put(
          field.pos(),
          !node.has(key) && hasValidDefault(field)
              ? GenericData.get().getDefaultValue(field)
              : convertValue(field.schema(), AvroReader.joinPath(name, key), node.path(key)));
    }
    if (!unusedKeys.isEmpty()) {
      throw new InvalidValueException(
          "the topic's Avro schema "
              + writerSchema.id()
              + " has no place for "
              + String.join(", ", unusedKeys));
    }
    return record;
  }

  /** A registered schema can have a default that does not fit the field's type. */
  private static boolean hasValidDefault(Schema.Field field) {
    if (!field.hasDefaultValue()) {
      return false;
    }
    try {
      return GenericData.get().validate(field.schema(), GenericData.get().getDefaultValue(field));
    } catch (AvroRuntimeException _) {
      return false;
    }
  }

  private Object convertScalar(Schema schema, String name, String text) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      BigDecimal number =
          (BigDecimal)
              parse(
                  new Field(
                      name,
                      new Type.Decimal(
                          Math.min(decimal.getPrecision(), Type.Decimal.MAX_PRECISION),
                          decimal.getScale())),
                  text);
      return schema.getType() == Schema.Type.FIXED
          ? new Conversions.DecimalConversion().toFixed(number, schema, decimal)
          : new Conversions.DecimalConversion().toBytes(number, schema, decimal);
    }
    return switch (schema.getType()) {
      case BOOLEAN -> parse(new Field(name, Type.Simple.BOOLEAN), text);
      case INT -> Math.toIntExact(convertInteger(schema, name, text));
      case LONG -> convertInteger(schema, name, text);
      case FLOAT -> ((Double) parse(new Field(name, Type.Simple.DOUBLE), text)).floatValue();
      case DOUBLE -> parse(new Field(name, Type.Simple.DOUBLE), text);
      case ENUM -> new GenericData.EnumSymbol(schema, require(text, schema.hasEnumSymbol(text)));
      case BYTES -> ByteBuffer.wrap(Base64.getDecoder().decode(text));
      case FIXED -> {
        byte[] bytes =
            schema.getLogicalType() instanceof LogicalTypes.Uuid
                ? HexFormat.of().parseHex(text.replace("-", ""))
                : Base64.getDecoder().decode(text);
        yield new GenericData.Fixed(schema, require(bytes, bytes.length == schema.getFixedSize()));
      }
      default -> text;
    };
  }

  private long convertInteger(Schema schema, String name, String text) {
    AvroTime time = AvroTime.of(schema);
    Field field =
        requireNonNullElseGet(
            declaredFields.findField(name), () -> new Field(name, Type.Simple.TIMESTAMP));
    return time == null || field.type().isNumeric()
        ? (Long) parse(new Field(name, Type.Simple.LONG), text)
        : time.toUnitCount(
            (Instant) parse(new Field(name, Type.Simple.TIMESTAMP, field.timestampFormat()), text),
            source.columns().zone());
  }

  private Object parse(Field field, String text) {
    try {
      return Optional.ofNullable(field.parse(text, source.columns().zone()))
          .orElseThrow(IllegalArgumentException::new);
    } catch (InvalidValueException e) {
      throw new InvalidValueException(field.name() + ": " + e.getReason());
    }
  }

  private static boolean isAbsent(JsonNode node) {
    return node.isMissingNode() || node.isNull();
  }

  private static <T> T require(T value, boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException();
    }
    return value;
  }

  private static Schema deriveSchema(Source source) {
    try {
      return Schema.createRecord(
          source.name(),
          null,
          "tandem",
          false,
          source.columns().fields().stream()
              .map(field ->
                  new Schema.Field(
                      field.name(),
                      Schema.createUnion(
                          Schema.create(Schema.Type.NULL), deriveSchema(field.type())),
                      null,
                      Schema.Field.NULL_DEFAULT_VALUE))
              .toList());
    } catch (AvroRuntimeException e) {
      throw new UsageException(
          "The columns of "
              + source.name()
              + " make no Avro schema ("
              + e.getMessage()
              + "). Register one for "
              + source.topic()
              + "-value first.");
    }
  }

  private static Schema deriveSchema(Type type) {
    return switch (type) {
      case Type.Decimal(int precision, int scale) ->
          LogicalTypes.decimal(precision, scale).addToSchema(Schema.create(Schema.Type.BYTES));
      case Type.Simple.TIMESTAMP ->
          LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      default -> Schema.create(Schema.Type.valueOf(type.toString().toUpperCase(Locale.ROOT)));
    };
  }
}

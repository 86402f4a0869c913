package dev.tandem.kafka.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.formats.record.SourceRecord;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Converts Avro records to JSON, each with its writer schema, so that one decoder serves every
 * format. It streams, since Avro's own reader allocates whatever size a damaged record claims. Not
 * thread-safe.
 */
final class AvroReader implements RecordFormat.Reader {
  static final byte MAGIC = 0;
  static final int HEADER_BYTES = 5;

  private static final Duration SCHEMA_RETRY_INTERVAL = Duration.ofSeconds(10);
  private static final int MAX_SCHEMA_FAILURES = 1_000;

  /** Why a schema is unusable, and when to request it again. */
  private record SchemaFailure(String reason, long retryAtNanos) {}

  private final Source source;
  private final @Nullable SchemaRegistryClient registry;
  private final DeclaredFields declaredFields;
  private final Map<Integer, Schema> schemas = new HashMap<>();
  private final Map<Integer, SchemaFailure> schemaFailures = new HashMap<>();
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private @Nullable BinaryDecoder reusableDecoder;
  private int recordSize;

  AvroReader(Source source, @Nullable SchemaRegistryClient registry) {
    this.source = source;
    this.registry = registry;
    this.declaredFields = new DeclaredFields(source);
  }

  /** Returns whether {@code record} starts with Confluent's magic byte and a schema id. */
  @Override
  public boolean requiresConversion(byte[] record) {
    return record.length >= HEADER_BYTES && record[0] == MAGIC;
  }

  /**
   * Converts a framed record to JSON, and returns any other record unchanged.
   *
   * @throws InvalidValueException if the record is damaged or its schema is unusable
   * @throws SchemaRegistryClient.UnavailableException if the registry does not respond
   */
  @Override
  public byte @Nullable [] toJson(SourceRecord sourceRecord) {
    byte[] record = sourceRecord.value();
    if (record == null || !requiresConversion(record)) {
      return record;
    }
    try {
      return decode(record);
    } catch (InvalidValueException e) {
      throw new InvalidValueException("it cannot be read as Avro: " + e.getReason());
    }
  }

  private byte[] decode(byte[] record) {
    int id = ByteBuffer.wrap(record).getInt(1);
    Schema schema = getSchema(id);
    BinaryDecoder in =
        DecoderFactory.get()
            .binaryDecoder(record, HEADER_BYTES, record.length - HEADER_BYTES, reusableDecoder);
    reusableDecoder = in;
    recordSize = record.length;
    out.reset();
    try {
      try (JsonGenerator json = Json.FACTORY.createGenerator(out)) {
        copyValue(schema, "", in, json);
      }
      if (!in.isEnd()) {
        throw new InvalidValueException("more follows what schema " + id + " has");
      }
      return out.toByteArray();
    } catch (IOException
        | AvroRuntimeException
        | IndexOutOfBoundsException
        | NumberFormatException
        | DateTimeException
        | ArithmeticException
        | UnsupportedOperationException _) {
      throw new InvalidValueException("it does not fit schema " + id);
    }
  }

  private Schema getSchema(int id) {
    Schema cached = schemas.get(id);
    if (cached != null) {
      return cached;
    }
    if (registry == null) {
      throw new UsageException(
          "The topic "
              + source.topic()
              + " has Avro records. Set 'registry' to the address of their schema registry.");
    }
    SchemaFailure failure = schemaFailures.get(id);
    if (failure == null || System.nanoTime() - failure.retryAtNanos() > 0) {
      try {
        Schema schema = registry.getSchema(id);
        schemas.put(id, schema);
        return schema;
      } catch (SchemaRegistryClient.UnusableSchemaException e) {
        if (schemaFailures.size() == MAX_SCHEMA_FAILURES) {
          schemaFailures.clear();
        }
        failure =
            new SchemaFailure(
                e.getMessage() + "; once the schema is usable, 'tandem batch --full' readmits it",
                System.nanoTime() + SCHEMA_RETRY_INTERVAL.toNanos());
        schemaFailures.put(id, failure);
      }
    }
    throw new InvalidValueException(failure.reason());
  }

  private void copyValue(Schema schema, String name, BinaryDecoder in, JsonGenerator json)
      throws IOException {
    if (out.size() > RecordDecoder.MAX_BYTES
        || json.getOutputContext().getNestingDepth() > Json.MAX_NESTING) {
      throw new InvalidValueException(
          "it is larger than 1 MiB as JSON, or nested more than " + Json.MAX_NESTING + " deep");
    }
    switch (schema.getType()) {
      case NULL -> json.writeNull();
      case BOOLEAN -> json.writeBoolean(in.readBoolean());
      case INT, LONG -> writeInteger(schema, name, in.readLong(), json);
      case FLOAT -> json.writeNumber(in.readFloat());
      case DOUBLE -> json.writeNumber(in.readDouble());
      case STRING -> json.writeString(readString(in));
      case ENUM -> json.writeString(schema.getEnumSymbols().get(in.readEnum()));
      case BYTES -> writeBinary(schema, readBytes(in, in.readLong()), json);
      case FIXED -> writeBinary(schema, readBytes(in, schema.getFixedSize()), json);
      case UNION -> copyValue(schema.getTypes().get(in.readIndex()), name, in, json);
      case RECORD -> {
        json.writeStartObject();
        for (Schema.Field field : schema.getFields()) {
          copyField(resolveFieldName(field, name), field.schema(), name, in, json);
        }
        json.writeEndObject();
      }
      case MAP -> {
        json.writeStartObject();
        for (long remainingCount = in.readMapStart();
            remainingCount > 0;
            remainingCount = remainingCount > 1 ? remainingCount - 1 : in.mapNext()) {
          copyField(readString(in), schema.getValueType(), name, in, json);
        }
        json.writeEndObject();
      }
      case ARRAY -> {
        json.writeStartArray();
        for (long remainingCount = in.readArrayStart();
            remainingCount > 0;
            remainingCount = remainingCount > 1 ? remainingCount - 1 : in.arrayNext()) {
          copyValue(schema.getElementType(), "[]", in, json);
        }
        json.writeEndArray();
      }
    }
  }

  private void copyField(
      String key, Schema schema, String parent, BinaryDecoder in, JsonGenerator json)
      throws IOException {
    json.writeFieldName(key);
    copyValue(schema, joinPath(parent, key), in, json);
  }

  /**
   * Returns the alias of a renamed field if the definition still declares that name, and otherwise
   * the field's name.
   */
  private String resolveFieldName(Schema.Field field, String parent) {
    if (field.aliases().isEmpty()) {
      return field.name();
    }
    List<String> names = Stream.concat(Stream.of(field.name()), field.aliases().stream()).toList();
    return Stream.concat(
            names.stream().filter(name -> declaredFields.containsExactly(joinPath(parent, name))),
            names.stream().filter(name -> declaredFields.findField(joinPath(parent, name)) != null))
        .findFirst()
        .orElse(field.name());
  }

  static String joinPath(String parent, String key) {
    return parent.isEmpty() ? key : parent + "." + key;
  }

  private void writeInteger(Schema schema, String name, long number, JsonGenerator json)
      throws IOException {
    AvroTime time = AvroTime.of(schema);
    Field field = time == null ? null : declaredFields.findField(name);
    if (time == null || (field != null && field.type().isNumeric())) {
      json.writeNumber(number);
    } else {
      ZoneId zone = source.columns().zone();
      json.writeString(
          (field == null ? new TimestampFormat.Iso() : field.timestampFormat())
              .formatTime(time.toInstant(number, zone), zone));
    }
  }

  private static void writeBinary(Schema schema, byte[] bytes, JsonGenerator json)
      throws IOException {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      json.writeNumber(new BigDecimal(new BigInteger(bytes), decimal.getScale()));
    } else if (schema.getLogicalType() instanceof LogicalTypes.Uuid) {
      ByteBuffer uuidBytes = ByteBuffer.wrap(bytes);
      json.writeString(new UUID(uuidBytes.getLong(), uuidBytes.getLong()).toString());
    } else {
      json.writeBinary(bytes);
    }
  }

  private String readString(BinaryDecoder in) throws IOException {
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(readBytes(in, in.readLong()))).toString();
  }

  private byte[] readBytes(BinaryDecoder in, long length) throws IOException {
    byte[] bytes = new byte[(int) Objects.checkIndex(length, recordSize)];
    in.readFixed(bytes);
    return bytes;
  }
}

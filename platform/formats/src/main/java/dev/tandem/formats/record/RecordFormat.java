package dev.tandem.formats.record;

import dev.tandem.features.error.TandemException;
import dev.tandem.features.value.InvalidValueException;
import org.jspecify.annotations.Nullable;

/**
 * The wire format of one source's topic, selected by the source's {@code format}.
 *
 * <p>A format converts each record to one JSON object, which the raw table archives and {@link
 * RecordDecoder} turns into a typed row. Type conversion and row checks are therefore the same for
 * every format and in both layers. To add a format, implement this interface, add its name to
 * {@code Source.FORMATS}, and return it from {@code KafkaClientFactory.getRecordFormat}.
 *
 * <p>A format is thread-safe. Its readers and writers are not.
 */
public interface RecordFormat {
  /** The JSON format, whose conversions return their input. */
  RecordFormat JSON = new JsonFormat();

  /** Returns the format's name as messages print it, such as {@code Avro}. */
  String getDisplayName();

  /** Creates a reader. It contacts no schema registry until it reads a record. */
  Reader createReader();

  /**
   * Creates a writer, which may fetch or register the topic's schema.
   *
   * @throws TandemException if the schema registry is unavailable or has an unusable schema
   */
  Writer createWriter();

  /** Converts the records of a topic to JSON and to typed rows. */
  interface Reader {
    /**
     * Converts {@code record} to JSON. A value for which {@link #requiresConversion} is false is
     * returned unchanged.
     *
     * @return null if the record has no value
     * @throws InvalidValueException if the record is malformed; the reason is stored with it
     * @throws TandemException if the schema registry is unavailable, so that a retry may succeed
     */
    byte @Nullable [] toJson(SourceRecord record);

    /** Returns whether {@code value} is in this format's own encoding rather than plain JSON. */
    boolean requiresConversion(byte[] value);

    /**
     * Decodes {@code record} to a typed row and validates it. A malformed record is a result, not
     * an exception.
     *
     * @param decoder the decoder of the source that this format belongs to
     * @throws TandemException if the schema registry is unavailable, so that a retry may succeed
     */
    default DecodedRecord decode(SourceRecord record, RecordDecoder decoder) {
      byte[] json;
      try {
        json = toJson(record);
      } catch (InvalidValueException e) {
        return new DecodedRecord(record.value(), new DecodeResult.Malformed(e.getReason()));
      }
      return new DecodedRecord(json, decoder.decode(json));
    }
  }

  /** Converts JSON records to the values that a topic's other consumers expect. */
  @FunctionalInterface
  interface Writer {
    /**
     * Converts one UTF-8 JSON object to a record value.
     *
     * @throws InvalidValueException if {@code json} does not match the topic's schema
     */
    byte[] fromJson(byte[] json);
  }

  /**
   * The result of {@link Reader#decode}.
   *
   * @param payload the record as JSON, or its original value if the conversion failed; null if the
   *     record has no value
   */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  record DecodedRecord(byte @Nullable [] payload, DecodeResult result) {}
}

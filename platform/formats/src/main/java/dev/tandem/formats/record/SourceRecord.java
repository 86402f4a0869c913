package dev.tandem.formats.record;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a topic's record that a {@link RecordFormat} can read. The arrays are not copied and
 * must not be modified.
 *
 * @param key null if the record has no key
 * @param value null for a Kafka tombstone
 * @param headers maps a header name to its last value, or to null if there is no such header
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record SourceRecord(
    byte @Nullable [] key, byte @Nullable [] value, Function<String, byte @Nullable []> headers) {
  /** Returns a record with {@code value}, no key and no headers. */
  public static SourceRecord ofValue(byte @Nullable [] value) {
    return new SourceRecord(null, value, _ -> null);
  }
}

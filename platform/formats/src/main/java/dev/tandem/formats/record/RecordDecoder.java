package dev.tandem.formats.record;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses a source's JSON records to typed rows and applies its row checks. Every layer uses this
 * class. Thread-safe.
 */
public final class RecordDecoder {
  /** The maximum size of a record as JSON. */
  public static final int MAX_BYTES = 1 << 20;

  private final Source source;
  private final FieldReader reader;
  private final List<Type> types;

  public RecordDecoder(Source source) {
    this.source = source;
    this.reader = new FieldReader(source.columns().fields(), source.columns().zone());
    this.types = source.getColumnTypes();
  }

  /**
   * Parses and validates one record. Invalid input is a {@link DecodeResult.Malformed} result, not
   * an exception.
   *
   * @param payload UTF-8 JSON; null for a record with no value
   */
  public DecodeResult decode(byte @Nullable [] payload) {
    if (payload == null) {
      return new DecodeResult.Malformed("it has no value");
    }
    if (payload.length > MAX_BYTES) {
      return new DecodeResult.Malformed("it is larger than 1 MiB");
    }
    @Nullable Object[] row;
    try {
      row = reader.read(payload, new BitSet());
    } catch (InvalidValueException e) {
      return new DecodeResult.Malformed(e.getReason());
    }
    if (!(source.time().evaluate(row) instanceof Instant time)) {
      return new DecodeResult.Malformed(
          "it has no event time: " + source.time().sql() + " is absent or null");
    }
    List<RowCheck> failedChecks = new ArrayList<>();
    for (RowCheck check : source.checks()) {
      if (check.expect().evaluate(row) instanceof Boolean passed && !passed) {
        failedChecks.add(check);
      }
    }
    Expression arrival = source.arrival();
    Long arrivalMicros =
        arrival != null && arrival.evaluate(row) instanceof Instant arrivalTime
            ? Micros.of(arrivalTime)
            : null;
    return new DecodeResult.Parsed(row, Micros.of(time), arrivalMicros, failedChecks);
  }

  /**
   * Returns the encoded id of {@code record}; null if the source has no id or an id column is null.
   */
  public byte @Nullable [] encodeId(DecodeResult.Parsed record) {
    ByteWriter out = new ByteWriter();
    return !source.id().isEmpty() && ValueCodec.writeKey(out, types, source.id(), record.row())
        ? out.takeBytes()
        : null;
  }

  /** Encodes the declared columns of {@code record}. */
  public byte[] encodeRow(DecodeResult.Parsed record) {
    return ValueCodec.writeRow(types, record.row());
  }

  /**
   * Decodes the columns at the indexes in {@code slots} from a result of {@link #encodeRow}. The
   * other columns are null.
   */
  public @Nullable Object[] decodeRow(byte[] encodedRow, BitSet slots) {
    ByteReader in = new ByteReader(encodedRow);
    @Nullable Object[] row = new @Nullable Object[types.size()];
    for (int slot = 0, end = slots.length(); slot < end; slot++) {
      if (slots.get(slot)) {
        row[slot] = ValueCodec.read(in, types.get(slot));
      } else {
        ValueCodec.skip(in, types.get(slot));
      }
    }
    return row;
  }

  /**
   * Returns a hash of the record's content, excluding its arrival column. Of two records with one
   * id, equal hashes mean a duplicate and different hashes a conflicting record. The hash also
   * orders conflicting records deterministically.
   */
  public long hashContent(DecodeResult.Parsed record) {
    @Nullable Object[] content = record.row().clone();
    Expression arrival = source.arrival();
    if (arrival != null && arrival.slots().size() == 1 && record.arrival() != null) {
      int slot = arrival.slots().iterator().next();
      if (Micros.toInstant(record.arrival()).equals(content[slot])
          && !source.time().slots().contains(slot)) {
        content[slot] = null;
      }
    }
    return Hashing.xxh3_64().hashBytesToLong(ValueCodec.writeRow(types, content));
  }
}

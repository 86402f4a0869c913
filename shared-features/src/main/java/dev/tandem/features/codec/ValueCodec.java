package dev.tandem.features.codec;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.OrderedLongCodec;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The binary encoding of typed values. Equal values of one type have equal bytes, so encoded values
 * can be used as keys. This is a stored format. Stateless and thread-safe.
 */
public final class ValueCodec {
  /** The tag byte of a null value. */
  public static final int NULL = 0;

  private static final int PRESENT = 1;
  private static final int EVALUATION_ERROR = 2;

  private ValueCodec() {}

  /** Writes a tag byte and {@code value}, which may be null or an {@link EvaluationError}. */
  public static void write(ByteWriter out, Type type, @Nullable Object value) {
    if (value == null) {
      out.writeByte(NULL);
    } else if (value instanceof EvaluationError error) {
      out.writeByte(EVALUATION_ERROR).writeString(error.reason());
    } else {
      writePresent(out.writeByte(PRESENT), type, value);
    }
  }

  /** Reads what {@link #write} wrote: a value, null or an {@link EvaluationError}. */
  public static @Nullable Object read(ByteReader in, Type type) {
    return switch (in.readByte()) {
      case NULL -> null;
      case EVALUATION_ERROR -> new EvaluationError(in.readString());
      default -> readPresent(in, type);
    };
  }

  /** Skips what {@link #write} wrote. */
  public static void skip(ByteReader in, Type type) {
    if (type != Type.Simple.STRING) {
      read(in, type);
    } else if (in.readByte() != NULL) {
      in.skipBytes();
    }
  }

  /** Writes a non-null value without a tag byte. */
  public static void writePresent(ByteWriter out, Type type, Object value) {
    if (OrderedLongCodec.canPack(type)) {
      writePacked(out, type, OrderedLongCodec.pack(value));
      return;
    }
    switch (type) {
      case Type.Simple _ -> out.writeString((String) value);
      case Type.Decimal _ -> out.writeDecimal((BigDecimal) value);
      case Type.ListOf(Type element) -> {
        out.writeLong(((List<?>) value).size());
        ((List<?>) value).forEach(item -> write(out, element, item));
      }
      case Type.MapOf(Type key, Type item) -> {
        out.writeLong(((Map<?, ?>) value).size());
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
          writePresent(out, key, requireNonNull(entry.getKey()));
          write(out, item, entry.getValue());
        }
      }
    }
  }

  /** Reads what {@link #writePresent} wrote. */
  public static Object readPresent(ByteReader in, Type type) {
    if (OrderedLongCodec.canPack(type)) {
      return OrderedLongCodec.unpack(type, readPacked(in, type));
    }
    return switch (type) {
      case Type.Simple _ -> in.readString();
      case Type.Decimal _ -> in.readDecimal();
      case Type.ListOf(Type element) -> {
        List<@Nullable Object> items = new ArrayList<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
          items.add(read(in, element));
        }
        yield items;
      }
      case Type.MapOf(Type key, Type item) -> {
        Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
          entries.put(readPresent(in, key), read(in, item));
        }
        yield entries;
      }
    };
  }

  /** Writes an {@link OrderedLongCodec} value, with the same bytes as {@link #writePresent}. */
  public static void writePacked(ByteWriter out, Type type, long bits) {
    if (type == Type.Simple.DOUBLE) {
      out.writeFixedLong(bits);
    } else {
      out.writeLong(bits);
    }
  }

  /** Reads what {@link #writePacked} wrote. */
  public static long readPacked(ByteReader in, Type type) {
    return type == Type.Simple.DOUBLE ? in.readFixedLong() : in.readLong();
  }

  /** Encodes each value of {@code row} with {@link #write}. */
  public static byte[] writeRow(List<Type> types, @Nullable Object[] row) {
    ByteWriter out = new ByteWriter();
    for (int i = 0; i < row.length; i++) {
      write(out, types.get(i), row[i]);
    }
    return out.takeBytes();
  }

  /** Decodes what {@link #writeRow} returned. */
  public static @Nullable Object[] readRow(List<Type> types, byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    @Nullable Object[] row = new @Nullable Object[types.size()];
    for (int i = 0; i < row.length; i++) {
      row[i] = read(in, types.get(i));
    }
    return row;
  }

  /**
   * Appends the values of {@code row} at the indexes in {@code slots} as a key.
   *
   * @return false if one of them is null; {@code out} then holds an incomplete key
   */
  public static boolean writeKey(
      ByteWriter out, List<Type> types, List<Integer> slots, @Nullable Object[] row) {
    for (int slot : slots) {
      Object value = row[slot];
      if (value == null) {
        return false;
      }
      writePresent(out, types.get(slot), value);
    }
    return true;
  }
}

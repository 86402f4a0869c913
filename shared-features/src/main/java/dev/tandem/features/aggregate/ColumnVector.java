package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.value.OrderedLongCodec;
import dev.tandem.features.value.Type;
import java.util.stream.IntStream;

/**
 * The values of one aggregate input for the events of an {@link EventBlock}. A type that {@link
 * OrderedLongCodec} supports is held as longs, and any other as objects. Immutable and thread-safe
 * once its block is built. Indexes are those of the block's events.
 */
public final class ColumnVector {
  private static final long[] NO_PACKED_VALUES = {};
  private static final Object[] NO_OBJECTS = {};

  private final Type type;
  private final boolean packed;
  private final boolean[] present;
  private final long[] packedValues;
  private final Object[] objects;

  ColumnVector(Type type, int capacity) {
    this.type = type;
    this.packed = OrderedLongCodec.canPack(type);
    this.present = new boolean[capacity];
    this.packedValues = packed ? new long[capacity] : NO_PACKED_VALUES;
    this.objects = packed ? NO_OBJECTS : new Object[capacity];
  }

  /** Returns the type of the non-null values. */
  public Type getType() {
    return type;
  }

  /**
   * Returns whether the values are held as longs, which {@link #packedValues} reads without boxing.
   */
  public boolean isPacked() {
    return packed;
  }

  /**
   * Returns whether the value at {@code index} is not null. It is null for an event that the
   * feature's {@code where} excludes.
   */
  public boolean isPresent(int index) {
    return present[index];
  }

  /**
   * Returns the value at {@code index} in the encoding of {@link OrderedLongCodec}. Requires {@link
   * #isPacked} and {@link #isPresent}.
   */
  public long getPackedValue(int index) {
    return packedValues[index];
  }

  /**
   * Returns the value at {@code index}, of the Java class that {@link Type} documents. Requires
   * {@link #isPresent}.
   */
  public Object getValue(int index) {
    return packed ? OrderedLongCodec.unpack(type, packedValues[index]) : objects[index];
  }

  /** Returns the total length of its strings, in chars. */
  long getTextLength() {
    long length = 0;
    for (Object object : objects) {
      length += object instanceof String text ? text.length() : 0;
    }
    return length;
  }

  void copy(int to, ColumnVector source, int from, int length) {
    System.arraycopy(source.present, from, present, to, length);
    if (packed) {
      System.arraycopy(source.packedValues, from, packedValues, to, length);
    } else {
      System.arraycopy(source.objects, from, objects, to, length);
    }
  }

  /** Reads one value as {@link ValueCodec#write} wrote it. */
  void read(int index, ByteReader in) {
    present[index] = in.readByte() != ValueCodec.NULL;
    if (present[index]) {
      readPresent(index, in);
    }
  }

  void writeAll(ByteWriter out, int size) {
    boolean hasNoNulls = IntStream.range(0, size).allMatch(this::isPresent);
    out.writeBoolean(hasNoNulls);
    for (int i = 0; i < size; i++) {
      if (!hasNoNulls) {
        out.writeBoolean(present[i]);
      }
      if (present[i] && packed) {
        ValueCodec.writePacked(out, type, packedValues[i]);
      } else if (present[i]) {
        ValueCodec.writePresent(out, type, objects[i]);
      }
    }
  }

  void readAll(ByteReader in, int size) {
    boolean hasNoNulls = in.readBoolean();
    for (int i = 0; i < size; i++) {
      present[i] = hasNoNulls || in.readBoolean();
      if (present[i]) {
        readPresent(i, in);
      }
    }
  }

  private void readPresent(int index, ByteReader in) {
    if (packed) {
      packedValues[index] = ValueCodec.readPacked(in, type);
    } else {
      objects[index] = ValueCodec.readPresent(in, type);
    }
  }
}

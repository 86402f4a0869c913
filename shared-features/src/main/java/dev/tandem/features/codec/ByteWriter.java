package dev.tandem.features.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A growable buffer that writes the primitives of the stored formats, which {@link ByteReader}
 * reads. Each write method returns this writer. Not thread-safe.
 */
public final class ByteWriter {
  static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private byte[] buffer = new byte[48];
  private int size;

  public ByteWriter writeByte(int value) {
    ensureCapacity(1)[size++] = (byte) value;
    return this;
  }

  public ByteWriter writeBoolean(boolean value) {
    return writeByte(value ? 1 : 0);
  }

  /** Writes eight bytes, big-endian. */
  public ByteWriter writeFixedLong(long value) {
    LONGS.set(ensureCapacity(Long.BYTES), size, value);
    size += Long.BYTES;
    return this;
  }

  public ByteWriter writeDouble(double value) {
    return writeFixedLong(Double.doubleToRawLongBits(value));
  }

  /** Writes a zigzag varint of one to ten bytes. */
  public ByteWriter writeLong(long value) {
    byte[] out = ensureCapacity(10);
    int next = size;
    long zigzag = (value << 1) ^ (value >> 63);
    while ((zigzag & ~0x7FL) != 0) {
      out[next++] = (byte) (zigzag | 0x80);
      zigzag >>>= 7;
    }
    out[next] = (byte) zigzag;
    size = next + 1;
    return this;
  }

  /** Writes the length of {@code bytes}, then their content. */
  public ByteWriter writeBytes(byte[] bytes) {
    return writeLong(bytes.length).writeRaw(bytes);
  }

  /** Writes {@code bytes} without a length prefix. */
  public ByteWriter writeRaw(byte[] bytes) {
    System.arraycopy(bytes, 0, ensureCapacity(bytes.length), size, bytes.length);
    size += bytes.length;
    return this;
  }

  /** Writes {@code text} as length-prefixed UTF-8. */
  public ByteWriter writeString(String text) {
    return writeBytes(text.getBytes(UTF_8));
  }

  public ByteWriter writeDecimal(BigDecimal value) {
    return writeLong(value.scale()).writeBytes(value.unscaledValue().toByteArray());
  }

  public int size() {
    return size;
  }

  /** Returns a copy of the written bytes, and resets this writer for reuse. */
  public byte[] takeBytes() {
    byte[] bytes = Arrays.copyOf(buffer, size);
    size = 0;
    return bytes;
  }

  private byte[] ensureCapacity(int bytes) {
    if (buffer.length - size < bytes) {
      buffer = Arrays.copyOf(buffer, Math.max(buffer.length * 2, size + bytes));
    }
    return buffer;
  }
}

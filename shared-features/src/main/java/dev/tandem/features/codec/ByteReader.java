package dev.tandem.features.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Objects;

/**
 * Reads the encodings of {@link ByteWriter} from an array, which is not copied. A read past its end
 * throws {@link IndexOutOfBoundsException}. Not thread-safe.
 */
public final class ByteReader {
  private final byte[] bytes;
  private int position;

  public ByteReader(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Moves to {@code offset} from the start of the array, and returns this reader. */
  public ByteReader seek(int offset) {
    position = offset;
    return this;
  }

  public boolean hasRemaining() {
    return position < bytes.length;
  }

  /** Reads one signed byte. */
  public int readByte() {
    return bytes[position++];
  }

  public boolean readBoolean() {
    return readByte() != 0;
  }

  /** Reads eight bytes, big-endian. */
  public long readFixedLong() {
    return (long) ByteWriter.LONGS.get(bytes, skip(Long.BYTES));
  }

  public double readDouble() {
    return Double.longBitsToDouble(readFixedLong());
  }

  /** Reads a zigzag varint. */
  public long readLong() {
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes[position++];
      zigzag |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
  }

  /**
   * Reads a zigzag varint.
   *
   * @throws ArithmeticException if it does not fit an int
   */
  public int readInt() {
    return Math.toIntExact(readLong());
  }

  /** Reads a length-prefixed array. */
  public byte[] readBytes() {
    int start = skip(readInt());
    return Arrays.copyOfRange(bytes, start, position);
  }

  /** Skips a length-prefixed array or string. */
  public void skipBytes() {
    skip(readInt());
  }

  /** Reads all remaining bytes. */
  public byte[] readRemaining() {
    int start = skip(bytes.length - position);
    return Arrays.copyOfRange(bytes, start, position);
  }

  public String readString() {
    int length = readInt();
    return new String(bytes, skip(length), length, UTF_8);
  }

  public BigDecimal readDecimal() {
    int scale = readInt();
    return new BigDecimal(new BigInteger(readBytes()), scale);
  }

  /** Skips {@code length} bytes, and returns the offset of the first. */
  private int skip(int length) {
    int start = Objects.checkFromIndexSize(position, length, bytes.length);
    position = start + length;
    return start;
  }
}

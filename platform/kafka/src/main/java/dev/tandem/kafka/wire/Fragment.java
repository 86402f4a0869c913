package dev.tandem.kafka.wire;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.storage.document.StoredFormat;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A part of a value that is too large for one Kafka record. A writer sends all fragments of a value
 * in order, to one partition, in one transaction.
 *
 * @param writerId distinguishes writers whose fragments can interleave in one partition
 * @param index this fragment's position, from 0 to {@code count - 1}
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record Fragment(long writerId, int index, int count, byte[] payload) {
  /** The first byte of a fragment. An unsplit value starts with a format version, or with JSON. */
  private static final int MARKER = 0;

  private static final int MAX_PAYLOAD_BYTES = RecordSizes.MAX_VALUE_BYTES - 32;

  /**
   * Returns {@code value} itself if it has at most {@link RecordSizes#MAX_VALUE_BYTES}, and
   * otherwise its serialized fragments.
   */
  public static List<byte[]> split(long writerId, byte[] value) {
    if (value.length <= RecordSizes.MAX_VALUE_BYTES) {
      return List.of(value);
    }
    int count = Math.ceilDiv(value.length, MAX_PAYLOAD_BYTES);
    return IntStream.range(0, count)
        .mapToObj(index -> {
          int start = index * MAX_PAYLOAD_BYTES;
          int end = Math.min(value.length, start + MAX_PAYLOAD_BYTES);
          return new Fragment(writerId, index, count, Arrays.copyOfRange(value, start, end))
              .write();
        })
        .toList();
  }

  /** Parses a record's value; returns null if it is an unsplit value. */
  public static @Nullable Fragment read(byte[] value) {
    ByteReader in = new ByteReader(value);
    if (in.readByte() != MARKER) {
      return null;
    }
    StoredFormat.RECORD_FRAGMENT.checkVersion(in.readByte(), "A fragment of a Kafka record");
    return new Fragment(in.readLong(), in.readInt(), in.readInt(), in.readRemaining());
  }

  /** Returns the value that was split, given the payloads of all its fragments in order. */
  public static byte[] join(List<byte[]> payloads) {
    ByteBuffer value = ByteBuffer.allocate(payloads.stream().mapToInt(part -> part.length).sum());
    payloads.forEach(value::put);
    return value.array();
  }

  /** Returns whether this fragment completes its value. */
  public boolean isLast() {
    return index == count - 1;
  }

  private byte[] write() {
    return new ByteWriter()
        .writeByte(MARKER)
        .writeByte(StoredFormat.RECORD_FRAGMENT.getVersion())
        .writeLong(writerId)
        .writeLong(index)
        .writeLong(count)
        .writeRaw(payload)
        .takeBytes();
  }
}

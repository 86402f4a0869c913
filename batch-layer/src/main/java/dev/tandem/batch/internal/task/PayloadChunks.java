package dev.tandem.batch.internal.task;

import dev.tandem.features.codec.ByteWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a large payload for a {@link Shuffle}, and joins it again. Spark's merge holds a block
 * from every spill file at once, so blocks of many megabytes would exhaust the heap. The caller
 * makes the chunks of one payload sort next to each other, in order.
 */
public final class PayloadChunks {
  /** Every chunk but a payload's last has exactly this size, and the last is smaller. */
  private static final int CHUNK_BYTES = 256 << 10;

  private @Nullable ByteWriter joined;

  /** Returns the chunks of {@code payload}; the last one may be empty. */
  public static List<byte[]> split(byte[] payload) {
    if (payload.length < CHUNK_BYTES) {
      return List.of(payload);
    }
    return IntStream.rangeClosed(0, payload.length / CHUNK_BYTES)
        .mapToObj(index ->
            Arrays.copyOfRange(
                payload, index * CHUNK_BYTES, Math.min(payload.length, (index + 1) * CHUNK_BYTES)))
        .toList();
  }

  /** Returns the payload that {@code chunk} completes; null if more chunks follow. */
  public byte @Nullable [] join(byte[] chunk) {
    if (chunk.length == CHUNK_BYTES) {
      joined = (joined == null ? new ByteWriter() : joined).writeRaw(chunk);
      return null;
    }
    byte[] payload = joined == null ? chunk : joined.writeRaw(chunk).takeBytes();
    joined = null;
    return payload;
  }
}

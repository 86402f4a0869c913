package dev.tandem.serving.http;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.tandem.features.codec.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Limits the size of a lookup's reply, before the reply exceeds it in memory. */
final class ReplyLimit {
  private static final long MAX_MEBIBYTES =
      Math.clamp(Runtime.getRuntime().maxMemory() >> 26, 4, 128);
  private static final int BYTES_PER_SCALAR = 8;

  private ReplyLimit() {}

  /**
   * Returns the JSON that {@code content} writes.
   *
   * @throws HttpException with status 413 as soon as the output would exceed the limit
   */
  static byte[] serialize(Json.Content content) {
    ByteArrayOutputStream output =
        new ByteArrayOutputStream(0) {
          @Override
          public synchronized void write(byte[] bytes, int offset, int length) {
            checkSize((long) count + length);
            super.write(bytes, offset, length);
          }
        };
    try (JsonGenerator json = Json.FACTORY.createGenerator(output)) {
      content.writeTo(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return output.toByteArray();
  }

  /** Throws a {@link HttpException} with status 413 if {@code byteCount} exceeds the limit. */
  static void checkSize(long byteCount) {
    if (byteCount > MAX_MEBIBYTES << 20) {
      throw new HttpException(
          413,
          "The reply would be larger than "
              + MAX_MEBIBYTES
              + " MiB. Ask for fewer rows or features at a time.");
    }
  }

  /** Returns the approximate size of one row's {@code values} as JSON. */
  static long estimateRowBytes(@Nullable Object[] values) {
    long byteCount = 0;
    for (Object value : values) {
      byteCount += estimateBytes(value);
    }
    return byteCount;
  }

  private static long estimateBytes(@Nullable Object value) {
    return switch (value) {
      case null -> BYTES_PER_SCALAR;
      case Number _ -> BYTES_PER_SCALAR;
      case String text -> text.length() + "\"\",".length();
      case List<?> items -> items.stream().mapToLong(ReplyLimit::estimateBytes).sum();
      case Map<?, ?> entries ->
          entries.entrySet().stream()
              .mapToLong(entry -> estimateBytes(entry.getKey()) + estimateBytes(entry.getValue()))
              .sum();
      default -> BYTES_PER_SCALAR;
    };
  }
}

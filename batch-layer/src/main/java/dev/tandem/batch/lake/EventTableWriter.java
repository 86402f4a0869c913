package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.internal.task.TaskMemory;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.storage.io.Location;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one task's rows of an event table. Events are sorted roughly by time, so that Parquet's
 * page statistics let a later run skip those before its lookback start.
 */
final class EventTableWriter implements AutoCloseable {

  /**
   * The table has three kinds of row:
   *
   * <ul>
   *   <li>An event has the first six columns.
   *   <li>A quarantined record has {@code load}, {@code reason}, {@code origin} and {@code
   *       payload}.
   *   <li>A pair of records with one id has the later ingest batch as {@code load}, the earlier as
   *       {@code rival}, a {@code body}, and as {@code conflict} whether their contents differ.
   * </ul>
   */
  static final StructType SCHEMA =
      new StructType()
          .add("load", LongType.LONG)
          .add("time", LongType.LONG)
          .add("arrival", LongType.LONG)
          .add("id", BinaryType.BINARY)
          .add("digest", LongType.LONG)
          .add("body", BinaryType.BINARY)
          .add("reason", StringType.STRING)
          .add("origin", StringType.STRING)
          .add("payload", BinaryType.BINARY)
          .add("rival", LongType.LONG)
          .add("conflict", BooleanType.BOOLEAN);

  /** The low bits of a sort key, which hold the event's offset in the buffer. */
  private static final int OFFSET_BITS = 26;

  /**
   * The low bits of the event time (about 4 seconds) that a sort key omits, so that it fits a long.
   */
  private static final int IGNORED_TIME_BITS = 22;

  private final TableWriter table;
  private final ByteWriter buffer = new ByteWriter();
  private LongStream.Builder sortKeys = LongStream.builder();

  EventTableWriter(Location directory, long ingestBatch) {
    table = new TableWriter(directory, ingestBatch, SCHEMA);
  }

  /** Buffers an event. {@code id} is empty if the event has none. */
  void writeEvent(long ingestBatch, long time, long arrival, byte[] id, long digest, byte[] body) {
    sortKeys.add((time >> IGNORED_TIME_BITS << OFFSET_BITS) | buffer.size());
    buffer
        .writeBytes(id)
        .writeLong(ingestBatch)
        .writeFixedLong(time)
        .writeFixedLong(arrival)
        .writeFixedLong(digest)
        .writeBytes(body);
    if (buffer.size() > TaskMemory.SORT_BUFFER_BYTES) {
      flush();
    }
  }

  void writeQuarantined(long ingestBatch, String reason, String origin, byte @Nullable [] payload) {
    table.write(ingestBatch, null, null, null, null, null, reason, origin, payload);
  }

  void writeDuplicate(
      long ingestBatch, byte @Nullable [] body, long earlierBatch, boolean conflict) {
    table.write(
        ingestBatch, null, null, null, null, body, null, null, null, earlierBatch, conflict);
  }

  List<DataFile> finish() {
    flush();
    return table.finish();
  }

  @Override
  public void close() throws IOException {
    table.close();
  }

  private void flush() {
    long[] sortedKeys = sortKeys.build().toArray();
    sortKeys = LongStream.builder();
    Arrays.sort(sortedKeys);
    ByteReader in = new ByteReader(buffer.takeBytes());
    for (long sortKey : sortedKeys) {
      byte[] id = in.seek((int) (sortKey & ((1 << OFFSET_BITS) - 1))).readBytes();
      table.write(
          in.readLong(),
          in.readFixedLong(),
          in.readFixedLong(),
          id.length == 0 ? null : id,
          in.readFixedLong(),
          in.readBytes());
    }
  }
}

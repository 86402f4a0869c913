package dev.tandem.kafka.wire;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.document.StoredFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One record of the speed topic: the new events of one source partition, deduplicated and keyed.
 * Each event keeps its offset and id, so that a server can apply any cutoff offsets.
 *
 * @param retentionBoundary the retention boundary: the oldest batch view version that this batch is
 *     valid with
 * @param source the ordinal of the source
 * @param partition the partition of the source's topic
 * @param resumeOffset the offset at which reading resumed because Kafka had deleted the earlier
 *     records; usually 0
 * @param endOffset the exclusive end offset in the source partition: every earlier record that maps
 *     to this partition of the speed topic is in this batch or an earlier one
 */
public record EventBatch(
    long retentionBoundary,
    int source,
    int partition,
    long resumeOffset,
    long endOffset,
    Counts counts,
    List<Event> events) {

  /** The number of records with each outcome other than a plain new event. */
  public record Counts(
      long quarantined, long blocked, long warned, long duplicates, long conflicting) {
    public static final Counts NONE = new Counts(0, 0, 0, 0, 0);

    void write(ByteWriter out) {
      out.writeLong(quarantined)
          .writeLong(blocked)
          .writeLong(warned)
          .writeLong(duplicates)
          .writeLong(conflicting);
    }

    static Counts read(ByteReader in) {
      return new Counts(in.readLong(), in.readLong(), in.readLong(), in.readLong(), in.readLong());
    }
  }

  /** The version of a record without row-encoded events, which every build reads. */
  private static final int KEYED_ONLY_VERSION = 1;

  /**
   * One event.
   *
   * <p>If its keys and inputs exceed {@link #MAX_KEYED_BYTES}, the event is <i>row-encoded</i>
   * instead: {@code payload} has each column once, however many aggregations read it, and the
   * reader computes the keys and inputs.
   *
   * @param offset its offset in the source partition
   * @param id its encoded id; empty if it has none
   * @param time its event time in microseconds
   * @param payload the key and the inputs of each aggregation that accepts it
   */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  public record Event(long offset, byte[] id, long time, byte[] payload) {
    private static final int MAX_KEYED_BYTES = 256 << 10;

    /** Starts a row-encoded event. A keyed event starts with a key's length. */
    private static final int ROW_MARKER = -1;

    /** Encodes {@code row} for {@code aggregations}, all of which must read its source. */
    public static Event of(
        long offset, byte[] id, long time, List<Aggregation> aggregations, @Nullable Object[] row) {
      ByteWriter payload = new ByteWriter();
      for (Aggregation aggregation : aggregations) {
        byte[] key = aggregation.encodeKey(row);
        if (key != null) {
          payload.writeBytes(key).writeBytes(aggregation.encodeInputs(row));
        }
        if (payload.size() > MAX_KEYED_BYTES) {
          return new Event(offset, id, time, encodeRow(aggregations, row));
        }
      }
      return new Event(offset, id, time, payload.takeBytes());
    }

    /** Returns whether the event holds its row instead of keys and inputs. */
    public boolean isRowEncoded() {
      return payload.length > 0 && new ByteReader(payload).readLong() == ROW_MARKER;
    }

    /**
     * Calls {@code action} with the key and the inputs of each aggregation of {@code plan} that
     * accepts the event.
     */
    public void forEachKey(Plan plan, BiConsumer<byte[], byte[]> action) {
      ByteReader in = new ByteReader(payload);
      if (!isRowEncoded()) {
        while (in.hasRemaining()) {
          action.accept(in.readBytes(), in.readBytes());
        }
        return;
      }
      in.readLong();
      List<Aggregation> aggregations =
          IntStream.range(0, in.readInt())
              .mapToObj(_ -> plan.aggregations().get(in.readInt()))
              .toList();
      @Nullable Object[] row =
          ValueCodec.readRow(
              aggregations.getFirst().getView().source().getColumnTypes(), in.readRemaining());
      for (Aggregation aggregation : aggregations) {
        byte[] key = aggregation.encodeKey(row);
        if (key != null) {
          action.accept(key, aggregation.encodeInputs(row));
        }
      }
    }

    private static byte[] encodeRow(List<Aggregation> aggregations, @Nullable Object[] row) {
      ByteWriter out = new ByteWriter().writeLong(ROW_MARKER).writeLong(aggregations.size());
      aggregations.forEach(aggregation -> out.writeLong(aggregation.getIndex()));
      @Nullable Object[] usedColumns = new @Nullable Object[row.length];
      Aggregation.getReadSlots(aggregations).stream()
          .forEach(slot -> usedColumns[slot] = row[slot]);
      return out.writeRaw(
              ValueCodec.writeRow(
                  aggregations.getFirst().getView().source().getColumnTypes(), usedColumns))
          .takeBytes();
    }
  }

  /**
   * Returns the partition of the speed topic for a source record.
   *
   * @param id the record's event id; null if it has none
   * @param partition the record's partition in the source topic
   * @param partitionCount the partition count of the speed topic
   */
  public static int getSpeedPartition(byte @Nullable [] id, int partition, int partitionCount) {
    return Math.floorMod(
        id == null ? partition : Hashing.xxh3_64().hashBytesToLong(id), partitionCount);
  }

  /** Returns an empty batch, which shows that the speed layer is running. */
  public static EventBatch createHeartbeat(long retentionBoundary) {
    return new EventBatch(retentionBoundary, 0, 0, 0, 0, Counts.NONE, List.of());
  }

  /** Returns whether any event is row-encoded, which requires format version 2. */
  public boolean hasRowEncodedEvent() {
    return events.stream().anyMatch(Event::isRowEncoded);
  }

  /** Returns the serialized batch, which {@link Fragment#split} may have to split. */
  public byte[] toBytes() {
    return write(new ByteWriter()).takeBytes();
  }

  /**
   * Appends the batch to {@code out} and returns it. The batch has no length, so it must come last.
   */
  public ByteWriter write(ByteWriter out) {
    counts.write(
        out.writeByte(
                hasRowEncodedEvent() ? StoredFormat.SPEED_RECORD.getVersion() : KEYED_ONLY_VERSION)
            .writeLong(retentionBoundary)
            .writeLong(source)
            .writeLong(partition)
            .writeLong(resumeOffset)
            .writeLong(endOffset));
    long time = 0;
    for (Event event : events) {
      out.writeLong(endOffset - event.offset())
          .writeBytes(event.id())
          .writeLong(event.time() - time)
          .writeBytes(event.payload());
      time = event.time();
    }
    return out;
  }

  /**
   * Reads a batch that extends to the end of {@code in}.
   *
   * @throws dev.tandem.features.error.TandemException if it has a later format version
   */
  public static EventBatch read(ByteReader in) {
    StoredFormat.SPEED_RECORD.checkVersion(in.readByte(), "The speed topic");
    EventBatch batch =
        new EventBatch(
            in.readLong(),
            in.readInt(),
            in.readInt(),
            in.readLong(),
            in.readLong(),
            Counts.read(in),
            new ArrayList<>());
    for (long time = 0; in.hasRemaining(); time = batch.events.getLast().time()) {
      batch.events.add(
          new Event(
              batch.endOffset - in.readLong(),
              in.readBytes(),
              time + in.readLong(),
              in.readBytes()));
    }
    return batch;
  }
}

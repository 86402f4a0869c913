package dev.tandem.speed;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.document.StoredFormat;
import java.util.Arrays;

/**
 * A record of the repartition topic: decoded events of one source partition, for the task that owns
 * their ids. Every such task receives a batch, even an empty one, so that each can report its end
 * offset in the source partition.
 *
 * @param eventBatch the events, including duplicates
 * @param digests a hash of each event's content, in the order of the events
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
record RepartitionBatch(EventBatch eventBatch, long[] digests) {
  byte[] toBytes() {
    ByteWriter out =
        new ByteWriter()
            .writeByte(StoredFormat.REPARTITION_RECORD.getVersion())
            .writeLong(digests.length);
    for (long digest : digests) {
      out.writeFixedLong(digest);
    }
    return eventBatch.write(out).takeBytes();
  }

  static RepartitionBatch fromBytes(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    StoredFormat.REPARTITION_RECORD.checkVersion(
        in.readByte(), "The speed layer's repartition topic");
    long[] digests = new long[in.readInt()];
    Arrays.setAll(digests, _ -> in.readFixedLong());
    return new RepartitionBatch(EventBatch.read(in), digests);
  }
}

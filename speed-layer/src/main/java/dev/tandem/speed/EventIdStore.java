package dev.tandem.speed;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.document.StoredFormat;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * The event ids that one task has forwarded, each with a digest of its event. An id is kept until
 * the {@link RetentionBoundary} covers its record.
 *
 * <p>A state store's cost is per entry, so ids are stored in numbered blocks. They are found
 * through an {@link EventIdIndex}, which is rebuilt whenever the task starts. Not thread-safe.
 */
final class EventIdStore implements AutoCloseable {
  private static final int MAX_IDS_PER_BLOCK = 256;
  private static final int MAX_BLOCK_BYTES = 16 << 10;
  private static final int MAX_BLOCKS_PER_SCAN = 2_000;

  /** A longer id is stored as its SHA-256 hash, so that every block fits a Kafka record. */
  private static final int MAX_STORED_ID_BYTES = 16 << 10;

  /** How an event relates to the earlier events of its source. */
  enum IdStatus {
    /** Its id is not stored, or it has no id. */
    NEW,
    /** An earlier event has the same id and the same content. */
    DUPLICATE,
    /** An earlier event has the same id and different content. */
    CONFLICT
  }

  /**
   * The header of a block. {@code idCount} pairs of an id and a digest follow it, all from one
   * {@link RepartitionBatch}.
   */
  private record BlockHeader(int source, int partition, long lastOffset, int idCount) {
    static BlockHeader read(ByteReader in) {
      StoredFormat.EVENT_ID_BLOCK.checkVersion(in.readByte(), "The speed layer's store of ids");
      return new BlockHeader(in.readInt(), in.readInt(), in.readLong(), in.readInt());
    }

    ByteWriter write() {
      return new ByteWriter()
          .writeByte(StoredFormat.EVENT_ID_BLOCK.getVersion())
          .writeLong(source)
          .writeLong(partition)
          .writeLong(lastOffset)
          .writeLong(idCount);
    }
  }

  private final KeyValueStore<Long, byte[]> store;
  private final EventIdIndex index;

  /** Randomly seeded, so that producers cannot choose ids that collide in the index. */
  private final Hasher64 hasher = Hashing.komihash5_0(new SecureRandom().nextLong());

  /** The indexes, in the current batch, of the events of the block that is not yet stored. */
  private final int[] pendingIndexes = new int[MAX_IDS_PER_BLOCK];

  private int pendingCount;
  private final ByteWriter pendingEntries = new ByteWriter();
  private long nextBlock;
  private long prunedVersion;
  private @Nullable Long nextBlockToScan;

  EventIdStore(KeyValueStore<Long, byte[]> store, Path directory) {
    this.store = store;
    this.index = new EventIdIndex(directory);
    try (KeyValueIterator<Long, byte[]> blocks = store.range(0L, Long.MAX_VALUE)) {
      while (blocks.hasNext()) {
        KeyValue<Long, byte[]> block = blocks.next();
        ByteReader in = new ByteReader(block.value);
        int source = BlockHeader.read(in).source();
        for (index.beginBlock(block.key); in.hasRemaining(); in.readFixedLong()) {
          index.addId(hashId(source, in.readBytes()), block.key);
        }
        nextBlock = block.key + 1;
      }
    }
  }

  /**
   * Deduplicates {@code batch}: returns the status of each event, in order, and stores the new ids.
   */
  List<IdStatus> deduplicateBatch(RepartitionBatch batch) {
    List<EventBatch.Event> events = batch.eventBatch().events();
    long[] hashes = new long[events.size()];
    Arrays.setAll(hashes, i -> hashId(batch.eventBatch().source(), events.get(i).id()));
    index.prefetchSlots(hashes);
    List<IdStatus> statuses = new ArrayList<>(hashes.length);
    for (int i = 0; i < hashes.length; i++) {
      statuses.add(
          events.get(i).id().length == 0 ? IdStatus.NEW : deduplicateEvent(batch, i, hashes[i]));
      if (pendingCount == MAX_IDS_PER_BLOCK || pendingEntries.size() > MAX_BLOCK_BYTES) {
        storeBlock(batch.eventBatch());
      }
    }
    storeBlock(batch.eventBatch());
    return statuses;
  }

  /**
   * Deletes the blocks that {@code boundary} covers. One call scans {@link #MAX_BLOCKS_PER_SCAN}
   * blocks at most, so that it fits in one transaction, and the next call continues the scan.
   */
  void pruneIds(RetentionBoundary boundary) {
    if (nextBlockToScan == null) {
      if (prunedVersion == boundary.version()) {
        return;
      }
      prunedVersion = boundary.version();
    }
    try (KeyValueIterator<Long, byte[]> blocks =
        store.range(nextBlockToScan == null ? 0L : nextBlockToScan, Long.MAX_VALUE)) {
      for (int scanned = 0; scanned < MAX_BLOCKS_PER_SCAN && blocks.hasNext(); scanned++) {
        KeyValue<Long, byte[]> block = blocks.next();
        BlockHeader header = BlockHeader.read(new ByteReader(block.value));
        if (boundary.coversRecord(header.source(), header.partition(), header.lastOffset())) {
          store.put(block.key, null);
          index.removeBlock(block.key, header.idCount());
        }
      }
      nextBlockToScan = blocks.hasNext() ? blocks.peekNextKey() : null;
    }
  }

  /** Returns the boundary version of the last pruning scan; empty while that scan is incomplete. */
  OptionalLong getPrunedVersion() {
    return nextBlockToScan == null ? OptionalLong.of(prunedVersion) : OptionalLong.empty();
  }

  @Override
  public void close() {
    index.close();
  }

  private IdStatus deduplicateEvent(RepartitionBatch batch, int eventIndex, long hash) {
    byte[] id = batch.eventBatch().events().get(eventIndex).id();
    Long digest =
        index.searchBlocks(
            hash,
            block ->
                block == nextBlock
                    ? findPendingDigest(batch, id)
                    : findStoredDigest(block, batch.eventBatch().source(), id));
    if (digest != null) {
      return digest == batch.digests()[eventIndex] ? IdStatus.DUPLICATE : IdStatus.CONFLICT;
    }
    if (pendingCount == 0) {
      index.beginBlock(nextBlock);
    }
    index.addId(hash, nextBlock);
    pendingIndexes[pendingCount++] = eventIndex;
    pendingEntries.writeBytes(toStoredId(id)).writeFixedLong(batch.digests()[eventIndex]);
    return IdStatus.NEW;
  }

  private @Nullable Long findPendingDigest(RepartitionBatch batch, byte[] id) {
    for (int i = pendingCount - 1; i >= 0; i--) {
      if (Arrays.equals(batch.eventBatch().events().get(pendingIndexes[i]).id(), id)) {
        return batch.digests()[pendingIndexes[i]];
      }
    }
    return null;
  }

  /** Returns the digest that {@code block} has for {@code id}, or null if it lacks that id. */
  private @Nullable Long findStoredDigest(long block, int source, byte[] id) {
    byte[] stored = store.get(block);
    if (stored == null) {
      return null;
    }
    byte[] storedId = toStoredId(id);
    ByteReader in = new ByteReader(stored);
    for (boolean isSameSource = BlockHeader.read(in).source() == source;
        isSameSource && in.hasRemaining();
        in.readFixedLong()) {
      // A block from an earlier release can have a long id in full.
      if (Arrays.equals(toStoredId(in.readBytes()), storedId)) {
        return in.readFixedLong();
      }
    }
    return null;
  }

  private void storeBlock(EventBatch eventBatch) {
    if (pendingCount > 0) {
      BlockHeader header =
          new BlockHeader(
              eventBatch.source(),
              eventBatch.partition(),
              eventBatch.events().get(pendingIndexes[pendingCount - 1]).offset(),
              pendingCount);
      store.put(nextBlock++, header.write().writeRaw(pendingEntries.takeBytes()).takeBytes());
      pendingCount = 0;
    }
  }

  private long hashId(int source, byte[] id) {
    return hasher.hashBytesToLong(toStoredId(id)) + source;
  }

  private static byte[] toStoredId(byte[] id) {
    try {
      return id.length > MAX_STORED_ID_BYTES ? MessageDigest.getInstance("SHA-256").digest(id) : id;
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java runtime has SHA-256", e);
    }
  }
}

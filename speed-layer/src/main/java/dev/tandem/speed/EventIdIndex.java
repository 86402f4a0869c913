package dev.tandem.speed;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A hash index from an event id to the blocks of {@link EventIdStore} that may contain it.
 *
 * <p>It is a list of linear-probing tables in memory-mapped files, so it uses no heap. A table is
 * never rehashed: when it is half full, a new one is added, and a table is released when its last
 * block is removed. Not thread-safe.
 */
final class EventIdIndex implements AutoCloseable {
  private static final long MIN_SLOTS = 1 << 18;
  private static final long MAX_SLOTS = 1L << 31;
  private static final int SLOTS_PER_ID = 8;

  /**
   * Slot layout: the high 32 bits hold the low half of the hash, and the low 32 bits {@code block -
   * firstBlock + 1}; 0 means empty.
   */
  private static final class Table {
    final Arena arena = Arena.ofShared();
    final long firstBlock;
    final long slotCount;
    final MemorySegment slots;
    long usedSlotCount;
    long liveIdCount;

    Table(Path directory, long firstBlock, long slotCount) {
      this.firstBlock = firstBlock;
      this.slotCount = slotCount;
      Path file = directory.resolve(UUID.randomUUID() + ".ids");
      try (FileChannel channel = FileChannel.open(file, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE)) {
        slots = channel.map(FileChannel.MapMode.READ_WRITE, 0, slotCount * Long.BYTES, arena);
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot write " + file, e);
      }
    }

    long getSlot(long index) {
      return slots.getAtIndex(ValueLayout.JAVA_LONG, index);
    }

    long getHomeIndex(long hash) {
      return Math.unsignedMultiplyHigh(hash, slotCount);
    }

    long getNextIndex(long index) {
      return index + 1 == slotCount ? 0 : index + 1;
    }
  }

  private final Path directory;
  private final List<Table> tables = new ArrayList<>();

  /** Prevents the JIT compiler from eliminating the reads of {@link #prefetchSlots}. */
  @SuppressWarnings("UnusedVariable")
  private long prefetchSink;

  EventIdIndex(Path directory) {
    this.directory = directory;
  }

  /**
   * Adds a table if the last one is half full. Call it before adding the ids of {@code block},
   * which are a few hundred at most. Block numbers must increase.
   */
  void beginBlock(long block) {
    Table lastTable = tables.isEmpty() ? null : tables.getLast();
    if (lastTable == null
        || lastTable.usedSlotCount > lastTable.slotCount / 2
        || block - lastTable.firstBlock >= Integer.MAX_VALUE) {
      long liveIdCount = tables.stream().mapToLong(table -> table.liveIdCount).sum();
      tables.add(
          new Table(
              directory, block, Math.clamp(liveIdCount * SLOTS_PER_ID, MIN_SLOTS, MAX_SLOTS)));
    }
  }

  void addId(long hash, long block) {
    Table table = tables.getLast();
    long index = table.getHomeIndex(hash);
    while (table.getSlot(index) != 0) {
      index = table.getNextIndex(index);
    }
    table.slots.setAtIndex(
        ValueLayout.JAVA_LONG, index, (hash << Integer.SIZE) | (block - table.firstBlock + 1));
    table.usedSlotCount++;
    table.liveIdCount++;
  }

  /**
   * Loads the first slot of each hash into the CPU cache. These reads are independent, so their
   * cache misses overlap, which those of consecutive lookups cannot.
   */
  void prefetchSlots(long[] hashes) {
    long combined = 0;
    for (Table table : tables) {
      for (long hash : hashes) {
        combined ^= table.getSlot(table.getHomeIndex(hash));
      }
    }
    prefetchSink = combined;
  }

  /**
   * Applies {@code search} to each block that may contain the id with {@code hash}, and returns the
   * first non-null result, or null.
   */
  <T> @Nullable T searchBlocks(long hash, LongFunction<@Nullable T> search) {
    for (Table table : tables) {
      for (long index = table.getHomeIndex(hash);
          table.getSlot(index) != 0;
          index = table.getNextIndex(index)) {
        long slot = table.getSlot(index);
        T found =
            (int) (slot >>> Integer.SIZE) == (int) hash
                ? search.apply(table.firstBlock + (int) slot - 1)
                : null;
        if (found != null) {
          return found;
        }
      }
    }
    return null;
  }

  /** Records that {@code block}, which had {@code idCount} ids, was deleted. */
  void removeBlock(long block, int idCount) {
    Table table =
        tables.reversed().stream()
            .filter(next -> next.firstBlock <= block)
            .findFirst()
            .orElseThrow();
    table.liveIdCount -= idCount;
    if (table.liveIdCount == 0) {
      tables.remove(table);
      table.arena.close();
    }
  }

  @Override
  public void close() {
    tables.forEach(table -> table.arena.close());
    tables.clear();
  }
}

package dev.tandem.batch.internal.task;

import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Buffers the records that the driver reads from user files in chunk files, which Spark tasks then
 * read in parallel. Not thread-safe.
 */
public final class InputSpool implements AutoCloseable {
  private static final int MAX_CHUNK_ENTRIES = 100_000;
  private static final int MAX_CHUNK_BYTES = 64 << 20;

  private final Location directory;
  private final List<KeyValueFile> chunks = new ArrayList<>();
  private KeyValueFile.@Nullable Writer writer;
  private int chunkEntryCount;
  private long chunkBytes;

  /** Creates a spool that owns {@code directory}, and deletes it when it is closed. */
  public InputSpool(Location directory) {
    this.directory = directory;
  }

  /** Appends an entry, and starts a new chunk once the open one is full. */
  public void put(byte[] key, byte[] value) {
    Interruption.throwIfInterrupted();
    if (writer == null) {
      writer = new KeyValueFile.Writer(directory, "chunk");
    }
    writer.put(key, value);
    chunkBytes += key.length + value.length;
    if (++chunkEntryCount == MAX_CHUNK_ENTRIES || chunkBytes > MAX_CHUNK_BYTES) {
      finish();
    }
  }

  /** Closes the open chunk, and returns all chunks in write order. */
  public List<KeyValueFile> finish() {
    if (writer != null) {
      chunks.add(writer.finish(false));
      writer = null;
      chunkEntryCount = 0;
      chunkBytes = 0;
    }
    return List.copyOf(chunks);
  }

  public Location getDirectory() {
    return directory;
  }

  @Override
  public void close() {
    try {
      if (writer != null) {
        writer.close();
      }
    } finally {
      directory.delete();
    }
  }
}

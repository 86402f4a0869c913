package dev.tandem.serving.store;

import dev.tandem.features.annotation.Internal;
import dev.tandem.features.concurrent.Batches;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Snapshot;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * A key-value store in an embedded RocksDB. Thread-safe. Every failure is a {@link TandemException}
 * with {@link ErrorCode#IO_FAILURE}.
 */
@Internal
public final class RocksStore implements StoreReader {
  private static final int MAX_LOAD_BATCH_ENTRIES = 10_000;

  static {
    RocksDB.loadLibrary();
  }

  private static final LRUCache BLOCK_CACHE = new LRUCache(192L << 20);

  private final Path directory;
  private final BloomFilter bloomFilter = new BloomFilter(10);

  private final Options options =
      new Options()
          .setCreateIfMissing(true)
          .setCompressionType(CompressionType.LZ4_COMPRESSION)
          .setKeepLogFileNum(2)
          .setMemtablePrefixBloomSizeRatio(0.02)
          .setMemtableWholeKeyFiltering(true)
          .setTableFormatConfig(
              new BlockBasedTableConfig().setFilterPolicy(bloomFilter).setBlockCache(BLOCK_CACHE));
  private final RocksDB database;

  /** Opens the store in {@code directory}, and creates it if it does not exist. */
  public RocksStore(Path directory) {
    this.directory = directory;
    try {
      this.database = RocksDB.open(options, LocalFiles.createDirectories(directory).toString());
    } catch (RocksDBException e) {
      throw createException(directory, e);
    }
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    try {
      return database.get(key);
    } catch (RocksDBException e) {
      throw createException(directory, e);
    }
  }

  @Override
  public List<byte @Nullable []> multiGet(List<byte[]> keys) {
    try (ReadOptions readOptions = new ReadOptions()) {
      return readAll(readOptions, keys);
    }
  }

  @Override
  public void scan(byte kind, Predicate<byte[]> visitor) {
    try (StoreReader snapshot = createSnapshot()) {
      snapshot.scan(kind, visitor);
    }
  }

  /** Returns a snapshot that later writes do not affect. Close it before the store. */
  public StoreReader createSnapshot() {
    Snapshot snapshot = database.getSnapshot();
    ReadOptions readOptions = new ReadOptions().setSnapshot(snapshot).setFillCache(false);
    return new StoreReader() {
      @Override
      public byte @Nullable [] get(byte[] key) {
        try {
          return database.get(readOptions, key);
        } catch (RocksDBException e) {
          throw createException(directory, e);
        }
      }

      @Override
      public List<byte @Nullable []> multiGet(List<byte[]> keys) {
        return readAll(readOptions, keys);
      }

      @Override
      public void scan(byte kind, Predicate<byte[]> visitor) {
        try (RocksIterator keys = database.newIterator(readOptions)) {
          keys.seek(new byte[] {kind});
          while (keys.isValid() && keys.key()[0] == kind && visitor.test(keys.key())) {
            keys.next();
          }
          keys.status();
        } catch (RocksDBException e) {
          throw createException(directory, e);
        }
      }

      @Override
      public void close() {
        readOptions.close();
        database.releaseSnapshot(snapshot);
      }
    };
  }

  private List<byte @Nullable []> readAll(ReadOptions readOptions, List<byte[]> keys) {
    try {
      // RocksDB asserts that there is at least one key.
      return keys.isEmpty()
          ? List.of()
          : new ArrayList<byte @Nullable []>(database.multiGetAsList(readOptions, keys));
    } catch (RocksDBException e) {
      throw createException(directory, e);
    }
  }

  /**
   * Bulk-loads {@code entries} without the write-ahead log. They are durable once this returns; a
   * crash before then may keep any subset.
   */
  public void bulkLoad(Stream<KeyValueFile.Entry> entries) {
    entries
        .gather(Batches.gatherUpTo(MAX_LOAD_BATCH_ENTRIES, KeyValueFile.Entry::getByteSize))
        .forEach(puts -> write(puts.stream(), List.of(), false));
    try (FlushOptions flushOptions = new FlushOptions().setWaitForFlush(true)) {
      database.flush(flushOptions);
    } catch (RocksDBException e) {
      throw createException(directory, e);
    }
  }

  /** Applies all changes atomically. A crash loses only the latest writes. */
  public void write(Stream<KeyValueFile.Entry> puts, List<byte[]> deletes) {
    write(puts, deletes, true);
  }

  private void write(
      Stream<KeyValueFile.Entry> puts, List<byte[]> deletes, boolean useWriteAheadLog) {
    try (WriteBatch batch = new WriteBatch();
        WriteOptions writeOptions = new WriteOptions().setDisableWAL(!useWriteAheadLog)) {
      puts.forEach(entry -> put(batch, entry));
      for (byte[] key : deletes) {
        batch.delete(key);
      }
      database.write(writeOptions, batch);
    } catch (RocksDBException e) {
      throw createException(directory, e);
    }
  }

  private void put(WriteBatch batch, KeyValueFile.Entry entry) {
    try {
      batch.put(entry.key(), entry.value());
    } catch (RocksDBException e) {
      throw createException(directory, e);
    }
  }

  @Override
  public void close() {
    database.close();
    options.close();
    bloomFilter.close();
  }

  /** Closes the store and deletes its directory. */
  public void destroy() {
    close();
    LocalFiles.delete(directory);
  }

  private static TandemException createException(Path directory, RocksDBException cause) {
    return new TandemException(
        ErrorCode.IO_FAILURE,
        "The store in "
            + directory
            + " failed: "
            + cause.getMessage()
            + ". Check the disk; if the directory is deleted, the server rebuilds it.",
        cause);
  }
}

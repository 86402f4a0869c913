package dev.tandem.serving.store;

import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.document.StoredFormat;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps each batch view in a RocksDB on the server's local disk. */
public record EmbeddedStore() implements OnlineStore {
  private static final byte[] COMPLETION_MARKER_KEY = {'w'};

  @Override
  public BatchView open(Lake lake, List<Manifest.FileGroup> fileGroups, Path directory) {
    RocksStore store = new RocksStore(directory);
    return new BatchView() {
      @Override
      public void load() {
        if (store.get(COMPLETION_MARKER_KEY) == null && !fileGroups.isEmpty()) {
          store.bulkLoad(
              IntStream.range(0, fileGroups.size())
                  .boxed()
                  .flatMap(index -> fileGroups.get(index).readEntries(lake, index)));
          store.write(
              Stream.of(
                  new KeyValueFile.Entry(
                      COMPLETION_MARKER_KEY, new byte[] {StoredFormat.SERVER_STORE.getVersion()})),
              List.of());
        }
      }

      @Override
      public boolean isDamaged() {
        return false;
      }

      @Override
      public byte @Nullable [] get(byte[] key) {
        return store.get(key);
      }

      @Override
      public List<byte @Nullable []> multiGet(List<byte[]> keys) {
        return store.multiGet(keys);
      }

      @Override
      public void scan(byte kind, Predicate<byte[]> visitor) {
        store.scan(kind, visitor);
      }

      @Override
      public void close() {
        store.close();
      }
    };
  }

  @Override
  public boolean isRemote() {
    return false;
  }
}

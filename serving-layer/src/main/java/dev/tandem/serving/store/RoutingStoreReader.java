package dev.tandem.serving.store;

import dev.tandem.features.annotation.Internal;
import dev.tandem.storage.catalog.StoreKeys;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Routes each key by its kind: a batch view's pages and refreshed values to {@code onlineStore},
 * and all other keys to {@code localStore}. Closing it closes only {@code localStore}.
 */
@Internal
public record RoutingStoreReader(StoreReader onlineStore, StoreReader localStore)
    implements StoreReader {
  @Override
  public byte @Nullable [] get(byte[] key) {
    return selectStore(key[0]).get(key);
  }

  @Override
  public List<byte @Nullable []> multiGet(List<byte[]> keys) {
    Iterator<byte @Nullable []> onlineValues =
        onlineStore
            .multiGet(keys.stream().filter(key -> StoreKeys.isOnline(key[0])).toList())
            .iterator();
    Iterator<byte @Nullable []> localValues =
        localStore
            .multiGet(keys.stream().filter(key -> !StoreKeys.isOnline(key[0])).toList())
            .iterator();
    List<byte @Nullable []> values = new ArrayList<>(keys.size());
    keys.forEach(
        key -> values.add((StoreKeys.isOnline(key[0]) ? onlineValues : localValues).next()));
    return values;
  }

  @Override
  public void scan(byte kind, Predicate<byte[]> visitor) {
    selectStore(kind).scan(kind, visitor);
  }

  @Override
  public void close() {
    localStore.close();
  }

  private StoreReader selectStore(byte kind) {
    return StoreKeys.isOnline(kind) ? onlineStore : localStore;
  }
}

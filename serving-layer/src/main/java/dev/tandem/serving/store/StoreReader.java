package dev.tandem.serving.store;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Read access to a key-value store whose keys {@link dev.tandem.storage.catalog.StoreKeys} defines.
 * Thread-safe, but no call may overlap or follow {@link #close}. A read that fails throws a {@link
 * dev.tandem.features.error.TandemException}, and is never reported as an absent key.
 */
public interface StoreReader extends AutoCloseable {
  /** Returns the value of {@code key}, or null if the key is absent. */
  byte @Nullable [] get(byte[] key);

  /**
   * Reads several keys in one batch, which for a remote store saves a round trip for each key.
   *
   * @param keys may be empty, and may have duplicates
   * @return the value of each key in the same order, with null for an absent key
   */
  List<byte @Nullable []> multiGet(List<byte[]> keys);

  /**
   * Visits the keys whose first byte is {@code kind}, in no defined order, until {@code visitor}
   * returns false.
   */
  void scan(byte kind, Predicate<byte[]> visitor);

  @Override
  void close();
}

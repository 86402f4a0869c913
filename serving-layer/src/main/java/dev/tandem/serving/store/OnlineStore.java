package dev.tandem.serving.store;

import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds the timeline pages and refreshed values of batch views for lookups. A batch view is
 * immutable, so loading it is idempotent. Implementations are thread-safe.
 */
public interface OnlineStore extends AutoCloseable {
  /** One batch view in a store. Call {@link #load} before the first read. */
  interface BatchView extends StoreReader {
    /**
     * Returns whether the store has lost data. Reads of that data fail until the next {@link
     * #load}.
     */
    boolean isDamaged();

    /** Returns why reads may currently fail, or null if no problem is known. It does not block. */
    default @Nullable String getProblem() {
      return null;
    }

    /**
     * Copies from the lake whatever the store lacks of this batch view.
     *
     * @throws dev.tandem.features.error.TandemException if a file is damaged or the store fails
     */
    void load();
  }

  /**
   * Opens a batch view, which the store retains at least until it is closed.
   *
   * @param fileGroups the files of each aggregation, by aggregation index
   * @param directory a local directory for this batch view alone
   * @throws dev.tandem.features.error.TandemException if the store fails
   */
  BatchView open(Lake lake, List<Manifest.FileGroup> fileGroups, Path directory);

  /** Returns whether a read may block on the network. */
  boolean isRemote();

  @Override
  default void close() {}
}

package dev.tandem.runtime;

import dev.tandem.storage.catalog.Manifest;
import java.util.Map;

/** Receives the intermediate results of {@link Operations#eraseEntity}, on the calling thread. */
public interface EraseListener {
  /** Ignores every result. */
  EraseListener NONE = new EraseListener() {};

  /** Called once the lake is erased, with the number of erased records by source name. */
  default void onLakeErased(Map<String, Long> recordCounts) {}

  /**
   * Called once a batch view without the entity is active, before older state is deleted.
   *
   * @param served whether a server is running, and has loaded {@code batchView}
   */
  default void onCutover(Manifest batchView, boolean served) {}
}

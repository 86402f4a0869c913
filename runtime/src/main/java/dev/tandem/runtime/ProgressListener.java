package dev.tandem.runtime;

/** Receives the progress messages and alarms of operations and services. */
@FunctionalInterface
public interface ProgressListener {
  /** Discards every message. */
  ProgressListener NONE = _ -> {};

  /**
   * Receives one message, which is written for a person and may change between releases. It can be
   * called from any thread, so an implementation must be thread-safe and must not block.
   */
  void onProgress(String message);
}

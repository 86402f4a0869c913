package dev.tandem.features.timeline;

import java.io.UncheckedIOException;

/**
 * Temporary storage for the pages that a {@link PointInTimeEvaluator} spills when large values
 * exceed its memory budget. A store serves one evaluator, on one thread. Most evaluators never
 * spill, so an implementation should acquire its resources on the first write. Every method may
 * throw {@link UncheckedIOException}.
 */
public interface PageStore extends PageCodec.PageSink, AutoCloseable {
  /** Returns the bytes that were written as {@code page}. */
  byte[] readPage(long page);

  /** Discards all pages. */
  @Override
  void close();
}

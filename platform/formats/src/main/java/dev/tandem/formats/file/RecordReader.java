package dev.tandem.formats.file;

import org.jspecify.annotations.Nullable;

/** Reads the records of one file in order. Not thread-safe. */
public interface RecordReader extends AutoCloseable {
  /**
   * Returns the next record, or null after the last.
   *
   * @throws dev.tandem.features.error.TandemException if the file cannot be read further; the
   *     message names the file and line
   */
  @Nullable FileRecord next();

  @Override
  void close();
}

package dev.tandem.formats.file;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads each non-blank line as a record without validating it, so that a malformed line affects no
 * other.
 */
final class JsonLinesReader implements RecordReader {
  private final ByteLineReader lines;
  private final JsonKeyNormalizer keyNormalizer;

  JsonLinesReader(Path file, JsonKeyNormalizer keyNormalizer) {
    this.lines = new ByteLineReader(file);
    this.keyNormalizer = keyNormalizer;
  }

  @Override
  public @Nullable FileRecord next() {
    byte[] line = lines.nextNonBlank();
    return line == null
        ? null
        : keyNormalizer.normalize(new FileRecord(lines.getLineNumber(), line).rejectIfTooLarge());
  }

  @Override
  public void close() {
    lines.close();
  }
}

package dev.tandem.formats.file;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the lines of a file as bytes, in bounded memory. LF, CRLF and CR each end a line. */
final class ByteLineReader implements AutoCloseable {
  private final Path file;
  private final InputStream stream;
  private final byte[] buffer = new byte[TextFile.BUFFER_BYTES];
  private int position;
  private int end;
  private boolean afterCarriageReturn;
  private long lineNumber;

  ByteLineReader(Path file) {
    this.file = file;
    this.stream = TextFile.openStream(file);
  }

  /** Returns the one-based number of the last line returned. */
  long getLineNumber() {
    return lineNumber;
  }

  /**
   * Returns the next line without its terminator, truncated to one byte over the record size limit;
   * null at the end of the file.
   */
  byte @Nullable [] next() {
    if (afterCarriageReturn && fillBuffer() && buffer[position] == '\n') {
      position++;
    }
    afterCarriageReturn = false;
    if (!fillBuffer()) {
      return null;
    }
    byte[] line = {};
    do {
      int lineEnd = position;
      while (lineEnd < end && buffer[lineEnd] != '\n' && buffer[lineEnd] != '\r') {
        lineEnd++;
      }
      int copyLength = Math.min(lineEnd - position, FileRecord.MAX_BYTES + 1 - line.length);
      if (copyLength > 0) {
        line = Arrays.copyOf(line, line.length + copyLength);
        System.arraycopy(buffer, position, line, line.length - copyLength, copyLength);
      }
      position = lineEnd;
      if (lineEnd < end) {
        afterCarriageReturn = buffer[position++] == '\r';
        break;
      }
    } while (fillBuffer());
    lineNumber++;
    return line;
  }

  byte @Nullable [] nextNonBlank() {
    byte[] line = next();
    while (line != null && isBlank(line)) {
      line = next();
    }
    return line;
  }

  @Override
  public void close() {
    TextFile.close(file, stream);
  }

  private static boolean isBlank(byte[] line) {
    for (byte b : line) {
      if (b != ' ' && b != '\t') {
        return false;
      }
    }
    return line.length <= FileRecord.MAX_BYTES;
  }

  private boolean fillBuffer() {
    if (position == end) {
      try {
        end = Math.max(0, stream.read(buffer));
        position = 0;
      } catch (IOException e) {
        throw TextFile.createReadError(file, lineNumber + 1, e);
      }
    }
    return position < end;
  }
}

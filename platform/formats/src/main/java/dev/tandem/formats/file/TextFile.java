package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Opens UTF-8 files, optionally gzipped, and translates I/O failures to errors for users. */
final class TextFile {
  static final int BUFFER_BYTES = 1 << 16;
  private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

  private TextFile() {}

  /**
   * Opens {@code file} and skips a byte-order mark. FastCSV's own handling of the mark hides
   * invalid UTF-8.
   */
  static InputStream openStream(Path file) {
    InputStream stream = InputStream.nullInputStream();
    try {
      stream = Files.newInputStream(file);
      if (FileFormat.getLowerCaseName(file).endsWith(".gz")) {
        stream = new GZIPInputStream(stream, BUFFER_BYTES);
      }
      stream = new BufferedInputStream(stream, BUFFER_BYTES);
      stream.mark(BYTE_ORDER_MARK.length);
      if (!Arrays.equals(stream.readNBytes(BYTE_ORDER_MARK.length), BYTE_ORDER_MARK)) {
        stream.reset();
      }
      return stream;
    } catch (IOException e) {
      close(file, stream);
      throw createReadError(file, 0, e);
    }
  }

  static Reader openReader(Path file) {
    return new InputStreamReader(openStream(file), UTF_8.newDecoder());
  }

  static void close(Path file, Closeable resource) {
    try {
      resource.close();
    } catch (IOException e) {
      throw createReadError(file, 0, e);
    }
  }

  /** Returns the {@code file:line: } prefix of a message. Line 0 is omitted. */
  static String formatLocation(Path file, long line) {
    return file + (line > 0 ? ":" + line : "") + ": ";
  }

  static TandemException createReadError(Path file, long line, IOException cause) {
    String location = formatLocation(file, line);
    return switch (cause) {
      case CharacterCodingException _ -> createEncodingError(file, findFirstUndecodableLine(file));
      case NoSuchFileException _ -> new UsageException(location + "no such file. Check the name.");
      case AccessDeniedException _ ->
          new TandemException(
              ErrorCode.IO_FAILURE,
              location + "no permission to read " + cause.getMessage(),
              cause);
      case ZipException _, EOFException _ ->
          new TandemException(
              ErrorCode.IO_FAILURE,
              location
                  + "the gzip data is damaged or cut short. Copy the file again or, if it is not"
                  + " compressed, drop .gz from its name.",
              cause);
      default ->
          new TandemException(ErrorCode.IO_FAILURE, location + "cannot be read: " + cause, cause);
    };
  }

  static UsageException createEncodingError(Path file, long line) {
    return new UsageException(
        formatLocation(file, line)
            + "the text is not UTF-8. Save the file as UTF-8 (in Excel, 'CSV UTF-8') or convert it"
            + " with iconv; a gzipped file needs .gz in its name.");
  }

  /**
   * Rereads the file to find invalid UTF-8. The charset decoder reads ahead, so the parser's line
   * number is too low.
   */
  private static long findFirstUndecodableLine(Path file) {
    try (ByteLineReader lines = new ByteLineReader(file)) {
      for (byte[] line = lines.next(); line != null; line = lines.next()) {
        try {
          if (line.length <= FileRecord.MAX_BYTES) {
            UTF_8.newDecoder().decode(ByteBuffer.wrap(line));
          }
        } catch (CharacterCodingException _) {
          return lines.getLineNumber();
        }
      }
      return 0;
    }
  }
}

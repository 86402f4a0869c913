package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a JSON file that is not JSON Lines: an array, or objects that span several lines. */
final class JsonDocumentReader implements RecordReader {
  private static final int MAX_DEPTH = 200;
  static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
          .build();
  private static final Pattern OPEN_ARRAY = Pattern.compile("(?s)\\[\\s*(\\{.*)?");
  private static final Pattern COMPLETE_ARRAY = Pattern.compile("(?s)\\[\\s*[{\\]].*");

  private final Path file;
  private final JsonKeyNormalizer keyNormalizer;
  private final JsonParser parser;

  JsonDocumentReader(Path file, JsonKeyNormalizer keyNormalizer) {
    this.file = file;
    this.keyNormalizer = keyNormalizer;
    try {
      this.parser = JSON.createParser(TextFile.openReader(file));
    } catch (IOException e) {
      throw TextFile.createReadError(file, 0, e);
    }
  }

  /**
   * Returns whether {@code file} needs this reader. A malformed first line of JSON Lines, such as
   * [1, 2], does not count as an array.
   */
  static boolean isDocument(Path file) {
    try (ByteLineReader lines = new ByteLineReader(file)) {
      byte[] firstBytes = lines.nextNonBlank();
      if (firstBytes == null) {
        return false;
      }
      String first = new String(firstBytes, ISO_8859_1);
      // JSON Lines is read as bytes, so UTF-16 would otherwise appear as malformed lines.
      if (first.indexOf(0, 0, Math.min(first.length(), 4)) >= 0) {
        throw TextFile.createEncodingError(file, lines.getLineNumber());
      }
      first = first.strip();
      byte[] second = lines.nextNonBlank();
      if (second == null) {
        return COMPLETE_ARRAY.matcher(first).matches()
            || (first.startsWith("[")
                && FileFormat.getLowerCaseName(file).matches(".*\\.json(\\.gz)?"));
      }
      return first.equals("{")
          ? new String(second, ISO_8859_1).strip().startsWith("\"")
          : OPEN_ARRAY.matcher(first).matches() && !first.endsWith("]");
    }
  }

  @Override
  public @Nullable FileRecord next() {
    try {
      JsonToken token = parser.nextToken();
      while (token == JsonToken.END_ARRAY
          || (token == JsonToken.START_ARRAY && parser.getParsingContext().getParent().inRoot())) {
        token = parser.nextToken();
      }
      if (token == null) {
        return null;
      }
      long line = parser.currentTokenLocation().getLineNr();
      return keyNormalizer.normalize(new FileRecord(line, copyValue()).rejectIfTooLarge());
    } catch (StreamConstraintsException e) {
      throw new TandemException(
          ErrorCode.INVALID_DATA,
          TextFile.formatLocation(file, getLineNumber())
              + "a value is far over the limit of 1 MiB, or nested more than "
              + MAX_DEPTH
              + " deep. Remove it from the file.",
          e);
    } catch (JsonProcessingException e) {
      throw new TandemException(
          ErrorCode.INVALID_DATA,
          TextFile.formatLocation(file, getLineNumber())
              + "the JSON is broken ("
              + e.getOriginalMessage().replaceFirst("(?s)\\s*\\([^(]*\\[Source.*", "")
              + "). Fix it, or save one record per line, so that only a malformed record is"
              + " quarantined.",
          e);
    } catch (IOException e) {
      throw TextFile.createReadError(file, getLineNumber(), e);
    }
  }

  @Override
  public void close() {
    TextFile.close(file, parser);
  }

  private long getLineNumber() {
    return parser.currentLocation().getLineNr();
  }

  /**
   * Returns the parser's current value as compact JSON, truncated once it exceeds the record size
   * limit.
   */
  private byte[] copyValue() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    try (JsonGenerator generator = JSON.createGenerator(bytes)) {
      int depth = 0;
      do {
        JsonToken token = parser.currentToken();
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (bytes.size() > FileRecord.MAX_BYTES) {
          continue;
        }
        if (token.isNumeric()) {
          generator.writeNumber(parser.getText());
        } else {
          generator.copyCurrentEvent(parser);
        }
      } while (depth > 0 && parser.nextToken() != null);
    }
    return bytes.toByteArray();
  }
}

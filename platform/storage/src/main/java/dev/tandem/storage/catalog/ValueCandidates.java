package dev.tandem.storage.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lists the values that may be encoded in bytes for which there is no usable schema. */
public final class ValueCandidates {
  private static final List<Pattern> SEPARATORS =
      Stream.of("\"", "[\",;|\\t{}\\[\\]\\\\]", "[\",;|:=\\s{}\\[\\]\\\\]")
          .map(Pattern::compile)
          .toList();

  /** A schema registry's prefix: a zero byte and a four-byte schema id. */
  private static final int PREFIX_BYTES = 5;

  private static final int MAX_STRING_BYTES = 256;
  private static final int MAX_VARINT_BYTES = 10;

  /** Shorter encodings occur by chance in most binary records, which would erase other entities. */
  private static final int MIN_UNAMBIGUOUS_BYTES = 3;

  private ValueCandidates() {}

  /**
   * Returns the words of text, or the strings and integers of a binary Kafka key or value.
   *
   * @param bytes a record's value or key, or a header's value
   */
  public static Stream<String> extract(byte[] bytes) {
    boolean prefixed = bytes.length > PREFIX_BYTES && bytes[0] == 0;
    Stream<String> variableWidth =
        prefixed
            ? IntStream.range(PREFIX_BYTES, bytes.length)
                .boxed()
                .mapMulti((position, out) -> extractAt(bytes, position, out))
            : Stream.empty();
    Stream<String> words =
        !prefixed || bytes[PREFIX_BYTES] == '{' ? splitWords(bytes) : Stream.empty();
    return Stream.concat(Stream.concat(variableWidth, words), extractFixedWidth(bytes));
  }

  private static Stream<String> splitWords(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return SEPARATORS.stream()
        .flatMap(separator -> separator.splitAsStream(text))
        .map(String::strip);
  }

  /** Reads the output of Kafka's LongSerializer and IntegerSerializer. */
  private static Stream<String> extractFixedWidth(byte[] bytes) {
    return switch (bytes.length) {
      case Long.BYTES -> Stream.of(Long.toString(ByteBuffer.wrap(bytes).getLong()));
      case Integer.BYTES -> Stream.of(Integer.toString(ByteBuffer.wrap(bytes).getInt()));
      default -> Stream.empty();
    };
  }

  /** Reads the varint at {@code position} as an integer and as the length of a string. */
  private static void extractAt(byte[] bytes, int position, Consumer<String> out) {
    long unsigned = 0;
    int end = position;
    do {
      if (end == bytes.length || end - position == MAX_VARINT_BYTES) {
        return;
      }
      unsigned |= (bytes[end] & 0x7FL) << (7 * (end - position));
    } while (bytes[end++] < 0);
    // Avro encodes integers and lengths as zigzag varints, and Protobuf lengths as plain ones.
    long zigzag = (unsigned >>> 1) ^ -(unsigned & 1);
    if (end - position >= MIN_UNAMBIGUOUS_BYTES) {
      out.accept(Long.toString(zigzag));
    }
    extractString(bytes, end, zigzag, out);
    if (unsigned >= MIN_UNAMBIGUOUS_BYTES) {
      extractString(bytes, end, unsigned, out);
    }
  }

  private static void extractString(byte[] bytes, int start, long length, Consumer<String> out) {
    if (length > 0 && length <= Math.min(MAX_STRING_BYTES, bytes.length - start)) {
      out.accept(new String(bytes, start, (int) length, UTF_8));
    }
  }
}

package dev.tandem.storage.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/**
 * Stores {@link StoredDocument} records as JSON, with the format version beside their fields. A
 * field that an earlier version lacks is read as null, zero or false.
 */
public final class JsonDocuments {
  private static final ObjectMapper MAPPER =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.GETTER, Visibility.NONE)
          .setVisibility(PropertyAccessor.IS_GETTER, Visibility.NONE);
  private static final String FORMAT_FIELD = "format";

  /** A file or record can be read, but does not contain a valid document. */
  public static final class DamagedException extends TandemException {
    private final String description;

    private DamagedException(String description, String advice, Throwable cause) {
      super(
          ErrorCode.DATA_CORRUPTED,
          description + " Restore it from a backup" + advice + ".",
          cause);
      this.description = description;
    }

    /** Returns this error with {@code alternative}, an imperative clause, as a second fix. */
    public DamagedException withAlternative(String alternative) {
      return new DamagedException(description, ", or " + alternative, this);
    }
  }

  private JsonDocuments() {}

  /**
   * Replaces {@code file}. A file that the lake needs is committed with {@link #create} instead.
   */
  public static void write(Location file, Record document) {
    file.replace(out -> out.write(formatFile(document)));
  }

  /**
   * Commits {@code document} as a new file.
   *
   * @throws TandemException if {@code file} exists, or this process has lost the lake's lock
   */
  public static void create(Location file, Record document) {
    if (!file.createIfAbsent(formatFile(document))) {
      throw new TandemException(
          ErrorCode.CONFLICT,
          file + " already exists, because another run committed first. Run the command again.");
    }
  }

  private static byte[] formatFile(Record document) {
    return (toTree(document).toPrettyString() + "\n").getBytes(UTF_8);
  }

  /** Returns {@code document} as compact JSON, for a Kafka record. */
  public static byte[] toBytes(Record document) {
    return toTree(document).toString().getBytes(UTF_8);
  }

  private static ObjectNode toTree(Record document) {
    return MAPPER
        .createObjectNode()
        .put(FORMAT_FIELD, getFormat(document.getClass()).getVersion())
        .setAll(MAPPER.<ObjectNode>valueToTree(document));
  }

  private static StoredFormat getFormat(Class<?> type) {
    return Objects.requireNonNull(
            type.getAnnotation(StoredDocument.class), () -> type + " lacks @StoredDocument")
        .value();
  }

  /**
   * Reads the document in {@code file}.
   *
   * @throws TandemException if it is missing or unreadable, or as {@link #parse} does
   */
  public static <T extends Record> T read(Location file, Class<T> type) {
    try (InputStream in = file.openStream()) {
      return parse(in.readAllBytes(), type, file);
    } catch (IOException e) {
      throw new TandemException(
          ErrorCode.IO_FAILURE, "Cannot read " + file + ": " + e + ". Check its permissions.", e);
    }
  }

  /**
   * Parses a document.
   *
   * @param origin the file or topic that error messages name
   * @throws DamagedException if {@code bytes} is not a valid document of {@code type}
   * @throws TandemException if it has a later format version
   */
  public static <T extends Record> T parse(byte[] bytes, Class<T> type, Object origin) {
    try {
      if (!(MAPPER.readTree(bytes) instanceof ObjectNode tree)) {
        throw new IOException("it holds no JSON object");
      }
      int version = tree.path(FORMAT_FIELD).asInt();
      if (version < 1) {
        throw new IOException("it has no format version");
      }
      StoredFormat format = getFormat(type);
      format.checkVersion(version, origin);
      ObjectReader reader = MAPPER.readerFor(type);
      return (version == format.getVersion()
              ? reader.with(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
              : reader)
          .readValue(tree.<ObjectNode>without(FORMAT_FIELD));
    } catch (IOException e) {
      throw new DamagedException(
          origin
              + " is damaged ("
              + (e instanceof JacksonException json ? json.getOriginalMessage() : e.getMessage())
              + ").",
          "",
          e);
    }
  }

  /** As {@link #read}, but returns empty if {@code file} does not exist. */
  public static <T extends Record> Optional<T> find(Location file, Class<T> type) {
    try {
      return Optional.of(read(file, type));
    } catch (TandemException e) {
      if (e.getCause() instanceof NoSuchFileException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /**
   * Returns the file of the document with the sequence number {@code number} in {@code directory}.
   */
  public static Location getSequenceFile(Location directory, long number) {
    return directory.resolve(String.format(Locale.ROOT, "%010d.json", number));
  }

  /** Returns the sequence numbers of the documents in {@code directory}, in ascending order. */
  public static List<Long> listSequenceNumbers(Location directory) {
    return directory.list().stream()
        .map(Location::getName)
        .filter(name -> name.matches("\\d{10}\\.json"))
        .map(name -> Long.valueOf(name.substring(0, 10)))
        .toList();
  }
}

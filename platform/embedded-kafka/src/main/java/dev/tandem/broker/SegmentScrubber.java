package dev.tandem.broker;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Overwrites deleted records in the embedded broker's files. Deleting records only raises a
 * partition's start offset, and Kafka never removes the active segment, so on a topic with no
 * retention limit the bytes would stay on disk.
 *
 * <p>Each batch below the start offset becomes an empty batch of the same size, so Kafka's indexes
 * and producer state stay valid. The layout is the record batch format of Kafka's documentation. It
 * uses no Kafka class, but depends on the file names in a log directory; SegmentScrubberTest fails
 * if those change.
 */
public final class SegmentScrubber {
  private static final String REQUEST_SUFFIX = ".scrub";

  private static final int LENGTH_POSITION = 8;
  private static final int MAGIC_POSITION = 16;
  private static final int CRC_POSITION = 17;
  private static final int ATTRIBUTES_POSITION = 21;
  private static final int LAST_OFFSET_DELTA_POSITION = 23;
  private static final int RECORD_COUNT_POSITION = 57;
  private static final int HEADER_BYTES = 61;
  private static final byte MAGIC = 2;
  private static final int COMPRESSION_MASK = 0x07;
  private static final int CONTROL_FLAG = 0x20;

  private SegmentScrubber() {}

  /**
   * Requests that {@code topic} is scrubbed when the broker with the data {@code directory} next
   * stops.
   */
  public static void requestScrub(Path directory, String topic) {
    LocalFiles.replace(
        directory.resolve(topic + REQUEST_SUFFIX), file -> Files.writeString(file, ""));
  }

  /** Executes the requests in the {@code directory} of a broker that has stopped. */
  static void scrubRequestedTopics(Path directory) {
    for (Path request : LocalFiles.list(directory)) {
      String name = request.getFileName().toString();
      if (name.endsWith(REQUEST_SUFFIX) && Files.isRegularFile(request)) {
        try {
          scrubTopic(directory, name.substring(0, name.length() - REQUEST_SUFFIX.length()));
        } catch (IOException e) {
          throw new TandemException(
              ErrorCode.IO_FAILURE,
              "Cannot overwrite erased records in %s (%s). The broker tries again when it next stops."
                  .formatted(directory, e),
              e);
        }
        LocalFiles.delete(request);
      }
    }
  }

  private static void scrubTopic(Path directory, String topic) throws IOException {
    Path checkpoint = directory.resolve("log-start-offset-checkpoint");
    for (String line : Files.readAllLines(checkpoint)) {
      List<String> fields = List.of(line.split(" ", -1));
      if (fields.size() == 3 && fields.getFirst().equals(topic)) {
        scrubPartition(
            directory.resolve(topic + "-" + fields.get(1)), Long.parseLong(fields.get(2)));
      }
    }
    // The erasure deleted the speed layer's topics, whose files Kafka removes only after a delay.
    LocalFiles.list(directory).stream()
        .filter(path -> path.getFileName().toString().matches(".+-\\d+\\.\\p{XDigit}{32}-delete"))
        .forEach(LocalFiles::delete);
  }

  private static void scrubPartition(Path partition, long startOffset) throws IOException {
    for (Path file : LocalFiles.list(partition)) {
      String name = file.getFileName().toString();
      if (name.matches("\\d{20}\\.log\\.deleted")) {
        LocalFiles.delete(file);
      } else if (name.matches("\\d{20}\\.log")
          && Long.parseLong(name.substring(0, 20)) < startOffset) {
        // A partly overwritten batch would make Kafka truncate the log there, so work on a copy.
        // Kafka removes a file with this suffix when it starts.
        Path copy = partition.resolve(name + ".deleted");
        Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
        scrubSegment(copy, startOffset);
        Files.move(copy, file, StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  private static void scrubSegment(Path segment, long startOffset) throws IOException {
    try (FileChannel channel = FileChannel.open(segment, READ, WRITE)) {
      ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
      long position = 0;
      while (channel.read(header.clear(), position) == HEADER_BYTES
          && header.get(MAGIC_POSITION) == MAGIC
          && header.getLong(0) + header.getInt(LAST_OFFSET_DELTA_POSITION) < startOffset) {
        int size = LENGTH_POSITION + Integer.BYTES + header.getInt(LENGTH_POSITION);
        if ((header.getShort(ATTRIBUTES_POSITION) & CONTROL_FLAG) == 0) {
          ByteBuffer empty = createEmptyBatch(header, size);
          while (empty.hasRemaining()) {
            channel.write(empty, position + empty.position());
          }
        }
        position += size;
      }
      channel.force(true);
    }
  }

  private static ByteBuffer createEmptyBatch(ByteBuffer header, int size) {
    ByteBuffer batch = ByteBuffer.allocate(size).put(0, header, 0, HEADER_BYTES);
    batch.putShort(
        ATTRIBUTES_POSITION, (short) (header.getShort(ATTRIBUTES_POSITION) & ~COMPRESSION_MASK));
    batch.putInt(RECORD_COUNT_POSITION, 0);
    CRC32C checksum = new CRC32C();
    checksum.update(batch.array(), ATTRIBUTES_POSITION, size - ATTRIBUTES_POSITION);
    return batch.putInt(CRC_POSITION, (int) checksum.getValue());
  }
}

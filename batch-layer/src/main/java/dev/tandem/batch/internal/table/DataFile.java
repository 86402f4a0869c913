package dev.tandem.batch.internal.table;

import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Parquet file of a raw table or event table. Its name holds the last ingest batch that it may
 * contain.
 */
public record DataFile(Location path, long bytes) implements Serializable {
  private static final Pattern NAME = Pattern.compile("load-(\\d{1,18})-.*\\.parquet");
  private static final long BYTES_PER_TASK = 24 << 20;

  /** Returns a unique path for a new file of the ingest batch {@code ingestBatch}. */
  static Location allocatePath(Location directory, long ingestBatch) {
    return directory.resolve("load-" + ingestBatch + "-" + UUID.randomUUID() + ".parquet");
  }

  /**
   * Parses the ingest batch from a file name; empty for a file of another writer, such as OPTIMIZE.
   */
  public static OptionalLong parseIngestBatch(Location file) {
    Matcher name = NAME.matcher(file.getName());
    return name.matches() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
  }

  /**
   * Reads the files that may hold an ingest batch after {@code afterBatch}. Small files share a
   * task.
   */
  static <T> PartitionedInput<T> partitionFiles(
      List<DataFile> files, long afterBatch, Reader<T> reader) {
    List<List<DataFile>> groups = new ArrayList<>();
    long totalBytes = 0;
    long groupBytes = BYTES_PER_TASK;
    for (DataFile file :
        files.stream().sorted(Comparator.comparingLong(DataFile::bytes).reversed()).toList()) {
      if (parseIngestBatch(file.path).orElse(Long.MAX_VALUE) > afterBatch) {
        if (groupBytes + file.bytes > BYTES_PER_TASK) {
          groups.add(new ArrayList<>());
          groupBytes = 0;
        }
        groups.getLast().add(file);
        groupBytes += file.bytes;
        totalBytes += file.bytes;
      }
    }
    return PartitionedInput.of(groups, totalBytes, group -> () -> reader.open(group));
  }

  /** Opens one task's files. */
  interface Reader<T> extends Serializable {
    Iterator<T> open(List<DataFile> files);
  }
}

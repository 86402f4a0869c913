package dev.tandem.batch.internal.view;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A file that a task wrote for the aggregation or source with index {@code ordinal}. */
record TaskOutputFile(Kind kind, int ordinal, KeyValueFile file) implements Serializable {
  /**
   * The content of a file. The lowercase name is the prefix of the file name; {@code CARRY} holds
   * the checkpoint tiles, and {@code CAUSES} the correction reasons.
   */
  enum Kind {
    PAGES,
    CARRY,
    IDS,
    CAUSES,
    SAMPLE
  }

  /**
   * Writes entries to one file, and emits it at the end. It creates no file if there are no
   * entries.
   */
  static final class Writer implements PartitionOperator<byte[], TaskOutputFile> {
    private final Location directory;
    private final Kind kind;
    private final int ordinal;
    private KeyValueFile.@Nullable Writer file;

    Writer(Location directory, Kind kind, int ordinal) {
      this.directory = directory;
      this.kind = kind;
      this.ordinal = ordinal;
    }

    void put(byte[] key, byte[] value) {
      if (file == null) {
        file =
            PartitionedInput.closeOnTaskCompletion(
                new KeyValueFile.Writer(directory, kind.name().toLowerCase(Locale.ROOT)));
      }
      file.put(key, value);
    }

    @Override
    public void accept(byte[] key, Consumer<TaskOutputFile> out) {
      put(key, ShuffleRecord.EMPTY_BYTES);
    }

    @Override
    public void finish(Consumer<TaskOutputFile> out) {
      if (file != null) {
        KeyValueFile finished = file.finish();
        finished.verify(directory);
        out.accept(new TaskOutputFile(kind, ordinal, finished));
      }
    }
  }
}

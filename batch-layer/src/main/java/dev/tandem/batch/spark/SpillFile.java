package dev.tandem.batch.spark;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.tandem.features.annotation.Internal;
import dev.tandem.features.timeline.PageStore;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A page store in a temporary file, which the first {@link #writePage} creates. Not thread-safe.
 */
@Internal
public final class SpillFile implements PageStore {
  private record Extent(long offset, int length) {}

  /** Indexed by page number; null until the page is written. */
  private final List<@Nullable Extent> extents = new ArrayList<>();

  private @Nullable FileChannel file;

  @Override
  public long allocatePage() {
    extents.add(null);
    return extents.size() - 1L;
  }

  @Override
  public void writePage(long page, byte[] bytes) {
    try {
      if (file == null) {
        file =
            FileChannel.open(
                Files.createTempFile("tandem-", ".spill"), READ, WRITE, DELETE_ON_CLOSE);
      }
      Extent extent = new Extent(file.size(), bytes.length);
      Channels.newOutputStream(file.position(extent.offset())).write(bytes);
      extents.set((int) page, extent);
    } catch (IOException e) {
      throw createFailure(e);
    }
  }

  @Override
  public byte[] readPage(long page) {
    Extent extent = requireNonNull(extents.get((int) page));
    byte[] bytes = new byte[extent.length()];
    try {
      new DataInputStream(Channels.newInputStream(requireNonNull(file).position(extent.offset())))
          .readFully(bytes);
    } catch (IOException e) {
      throw createFailure(e);
    }
    return bytes;
  }

  /** Deletes the file. */
  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw createFailure(e);
    }
  }

  private static UncheckedIOException createFailure(IOException cause) {
    return new UncheckedIOException(
        "Cannot use a temporary file for large values in java.io.tmpdir ("
            + System.getProperty("java.io.tmpdir")
            + ")",
        cause);
  }
}

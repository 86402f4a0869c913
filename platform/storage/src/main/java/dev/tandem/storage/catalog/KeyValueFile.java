package dev.tandem.storage.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.Location;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * The manifest entry of one file of key-value pairs. The file holds a format version byte and then,
 * for each pair, both lengths in one long, the key and the value. I/O failures are thrown as {@link
 * UncheckedIOException}.
 *
 * @param name the file name within its directory
 * @param checksum the CRC32C of the whole file
 */
public record KeyValueFile(
    @JsonProperty("name") String name,
    @JsonProperty("entries") long entryCount,
    @JsonProperty("bytes") long byteSize,
    @JsonProperty("checksum") long checksum)
    implements Serializable {
  private static final int BUFFER_BYTES = 1 << 16;

  /**
   * Writes a new file under a random name, so that task attempts never collide. Not thread-safe.
   */
  public static final class Writer implements AutoCloseable {
    private final Location file;
    private final CRC32C checksum = new CRC32C();
    private final ByteWriter buffer =
        new ByteWriter().writeByte(StoredFormat.BATCH_VIEW_FILE.getVersion());
    private final OutputStream out;
    private long entryCount;

    /** Creates a file in {@code directory} with the extension {@code extension}. */
    public Writer(Location directory, String extension) {
      file = directory.resolve(UUID.randomUUID() + "." + extension);
      try {
        out = new CheckedOutputStream(file.create(), checksum);
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot write " + file, e);
      }
    }

    /** Appends a pair. Neither array is retained. */
    public void put(byte[] key, byte[] value) {
      try {
        buffer.writeFixedLong(((long) key.length << Integer.SIZE) | value.length).writeRaw(key);
        entryCount++;
        if (buffer.size() + value.length < BUFFER_BYTES) {
          buffer.writeRaw(value);
        } else {
          // The buffer never shrinks, so a large value bypasses it.
          out.write(buffer.takeBytes());
          out.write(value);
        }
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot write " + file, e);
      }
    }

    /** Closes the file, makes it durable and returns its manifest entry. */
    public KeyValueFile finish() {
      return finish(true);
    }

    /**
     * As {@link #finish()}, but skips the fsync unless {@code durable}, as for a temporary file.
     */
    public KeyValueFile finish(boolean durable) {
      try {
        out.write(buffer.takeBytes());
        out.close();
        if (durable) {
          file.sync();
        }
        return new KeyValueFile(file.getName(), entryCount, file.getSize(), checksum.getValue());
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot write " + file, e);
      }
    }

    @Override
    public void close() {
      KeyValueFile.close(out);
    }
  }

  /** A key and its value. */
  @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
  public record Entry(byte[] key, byte[] value) {
    public long getByteSize() {
      return (long) key.length + value.length;
    }
  }

  /**
   * Reads the file in {@code directory} and checks its size and checksum.
   *
   * @throws TandemException if it is missing or damaged
   */
  public void verify(Location directory) {
    Location file = directory.resolve(name);
    try (CheckedInputStream in = new CheckedInputStream(file.openStream(), new CRC32C())) {
      if (in.transferTo(OutputStream.nullOutputStream()) != byteSize
          || in.getChecksum().getValue() != checksum) {
        throw new IOException("its size or checksum differs from the manifest's");
      }
    } catch (IOException e) {
      throw new TandemException(
          ErrorCode.DATA_CORRUPTED,
          "The batch view's file "
              + file
              + " is damaged or missing ("
              + e
              + "). Run 'tandem batch --full'.",
          e);
    }
  }

  /**
   * Returns the entries of a file that has passed {@link #verify}. The caller closes the stream.
   */
  public Stream<Entry> read(Location directory) {
    Reader reader = open(directory);
    return LongStream.range(0, entryCount).mapToObj(_ -> reader.next()).onClose(reader::close);
  }

  /** As {@link #read}, but returns an iterator, which the caller closes. */
  public Reader open(Location directory) {
    try {
      DataInputStream in =
          new DataInputStream(
              new BufferedInputStream(directory.resolve(name).openStream(), BUFFER_BYTES));
      StoredFormat.BATCH_VIEW_FILE.checkVersion(in.readByte(), directory.resolve(name));
      return new Reader(in, entryCount);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Iterates over the entries of an open file. Not thread-safe. */
  public static final class Reader implements Iterator<Entry>, AutoCloseable {
    private final DataInputStream in;
    private long remainingCount;

    private Reader(DataInputStream in, long entryCount) {
      this.in = in;
      this.remainingCount = entryCount;
    }

    @Override
    public boolean hasNext() {
      return remainingCount > 0;
    }

    @Override
    public Entry next() {
      try {
        long lengths = in.readLong();
        Entry entry =
            new Entry(new byte[(int) (lengths >>> Integer.SIZE)], new byte[(int) lengths]);
        in.readFully(entry.key());
        in.readFully(entry.value());
        remainingCount--;
        return entry;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void close() {
      KeyValueFile.close(in);
    }
  }

  private static void close(Closeable stream) {
    try {
      stream.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.tandem.storage.io;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;

/**
 * Reads and writes the files of one kind of storage. Most code calls it through a {@link Location}.
 * Locking is the job of a {@link LockProvider}.
 *
 * <p>Each {@code path} is the absolute path or qualified URI of a {@link Location}. Implementations
 * are immutable, thread-safe and equal by value, and are serialized into Spark tasks. A method that
 * declares no {@link IOException} throws an unchecked exception when the storage fails.
 */
public interface FileIO extends Serializable {
  /** Writes the content of a file. */
  @FunctionalInterface
  interface ContentWriter {
    /** Writes the content to {@code out}, which it may close. */
    void writeTo(OutputStream out) throws IOException;
  }

  /** Returns whether a file or directory exists at {@code path}. */
  boolean exists(String path);

  /** Returns whether {@code path} exists and is a directory. */
  boolean isDirectory(String path);

  /** Returns the sorted entry names of the directory {@code path}; none if it does not exist. */
  List<String> listNames(String path);

  /**
   * Returns the size of the file at {@code path} in bytes.
   *
   * @throws NoSuchFileException if it does not exist
   */
  long getSize(String path) throws IOException;

  /**
   * Opens the file at {@code path} for random reads into heap buffers. The caller closes it.
   *
   * @throws NoSuchFileException if it does not exist
   */
  SeekableByteChannel openChannel(String path) throws IOException;

  /** As {@link #openChannel}, for a sequential read. */
  default InputStream openStream(String path) throws IOException {
    return Channels.newInputStream(openChannel(path));
  }

  /**
   * Creates or truncates the file at {@code path}, and creates its parent directories. The write is
   * not atomic, so it is for a file that no reader knows of until a later commit lists it.
   */
  OutputStream create(String path) throws IOException;

  /** Makes the closed file or the directory entries at {@code path} durable, as fsync does. */
  void sync(String path) throws IOException;

  /**
   * Atomically creates a durable file with {@code content}, and its parent directories. This is the
   * commit operation of the lake. It throws if this process has lost the lake's lease.
   *
   * @return false, with nothing changed, if {@code path} exists
   */
  boolean createIfAbsent(String path, byte[] content);

  /**
   * Writes the file at {@code path} so that no reader sees it incomplete. On some file systems a
   * failure deletes the previous file, so it is not for files that the lake needs.
   */
  void replace(String path, ContentWriter content);

  /** Deletes {@code path} recursively, if it exists. */
  void delete(String path);

  /** Returns the settings that Spark and Delta need to reach the files. They can hold secrets. */
  Map<String, String> getHadoopSettings();
}

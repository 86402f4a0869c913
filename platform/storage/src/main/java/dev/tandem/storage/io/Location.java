package dev.tandem.storage.io;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The path of a file or directory, paired with the {@link FileIO} that reaches it. It is an
 * immutable value that Spark tasks can serialize. The I/O methods delegate to {@code io}, which
 * documents their exceptions.
 *
 * @param path an absolute local path, or a qualified URI such as {@code hdfs://host/lake}
 */
public record Location(String path, FileIO io) implements Serializable {
  /** Returns the location of {@code path} on this machine, made absolute and normalized. */
  public static Location of(Path path) {
    return new Location(path.toAbsolutePath().normalize().toString(), LocalFileIO.INSTANCE);
  }

  /** Returns the location of the relative path {@code name} in this directory. */
  public Location resolve(String name) {
    return new Location(
        isLocal()
            ? Path.of(path).resolve(name).toString()
            : path + (path.endsWith("/") ? "" : "/") + name,
        io);
  }

  /** Returns the last segment of the path. */
  public String getName() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Returns the path with its scheme, as Hadoop, Spark and Delta accept it. */
  public String toHadoopPath() {
    return isLocal() ? "file:" + path : path;
  }

  /** See {@link FileIO#getHadoopSettings}. */
  public Map<String, String> getHadoopSettings() {
    return io.getHadoopSettings();
  }

  /** Returns the {@code java.nio} path, or empty if a remote file system client reaches it. */
  public Optional<Path> findLocalPath() {
    return isLocal() ? Optional.of(Path.of(path)) : Optional.empty();
  }

  /** See {@link FileIO#exists}. */
  public boolean exists() {
    return io.exists(path);
  }

  /** See {@link FileIO#isDirectory}. */
  public boolean isDirectory() {
    return io.isDirectory(path);
  }

  /** Returns this directory's entries, sorted by name; none if it does not exist. */
  public List<Location> list() {
    return io.listNames(path).stream().map(this::resolve).toList();
  }

  /** See {@link FileIO#getSize}. */
  public long getSize() throws IOException {
    return io.getSize(path);
  }

  /** See {@link FileIO#openChannel}. */
  public SeekableByteChannel openChannel() throws IOException {
    return io.openChannel(path);
  }

  /** See {@link FileIO#openStream}. */
  public InputStream openStream() throws IOException {
    return io.openStream(path);
  }

  /** See {@link FileIO#create}. */
  public OutputStream create() throws IOException {
    return io.create(path);
  }

  /** See {@link FileIO#sync}. */
  public void sync() throws IOException {
    io.sync(path);
  }

  /** See {@link FileIO#createIfAbsent}. */
  public boolean createIfAbsent(byte[] content) {
    return io.createIfAbsent(path, content);
  }

  /** See {@link FileIO#replace}. */
  public void replace(FileIO.ContentWriter content) {
    io.replace(path, content);
  }

  /** See {@link FileIO#delete}. */
  public void delete() {
    io.delete(path);
  }

  /** Returns only the path, because the settings of {@code io} can hold secrets. */
  @Override
  public String toString() {
    return path;
  }

  private boolean isLocal() {
    return io == LocalFileIO.INSTANCE;
  }
}

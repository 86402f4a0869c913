package dev.tandem.storage.hadoop;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.io.FileIO;
import dev.tandem.storage.io.Location;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;

/**
 * File I/O through a Hadoop client. Writes and deletes are fenced by the {@link Lease} that this
 * process holds on the enclosing lake, if any.
 *
 * @param settings Hadoop configuration properties, which can hold secrets
 */
record HadoopFileIO(Map<String, String> settings) implements FileIO {
  private static final Map<Map<String, String>, Configuration> CONFIGURATIONS =
      new ConcurrentHashMap<>();

  private interface Operation<T> {
    T apply(FileSystem fileSystem, Path file) throws IOException;
  }

  @Override
  public boolean exists(String path) {
    return callUnchecked(path, FileSystem::exists);
  }

  @Override
  public boolean isDirectory(String path) {
    return exists(path) && callUnchecked(path, FileSystem::getFileStatus).isDirectory();
  }

  @Override
  public List<String> listNames(String path) {
    return callUnchecked(
        path,
        (fileSystem, directory) -> {
          try {
            return Arrays.stream(fileSystem.listStatus(directory))
                .map(entry -> entry.getPath().getName())
                .sorted()
                .toList();
          } catch (FileNotFoundException _) {
            return List.of();
          }
        });
  }

  @Override
  public long getSize(String path) throws IOException {
    return call(path, FileSystem::getFileStatus).getLen();
  }

  @Override
  public SeekableByteChannel openChannel(String path) throws IOException {
    return new HadoopReadChannel(call(path, FileSystem::open), new Location(path, this));
  }

  @Override
  public InputStream openStream(String path) throws IOException {
    return call(path, FileSystem::open);
  }

  @Override
  public OutputStream create(String path) throws IOException {
    // A data file has a unique name and no reader until a commit lists it, so it needs no fence.
    Lease.findCovering(path).ifPresent(Lease::requireRenewed);
    return call(path, FileSystem::create);
  }

  @Override
  public void sync(String path) {
    // A closed file is already durable: it has all its replicas, or is a complete object.
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) {
    return callUnchecked(
        path, (fileSystem, file) -> createWriter(fileSystem, path).createIfAbsent(file, content));
  }

  @Override
  public void replace(String path, ContentWriter content) {
    Lease.findCovering(path).ifPresent(Lease::verify);
    callUnchecked(
        path,
        (fileSystem, file) -> {
          if (FencedWriter.uploadsAtomically(fileSystem, file)) {
            uploadObject(fileSystem.create(file), content);
          } else {
            writeAndRename(fileSystem, file, content);
          }
          return true;
        });
  }

  @Override
  public void delete(String path) {
    callUnchecked(
        path,
        (fileSystem, file) -> {
          createWriter(fileSystem, path).delete(file);
          return true;
        });
  }

  @Override
  public Map<String, String> getHadoopSettings() {
    return settings;
  }

  /** Omits {@code settings}, which can hold secrets. */
  @Override
  public String toString() {
    return "HadoopFileIO";
  }

  /** Deletes {@code path} without a fence. It is for entries of the lock directory. */
  void deleteUnfenced(String path) {
    callUnchecked(path, (fileSystem, file) -> fileSystem.delete(file, true));
  }

  /** Creates an empty file without a fence; returns false if {@code path} exists. */
  boolean createMarker(String path) {
    return callUnchecked(
        path,
        (fileSystem, file) -> {
          try {
            FencedWriter.createExclusively(fileSystem, file).close();
            return true;
          } catch (IOException e) {
            if (fileSystem.exists(file)) {
              return false;
            }
            throw e;
          }
        });
  }

  FileSystem getFileSystem(Path path) throws IOException {
    return path.getFileSystem(
        CONFIGURATIONS.computeIfAbsent(settings, HadoopFileIO::createConfiguration));
  }

  private static FencedWriter createWriter(FileSystem fileSystem, String path) {
    return new FencedWriter(fileSystem, Lease.findCovering(path).orElse(null));
  }

  /** Closing {@code object} publishes it, so it is closed only if {@code content} succeeds. */
  private static void uploadObject(FSDataOutputStream object, ContentWriter content)
      throws IOException {
    try {
      content.writeTo(
          new FSDataOutputStream(object, null) {
            @Override
            public void close() {}
          });
    } catch (IOException | RuntimeException e) {
      object.abort();
      throw e;
    }
    object.close();
  }

  private static void writeAndRename(FileSystem fileSystem, Path file, ContentWriter content)
      throws IOException {
    Path temporaryFile = new Path(file.getParent(), "." + UUID.randomUUID() + ".draft");
    try {
      try (OutputStream out = fileSystem.create(temporaryFile)) {
        content.writeTo(out);
      }
      FileContext.getFileContext(file.toUri(), fileSystem.getConf())
          .rename(temporaryFile, file, Options.Rename.OVERWRITE);
    } finally {
      fileSystem.delete(temporaryFile, false);
    }
  }

  private <T> T call(String path, Operation<T> operation) throws IOException {
    Path file = new Path(path);
    try {
      return operation.apply(getFileSystem(file), file);
    } catch (FileNotFoundException _) {
      throw new NoSuchFileException(path);
    }
  }

  private <T> T callUnchecked(String path, Operation<T> operation) {
    try {
      return call(path, operation);
    } catch (IOException e) {
      throw new TandemException(
          ErrorCode.IO_FAILURE,
          "Cannot use "
              + path
              + ": "
              + e.toString().lines().findFirst().orElse("")
              + ". Check that the file system is running and permits the operation.",
          e);
    }
  }

  private static Configuration createConfiguration(Map<String, String> settings) {
    Configuration configuration = new Configuration();
    // Hadoop's shutdown hook would close the file system while a run is releasing its lease.
    configuration.setBoolean("fs.automatic.close", false);
    settings.forEach(configuration::set);
    return configuration;
  }
}

package dev.tandem.storage.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** File I/O on this machine, through {@code java.nio}. It loads no Hadoop class. */
enum LocalFileIO implements FileIO {
  INSTANCE;

  @Override
  public boolean exists(String path) {
    return Files.exists(Path.of(path));
  }

  @Override
  public boolean isDirectory(String path) {
    return Files.isDirectory(Path.of(path));
  }

  @Override
  public List<String> listNames(String path) {
    return LocalFiles.list(Path.of(path)).stream()
        .map(entry -> String.valueOf(entry.getFileName()))
        .toList();
  }

  @Override
  public long getSize(String path) throws IOException {
    return Files.size(Path.of(path));
  }

  @Override
  public SeekableByteChannel openChannel(String path) throws IOException {
    return Files.newByteChannel(Path.of(path));
  }

  @Override
  public OutputStream create(String path) throws IOException {
    Path file = Path.of(path);
    LocalFiles.createDirectories(requireNonNull(file.getParent()));
    return Files.newOutputStream(file);
  }

  @Override
  public void sync(String path) throws IOException {
    LocalFiles.sync(Path.of(path));
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) {
    return LocalFiles.createIfAbsent(
        Path.of(path), temporaryFile -> Files.write(temporaryFile, content));
  }

  @Override
  public void replace(String path, ContentWriter content) {
    LocalFiles.replace(
        Path.of(path),
        temporaryFile -> {
          try (OutputStream out = Files.newOutputStream(temporaryFile)) {
            content.writeTo(out);
          }
        });
  }

  @Override
  public void delete(String path) {
    LocalFiles.delete(Path.of(path));
  }

  @Override
  public Map<String, String> getHadoopSettings() {
    return Map.of();
  }
}

package dev.tandem.storage.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Operations on local files. Failures are thrown as {@link UncheckedIOException}. Thread-safe. */
public final class LocalFiles {
  private LocalFiles() {}

  /** Writes the content of a file to a temporary path, which is renamed afterwards. */
  public interface ContentWriter {
    void writeTo(Path temporaryFile) throws IOException;
  }

  /** Atomically and durably writes {@code file}, and creates its parent directories. */
  public static void replace(Path file, ContentWriter content) {
    writeAtomically(file, content, true);
  }

  /** As {@link #replace}, but returns false and changes nothing if {@code file} exists. */
  public static boolean createIfAbsent(Path file, ContentWriter content) {
    return writeAtomically(file, content, false);
  }

  private static boolean writeAtomically(Path file, ContentWriter content, boolean overwrite) {
    Path directory = createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
    Path temporaryFile = directory.resolve("." + UUID.randomUUID() + ".draft");
    try {
      content.writeTo(temporaryFile);
      sync(temporaryFile);
      if (overwrite) {
        Files.move(temporaryFile, file, StandardCopyOption.ATOMIC_MOVE);
      } else if (!linkIfAbsent(temporaryFile, file)) {
        return false;
      }
      sync(directory);
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + file, e);
    } finally {
      delete(temporaryFile);
    }
  }

  /** Unlike a rename, creating a hard link fails atomically if {@code file} exists. */
  private static boolean linkIfAbsent(Path temporaryFile, Path file) throws IOException {
    try {
      Files.createLink(file, temporaryFile);
    } catch (FileAlreadyExistsException _) {
      return false;
    } catch (FileSystemException | UnsupportedOperationException _) {
      // The file system has no hard links. This move checks first that file is absent.
      Files.move(temporaryFile, file);
    }
    return true;
  }

  /** Flushes the file or directory {@code path} to the storage device, as fsync does. */
  public static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  /** Creates {@code directory} and its parents if they are missing, and returns it. */
  public static Path createDirectories(Path directory) {
    try {
      return Files.createDirectories(directory);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot create " + directory, e);
    }
  }

  /**
   * Sets the mode of {@code directory} to 0700.
   *
   * @return false if it is missing, belongs to another user, or is on a file system with no modes
   */
  public static boolean restrictToOwner(Path directory) {
    Set<PosixFilePermission> ownerOnly = PosixFilePermissions.fromString("rwx------");
    try {
      if (!Files.getPosixFilePermissions(directory).equals(ownerOnly)) {
        Files.setPosixFilePermissions(directory, ownerOnly);
      }
      return true;
    } catch (IOException | UnsupportedOperationException _) {
      return false;
    }
  }

  /** Returns {@code path} with symbolic links resolved; only made absolute if it does not exist. */
  public static Path getRealPath(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException _) {
      return path.toAbsolutePath().normalize();
    }
  }

  /** Returns the entries of {@code directory}, sorted by name; none if it does not exist. */
  public static List<Path> list(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    } catch (NoSuchFileException _) {
      return List.of();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list " + directory, e);
    }
  }

  /** Deletes {@code path} recursively, if it exists. Symbolic links are not followed. */
  public static void delete(Path path) {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      list(path).forEach(LocalFiles::delete);
    }
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot delete " + path, e);
    }
  }
}

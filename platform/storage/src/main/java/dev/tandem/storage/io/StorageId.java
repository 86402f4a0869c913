package dev.tandem.storage.io;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Distinguishes a directory from a copy of it.
 *
 * @param location its real path or URI
 * @param inode its inode number; null if the file system has no persistent ones
 */
public record StorageId(
    @JsonProperty("location") String location, @JsonProperty("inode") @Nullable Long inode) {
  private static final Set<String> PERSISTENT_INODE_FILE_SYSTEMS =
      Set.of("apfs", "btrfs", "ext3", "ext4", "nfs", "nfs4", "tmpfs", "xfs", "zfs");

  /** Returns the current id of {@code directory}, which need not exist. */
  public static StorageId of(Location directory) {
    Optional<Path> path = directory.findLocalPath().map(LocalFiles::getRealPath);
    return new StorageId(
        path.map(Path::toString).orElseGet(directory::toHadoopPath),
        path.map(StorageId::readInode).orElse(null));
  }

  /**
   * Whether this is the directory that had the id {@code recorded}. Inode numbers recognize one
   * directory under two mount points, and two directories at one path on two machines.
   */
  public boolean matches(StorageId recorded) {
    boolean sameLocation = location.equals(recorded.location);
    if (inode == null || recorded.inode == null) {
      return sameLocation;
    }
    return inode.equals(recorded.inode) && (sameLocation || !isSnapshotOf(recorded));
  }

  /** A file system snapshot keeps inode numbers, on another device. */
  private boolean isSnapshotOf(StorageId recorded) {
    Path original = Path.of(recorded.location);
    try {
      return inode != null
          && inode.equals(readInode(original))
          && !Files.isSameFile(original, Path.of(location));
    } catch (IOException _) {
      return false;
    }
  }

  private static @Nullable Long readInode(Path path) {
    try {
      return PERSISTENT_INODE_FILE_SYSTEMS.contains(Files.getFileStore(path).type())
          ? (Long) Files.getAttribute(path, "unix:ino")
          : null;
    } catch (IOException | UnsupportedOperationException _) {
      return null;
    }
  }
}

package dev.tandem.storage.hadoop;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.UUID;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Creates and deletes files so that a former lease holder cannot, wherever it was paused.
 *
 * <p>Each change creates a staging directory in the lock directory, verifies the lease, and then
 * renames a file out of that directory (a create) or into it (a delete). A new holder deletes all
 * earlier staging directories before it reads the lake. So a change either completes before that,
 * fails the verification, or fails in the rename.
 *
 * <p>S3 has no rename. There the lease is verified just before a conditional upload or a delete.
 *
 * @param lease the lease that covers the paths; null if this process holds none
 */
record FencedWriter(FileSystem fileSystem, @Nullable Lease lease) {
  /** Creates {@code path}, and fails if it exists. On S3 it fails when the stream is closed. */
  static FSDataOutputStream createExclusively(FileSystem fileSystem, Path path) throws IOException {
    FSDataOutputStreamBuilder<?, ?> builder = fileSystem.createFile(path);
    return builder
        .recursive()
        .overwrite(false)
        .opt("fs.option.create.conditional.overwrite", true)
        .build();
  }

  /** Returns whether a file at {@code path} appears atomically when its stream is closed. */
  static boolean uploadsAtomically(FileSystem fileSystem, Path path) throws IOException {
    return fileSystem.hasPathCapability(path, CommonPathCapabilities.ABORTABLE_STREAM);
  }

  /** Creates {@code path} atomically; returns false if another writer has created it. */
  boolean createIfAbsent(Path path, byte[] content) throws IOException {
    try {
      return uploadsAtomically(fileSystem, path)
          ? upload(path, content)
          : writeAndRename(path, content);
    } catch (IOException e) {
      verifyLease();
      if (!fileSystem.exists(path)) {
        throw e;
      }
      // The request may have succeeded, with only its reply lost.
      try (InputStream in = fileSystem.open(path)) {
        return Arrays.equals(in.readAllBytes(), content);
      }
    }
  }

  /** Deletes {@code path} recursively, if it exists. */
  void delete(Path path) throws IOException {
    if (lease == null || uploadsAtomically(fileSystem, path)) {
      verifyLease();
      fileSystem.delete(path, true);
    } else if (fileSystem.exists(path)) {
      Path staging = lease.allocateStagingPath();
      try {
        fileSystem.mkdirs(staging);
        verifyLease();
        rename(path, new Path(staging, "deleted"));
      } catch (IOException e) {
        verifyLease();
        if (fileSystem.exists(path)) {
          throw e;
        }
      } finally {
        fileSystem.delete(staging, true);
      }
    }
  }

  private boolean upload(Path path, byte[] content) throws IOException {
    FSDataOutputStream out = createExclusively(fileSystem, path);
    try {
      out.write(content);
      verifyLease();
    } catch (IOException | RuntimeException e) {
      out.abort();
      throw e;
    }
    out.close();
    return true;
  }

  private boolean writeAndRename(Path path, byte[] content) throws IOException {
    Path staging =
        lease == null
            ? new Path(path.getParent(), "." + UUID.randomUUID() + ".draft")
            : lease.allocateStagingPath();
    Path temporaryFile = new Path(staging, "draft");
    try {
      try (OutputStream out = fileSystem.create(temporaryFile)) {
        out.write(content);
      }
      verifyLease();
      // HDFS, ABFS and GCS refuse to rename over a file, but a mounted file system replaces it.
      if (fileSystem.exists(path)) {
        return false;
      }
      fileSystem.mkdirs(path.getParent());
      rename(temporaryFile, path);
      return true;
    } finally {
      fileSystem.delete(staging, true);
    }
  }

  private void rename(Path source, Path target) throws IOException {
    if (!fileSystem.rename(source, target)) {
      throw new IOException("the rename of " + source + " to " + target + " failed");
    }
  }

  private void verifyLease() {
    if (lease != null) {
      lease.verify();
    }
  }
}

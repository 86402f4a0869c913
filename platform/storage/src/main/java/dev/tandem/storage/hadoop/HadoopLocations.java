package dev.tandem.storage.hadoop;

import dev.tandem.features.error.UsageException;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.Uris;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.UnsupportedFileSystemException;

/** Parses file system URIs into {@link Location}s that a Hadoop client reaches. */
public final class HadoopLocations {
  private HadoopLocations() {}

  /**
   * Returns the location of {@code address}, such as hdfs://host/lake or s3a://bucket/lake.
   *
   * @param settings Hadoop configuration properties; the map must be serializable and not change
   * @throws UsageException if {@code address} is invalid or contains a password, or if its file
   *     system cannot be initialized
   */
  public static Location parse(String address, Map<String, String> settings) {
    if (Uris.hasPassword(address)) {
      throw new UsageException(
          "An address of a file system cannot hold a password. Give it in a setting that starts"
              + " with 'hadoop.'.");
    }
    HadoopFileIO io = new HadoopFileIO(settings);
    try {
      Path path = new Path(address);
      return new Location(io.getFileSystem(path).makeQualified(path).toString(), io);
    } catch (IOException | RuntimeException e) {
      boolean connectorMissing =
          e instanceof UnsupportedFileSystemException
              || e.getCause() instanceof ClassNotFoundException;
      throw new UsageException(
          "Cannot use "
              + address
              + ": "
              + e.getMessage()
              + ". "
              + (connectorMissing
                  ? "Name the jars of its Hadoop connector in TANDEM_CLASSPATH."
                  : "Check the address, and the settings that start with 'hadoop.'."));
    }
  }
}

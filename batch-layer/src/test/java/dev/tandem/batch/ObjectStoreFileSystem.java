package dev.tandem.batch;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local disk as {@code store://client/path}. As on ABFS and GCS, a rename never replaces a
 * file, so Hadoop overwrites by a delete and then a rename. Each client can have an interceptor.
 */
public final class ObjectStoreFileSystem extends RawLocalFileSystem {
  static final Map<String, String> SETTINGS =
      Map.of(
          "fs.store.impl",
          ObjectStoreFileSystem.class.getName(),
          "fs.AbstractFileSystem.store.impl",
          Delegate.class.getName());

  /** The interceptors by client, which is the authority of the URI. */
  static final Map<String, Interceptor> INTERCEPTORS = new ConcurrentHashMap<>();

  /** Runs inside a file system call, which it can delay or fail. */
  interface Interceptor {
    /**
     * Receives "list PATH", "delete PATH" or "rename SOURCE TARGET" before the operation, and
     * "renamed SOURCE TARGET" after it.
     */
    void intercept(String operation) throws IOException;
  }

  /** The same file system for Hadoop's {@code FileContext}. */
  public static final class Delegate extends DelegateToFileSystem {
    public Delegate(URI uri, Configuration configuration) throws IOException, URISyntaxException {
      super(uri, new ObjectStoreFileSystem(), configuration, "store", false);
    }

    @Override
    public void checkPath(Path path) {}
  }

  private URI uri;

  @Override
  public void initialize(URI name, Configuration configuration) throws IOException {
    super.initialize(name, configuration);
    uri = URI.create("store://" + name.getAuthority());
  }

  @Override
  public URI getUri() {
    // The superclass's constructor calls this before initialize.
    return uri == null ? URI.create("store:///") : uri;
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    intercept("list " + pathToFile(path));
    return super.listStatus(path);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    intercept("delete " + pathToFile(path));
    return super.delete(path, recursive);
  }

  @Override
  public boolean rename(Path source, Path target) throws IOException {
    String paths = pathToFile(source) + " " + pathToFile(target);
    intercept("rename " + paths);
    if (!exists(source) || exists(target) || !exists(target.getParent())) {
      return false;
    }
    Files.move(pathToFile(source).toPath(), pathToFile(target).toPath());
    intercept("renamed " + paths);
    return true;
  }

  @Override
  public FileStatus getFileLinkStatus(Path path) throws IOException {
    return getFileStatus(path);
  }

  @Override
  public void setPermission(Path path, FsPermission permission) {}

  private void intercept(String operation) throws IOException {
    INTERCEPTORS.getOrDefault(uri.getAuthority(), _ -> {}).intercept(operation);
  }
}

package dev.tandem.runtime;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.ProcessLock;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/**
 * A disposable project inside another workspace's state directory. It ignores that workspace's
 * settings, so it never touches a configured lake, Kafka or store. Not thread-safe.
 */
public final class DemoSandbox implements AutoCloseable {
  private final Workspace parent;
  private final Workspace workspace;
  private @Nullable ProcessLock lock;

  /** Changes nothing on disk. */
  public DemoSandbox(Workspace parent) {
    this.parent = parent;
    this.workspace = parent.relocateTo(parent.getStateDirectory().resolve("demo"));
  }

  public Workspace getWorkspace() {
    return workspace;
  }

  /**
   * Locks the sandbox until it is closed, deletes its contents, and writes {@code definition}.
   *
   * @return the workspace, with its settings loaded again
   * @throws TandemException with {@link ErrorCode#FAILED_PRECONDITION} if it is already locked
   */
  public Workspace reset(String definition) {
    StateDirectory.prepare(parent.getStateDirectory());
    lock =
        ProcessLock.tryAcquire(parent.getStateDirectory().resolve("demo.lock"))
            .orElseThrow(() ->
                new TandemException(
                    ErrorCode.FAILED_PRECONDITION,
                    "The demo is already running in this directory. Stop it first."));
    LocalFiles.delete(workspace.getDirectory());
    LocalFiles.replace(workspace.getDefinitionFile(), file -> Files.writeString(file, definition));
    return parent.relocateTo(workspace.getDirectory());
  }

  @Override
  public void close() {
    if (lock != null) {
      lock.close();
    }
  }
}

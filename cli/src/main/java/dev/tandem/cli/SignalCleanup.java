package dev.tandem.cli;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.Project;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Removes a command's scratch files and partial output on Ctrl-C or SIGTERM. */
final class SignalCleanup {
  private static final long UNWIND_TIMEOUT_SECONDS = 20;

  private SignalCleanup() {}

  /**
   * Runs {@code command} on this thread, and returns its exit status. A signal interrupts the
   * thread, and the process waits for the command's own cleanup before it exits.
   */
  static int run(Project project, IntSupplier command) {
    Thread commandThread = Thread.currentThread();
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    Thread hook =
        new Thread(
            () -> {
              commandThread.interrupt();
              finished.completeOnTimeout(false, UNWIND_TIMEOUT_SECONDS, TimeUnit.SECONDS).join();
              project.deleteProcessScratch();
            },
            "signal-cleanup");
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      return command.getAsInt();
    } catch (Exception e) {
      if (!tryRemoveHook(hook)) {
        throw new TandemException(
            ErrorCode.INTERRUPTED,
            ShutdownManager.isExitingOnError()
                ? "The command was stopped by the error above."
                : "The command was stopped by a signal.",
            e);
      }
      throw e;
    } finally {
      finished.complete(true);
      var _ = tryRemoveHook(hook);
    }
  }

  /** Returns false if shutdown has begun. */
  private static boolean tryRemoveHook(Thread hook) {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
      return true;
    } catch (IllegalStateException _) {
      return false;
    }
  }
}

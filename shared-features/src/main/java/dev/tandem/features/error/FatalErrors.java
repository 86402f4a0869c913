package dev.tandem.features.error;

/** Reports errors after which the process cannot continue. The CLI exits with status 1 on them. */
public final class FatalErrors {
  private FatalErrors() {}

  /**
   * Passes {@code error} to the current thread's uncaught exception handler, and returns. Call it
   * where an executor or a framework would otherwise swallow the error.
   */
  public static void report(Error error) {
    Thread thread = Thread.currentThread();
    thread.getUncaughtExceptionHandler().uncaughtException(thread, error);
  }
}

package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.concurrent.Polling;
import dev.tandem.runtime.ServiceGroup;
import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.slf4j.LoggerFactory;

/** Ends the process in order after a command, a signal or a fatal error, within a timeout. */
final class ShutdownManager {
  private static final CompletableFuture<Integer> STATUS = new CompletableFuture<>();
  private static final long STOP_TIMEOUT_SECONDS = 50;
  private static final AtomicBoolean FAILED = new AtomicBoolean();

  // The messages are encoded in advance, so that printing one allocates nothing.
  private static final byte[] FATAL_ERROR_MESSAGE =
      "Tandem exits after a fatal error, and a second error prevented an orderly shutdown.\n"
          .getBytes(UTF_8);
  private static final byte[] OUT_OF_MEMORY_MESSAGE =
      "Tandem is out of memory and exits. Raise the heap limit, as in TANDEM_JAVA_OPTIONS=-Xmx8g.\n"
          .getBytes(UTF_8);

  private ShutdownManager() {}

  /**
   * Makes Ctrl-C or SIGTERM request a stop of {@code services}. The process then waits for the
   * command to close them and call {@link #exit}, and ends with that status. If no service is
   * running, the signal ends the process at once.
   */
  static void stopOnSignal(ServiceGroup services) {
    Runtime runtime = Runtime.getRuntime();
    runtime.addShutdownHook(
        new Thread(() -> {
          if (!STATUS.isDone() && services.isRunning()) {
            services.requestStop();
            runtime.halt(
                STATUS
                    .completeOnTimeout(ExitStatus.FAILURE, STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .join());
          }
        }));
  }

  /** Ends the process with {@code status}, or with a failure if a thread has had a fatal error. */
  static void exit(int status) {
    STATUS.complete(FAILED.get() ? ExitStatus.FAILURE : status);
    System.exit(STATUS.join());
  }

  /**
   * Makes an {@link Error} that no thread handles shut the process down, as SIGTERM does, but with
   * status 1.
   *
   * @param reporter prints the first such error and its thread
   */
  static void exitOnUncaughtError(BiConsumer<Thread, Error> reporter) {
    Runtime runtime = Runtime.getRuntime();
    PrintStream err = System.err;
    // Loads the classes that halt() and isOutOfMemory() need, which a full heap would prevent.
    Thread emptyHook = new Thread();
    runtime.addShutdownHook(emptyHook);
    runtime.removeShutdownHook(emptyHook);
    var _ = isOutOfMemory(new Error());
    Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> {
      try {
        if (!(cause instanceof Error error)) {
          LoggerFactory.getLogger(ShutdownManager.class)
              .error("Thread '{}' failed", thread.getName(), cause);
        } else if (!STATUS.isDone() && !FAILED.getAndSet(true)) {
          reporter.accept(thread, error);
          Thread.ofPlatform().name("exit-timeout").start(() -> haltAfterTimeout(runtime));
          // System.exit never returns, and the shutdown may join the failed thread.
          Thread.ofPlatform().name("exit").start(() -> System.exit(ExitStatus.FAILURE));
        }
      } catch (Error secondError) {
        // An orderly shutdown is impossible, usually because the heap is full.
        try {
          byte[] message =
              isOutOfMemory(cause) || isOutOfMemory(secondError)
                  ? OUT_OF_MEMORY_MESSAGE
                  : FATAL_ERROR_MESSAGE;
          err.write(message, 0, message.length);
        } finally {
          runtime.halt(ExitStatus.FAILURE);
        }
      }
    });
  }

  /** Returns whether the process is exiting because of an uncaught {@link Error}, not a signal. */
  static boolean isExitingOnError() {
    return FAILED.get();
  }

  /**
   * The JVM wraps an {@link OutOfMemoryError} that occurs while it links or initializes a class.
   */
  private static boolean isOutOfMemory(Throwable failure) {
    return failure instanceof OutOfMemoryError || failure.getCause() instanceof OutOfMemoryError;
  }

  private static void haltAfterTimeout(Runtime runtime) {
    try {
      Polling.sleep(Duration.ofSeconds(STOP_TIMEOUT_SECONDS));
    } finally {
      runtime.halt(ExitStatus.FAILURE);
    }
  }
}

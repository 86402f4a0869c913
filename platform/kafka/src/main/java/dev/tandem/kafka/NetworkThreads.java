package dev.tandem.kafka;

import java.util.Arrays;
import java.util.regex.Pattern;

/**
 * The I/O threads of Kafka's producers and admin clients. A client whose thread has died never
 * recovers. Kafka has no API for these threads, so they are found by name; NetworkThreadsTest fails
 * if the names change.
 */
final class NetworkThreads {
  private static final Pattern THREAD_NAME =
      Pattern.compile("kafka-(producer-network|admin-client)-thread.*");

  private NetworkThreads() {}

  /**
   * Removes Kafka's uncaught exception handler, which only logs, from the threads of the clients
   * that the current thread has created. The process's default handler then applies.
   */
  static void useDefaultExceptionHandler() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    Thread[] threads = new Thread[2 * group.activeCount() + 16];
    Arrays.stream(threads, 0, group.enumerate(threads))
        .filter(thread -> THREAD_NAME.matcher(thread.getName()).matches())
        .forEach(thread -> thread.setUncaughtExceptionHandler(null));
  }
}

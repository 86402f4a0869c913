package dev.tandem.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class NetworkThreadsTest {
  /** Fails if Kafka renames its client threads, or adds one that has its own handler. */
  @Test
  void clientThreadsUseTheDefaultExceptionHandler() throws Exception {
    // Threads inherit the group, which identifies those of the clients without using their names.
    ThreadGroup group = new ThreadGroup("clients");
    CompletableFuture<List<Thread.UncaughtExceptionHandler>> handlers = new CompletableFuture<>();
    try (ServerSocket socket = new ServerSocket(0, 10, InetAddress.ofLiteral("127.0.0.1"))) {
      // The socket never responds, and closing a client waits for its pending request.
      KafkaClientFactory kafka =
          new KafkaClientFactory(
              "127.0.0.1:" + socket.getLocalPort(), Map.of("request.timeout.ms", "200"), null);
      Thread.ofPlatform().group(group).start(() -> handlers.complete(listHandlers(kafka))).join();
    }

    assertThat(handlers).isCompletedWithValue(List.of(group, group));
  }

  /** A thread with no handler of its own returns its group, which calls the default handler. */
  private static List<Thread.UncaughtExceptionHandler> listHandlers(KafkaClientFactory kafka) {
    Thread current = Thread.currentThread();
    try (var _ = kafka.createProducer();
        var _ = kafka.createTopicAdmin()) {
      return Thread.getAllStackTraces().keySet().stream()
          .filter(thread ->
              !thread.equals(current) && current.getThreadGroup().equals(thread.getThreadGroup()))
          .map(Thread::getUncaughtExceptionHandler)
          .toList();
    }
  }
}

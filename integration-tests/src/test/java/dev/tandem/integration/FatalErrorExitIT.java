package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.cli.CommandResult;
import dev.tandem.cli.Main;
import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.kafka.GroupMembership;
import dev.tandem.kafka.KafkaClientFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.Configurable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The effects of an {@link Error} on a background thread. */
class FatalErrorExitIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(90);
  private static ExternalService broker;

  @TempDir Path directory;

  /**
   * Throws on the polling thread when it joins a group, once the file in {@code trigger} exists.
   */
  public static final class FailingAssignor extends RangeAssignor implements Configurable {
    private Path trigger;

    @Override
    public void configure(Map<String, ?> config) {
      trigger = Path.of((String) config.get("trigger"));
    }

    @Override
    public ByteBuffer subscriptionUserData(Set<String> topics) {
      if (Files.exists(trigger)) {
        throw new OutOfMemoryError("injected");
      }
      return null;
    }
  }

  /** Runs a command while a periodic task fills the heap and keeps it full. */
  public static final class HeapFiller {
    private static Object[] retained;

    public static void main(String[] arguments) {
      PeriodicTask _ =
          new PeriodicTask(
              "filler",
              Duration.ofMillis(10),
              () -> {
                // Main has installed the handler by the time that it has started the server's
                // threads.
                if (Thread.getAllStackTraces().keySet().stream()
                    .anyMatch(thread -> thread.getName().equals("alerts"))) {
                  while (true) {
                    retained = new Object[] {retained, new byte[64]};
                  }
                }
              });
      Main.main(arguments);
    }
  }

  @BeforeAll
  static void startBroker(@TempDir Path brokerDirectory) {
    broker = ExternalService.startKafka(brokerDirectory);
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void aServerExitsWithStatus1AndNamesTheThreadAndTheError() throws Exception {
    CommandResult.copyExample("freezers", directory);
    Path trigger = Files.createFile(directory.resolve("trigger"));
    Files.writeString(
        directory.resolve("tandem.properties"),
        "kafka = %s\nkafka.partition.assignment.strategy = %s\nkafka.trigger = %s\n"
            .formatted(broker.address(), FailingAssignor.class.getName(), trigger));
    try (ChildProcess server =
        ChildProcess.startTandem(directory, Map.of(), "serve", "--port", "0")) {
      assertThat(server.process().waitFor(TIMEOUT)).as(server.readOutput()).isTrue();
      assertThat(server.awaitExitStatus()).as(server.readOutput()).isEqualTo(1);
      assertThat(server.readOutput())
          .contains("Thread 'presence' failed", "OutOfMemoryError: injected", "-Xmx");
    }
  }

  @Test
  void aServerWhoseHeapStaysFullExitsWithStatus1() throws Exception {
    CommandResult.copyExample("freezers", directory);
    try (ChildProcess server =
        ChildProcess.startJava(
            directory,
            System.getProperty("java.class.path"),
            Map.of("TANDEM_KAFKA", broker.address(), "TANDEM_ENVIRONMENT", "heap"),
            List.of(
                "-Xmx128m",
                "-XX:+UseSerialGC",
                HeapFiller.class.getName(),
                "serve",
                "--port",
                "0"))) {
      assertThat(server.process().waitFor(TIMEOUT)).as(server.readOutput()).isTrue();
      assertThat(server.awaitExitStatus()).as(server.readOutput()).isEqualTo(1);
      assertThat(server.readOutput()).contains("TANDEM_JAVA_OPTIONS=-Xmx");
    }
  }

  @Test
  void aLeaderWhoseThreadDiesGivesUpLeadership() throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()))) {
      admin.createTopics(List.of(new NewTopic("election", 1, (short) 1))).all().get();
    }
    Path trigger = directory.resolve("trigger");
    KafkaClientFactory failing =
        new KafkaClientFactory(
            broker.address(),
            Map.of(
                "partition.assignment.strategy",
                FailingAssignor.class.getName(),
                "trigger",
                trigger.toString()),
            null);
    try (GroupMembership first = new GroupMembership(failing, "leaders", "election")) {
      await().atMost(TIMEOUT).until(first::isLeader);
      Files.createFile(trigger);
      try (GroupMembership second =
          new GroupMembership(new KafkaClientFactory(broker.address()), "leaders", "election")) {
        await()
            .dontCatchUncaughtExceptions()
            .atMost(TIMEOUT)
            .until(() -> second.isLeader() && !first.isLeader());
      }
    }
  }
}

package dev.tandem.mqtt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;

/** A Mosquitto broker in a child process, which listens on a loopback port. */
record MosquittoProcess(Process process, int port) implements AutoCloseable {
  /** Starts the broker with its configuration and log in {@code directory}. */
  static MosquittoProcess start(Path directory) throws IOException {
    int port = findFreePort();
    Path config =
        Files.writeString(
            directory.resolve("mosquitto.conf"),
            "listener " + port + " 127.0.0.1\nallow_anonymous true\n");
    Path log = directory.resolve("mosquitto.log");
    Process process =
        new ProcessBuilder(findExecutable().toString(), "-c", config.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .failFast(() -> assertThat(process.isAlive()).as(Files.readString(log)).isTrue())
          .until(() -> Files.readString(log).contains("running"));
    } catch (RuntimeException e) {
      process.destroyForcibly();
      throw e;
    }
    return new MosquittoProcess(process, port);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static int findFreePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static Path findExecutable() {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(System.getenv("PATH") + File.pathSeparator + "/usr/sbin")
        .map(directory -> Path.of(directory, "mosquitto"))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () -> new AssertionError("The tests need mosquitto, which ./verify installs."));
  }
}

package dev.tandem.integration;

import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import dev.tandem.broker.EmbeddedKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.kafka.KafkaContainer;

/** An external Kafka or Redis: a container if Docker is available, and otherwise a local server. */
record ExternalService(String address, Runnable closer) implements AutoCloseable {
  private static final boolean DOCKER_AVAILABLE =
      findOnPath("docker").isPresent() && DockerClientFactory.instance().isDockerAvailable();

  static ExternalService startKafka(Path directory) {
    if (DOCKER_AVAILABLE) {
      KafkaContainer kafka = startOnLoopback(new KafkaContainer("apache/kafka:4.4.0"), 9092);
      return new ExternalService(kafka.getBootstrapServers(), kafka::stop);
    }
    EmbeddedKafka broker = EmbeddedKafka.start(directory.resolve("external-kafka"));
    return new ExternalService(broker.getAddress(), broker::close);
  }

  static ExternalService startRedis(Path directory, String password) throws IOException {
    if (DOCKER_AVAILABLE) {
      GenericContainer<?> redis =
          startOnLoopback(
              new GenericContainer<>("redis:8")
                  .withCommand("--requirepass", password)
                  .withExposedPorts(6379),
              6379);
      return new ExternalService("redis://127.0.0.1:" + redis.getMappedPort(6379), redis::stop);
    }
    int port = ChildProcess.findFreePort();
    return new ExternalService(
        "redis://127.0.0.1:" + port, startRedisServer(directory, port, password)::close);
  }

  /**
   * Starts three local servers, because nodes in containers would advertise addresses that the host
   * cannot reach.
   */
  static ExternalService startRedisCluster(Path directory, String password) throws Exception {
    List<ChildProcess> nodes = new ArrayList<>();
    List<String> createCommand =
        new ArrayList<>(
            List.of("redis-cli", "-a", password, "--cluster-yes", "--cluster", "create"));
    List<Integer> ports = new ArrayList<>();
    for (int node = 0; node < 3; node++) {
      ports.add(ChildProcess.findFreePort());
      nodes.add(
          startRedisServer(
              directory,
              ports.getLast(),
              password,
              "--cluster-enabled",
              "yes",
              "--cluster-config-file",
              node + ".conf",
              "--cluster-port",
              String.valueOf(ChildProcess.findFreePort())));
      createCommand.add("127.0.0.1:" + ports.getLast());
    }
    ChildProcess.startProgram(directory, Map.of(), createCommand).awaitSuccess();
    for (int port : ports) {
      await()
          .atMost(ChildProcess.TIMEOUT)
          .until(() ->
              ChildProcess.startProgram(
                      directory,
                      Map.of(),
                      List.of(
                          "redis-cli",
                          "-a",
                          password,
                          "-p",
                          String.valueOf(port),
                          "cluster",
                          "info"))
                  .awaitSuccess()
                  .contains("cluster_state:ok"));
    }
    return new ExternalService(
        "redis://" + createCommand.getLast(), () -> nodes.forEach(ChildProcess::close));
  }

  static Optional<Path> findOnPath(String program) {
    return Pattern.compile(":")
        .splitAsStream(System.getenv("PATH") + ":/usr/sbin")
        .map(directory -> Path.of(directory, program))
        .filter(Files::isExecutable)
        .findFirst();
  }

  static String requireProgram(String name) {
    return findOnPath(name)
        .orElseThrow(
            () -> new AssertionError("The tests need " + name + ", which ./verify installs."))
        .toString();
  }

  @Override
  public void close() {
    closer.run();
  }

  private static ChildProcess startRedisServer(
      Path directory, int port, String password, String... extraArguments) throws IOException {
    return ChildProcess.startProgram(
            directory,
            Map.of(),
            Stream.concat(
                    Stream.of(
                        requireProgram("redis-server"),
                        "--bind",
                        "127.0.0.1",
                        "--port",
                        String.valueOf(port),
                        "--save",
                        "",
                        "--requirepass",
                        password),
                    Stream.of(extraArguments))
                .toList())
        .awaitOutput("Ready to accept connections");
  }

  private static <T extends GenericContainer<?>> T startOnLoopback(T container, int port) {
    container.withCreateContainerCmdModifier(command ->
        command
            .getHostConfig()
            .withPortBindings(
                new PortBinding(Ports.Binding.bindIp("127.0.0.1"), ExposedPort.tcp(port))));
    container.start();
    return container;
  }
}

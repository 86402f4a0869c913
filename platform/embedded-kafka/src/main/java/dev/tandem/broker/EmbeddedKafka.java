package dev.tandem.broker;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.storage.io.LocalFiles;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * A single-node Kafka cluster on the loopback interface. Its data directory persists across
 * restarts, and only one broker may use it at a time. The caller closes it.
 */
public final class EmbeddedKafka implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  private final KRaftNode node;
  private final String address;
  private final Path directory;

  private EmbeddedKafka(KRaftNode node, String address, Path directory) {
    this.directory = directory;
    this.node = node;
    this.address = address;
  }

  /** Starts a broker on free ports; see {@link #start(Path, int, Map)}. */
  public static EmbeddedKafka start(Path directory) {
    return start(directory, 0);
  }

  /** Starts a broker on {@code port}; see {@link #start(Path, int, Map)}. */
  public static EmbeddedKafka start(Path directory, int port) {
    return start(directory, port, Map.of());
  }

  /**
   * Starts a broker, and returns once it accepts requests.
   *
   * @param directory the data directory, which is created and formatted if it is new
   * @param port the client port, fixed so that clients can reconnect after a restart; 0 for a free
   *     one
   * @param overrides broker properties that replace the defaults. The client listener is named
   *     CLIENTS
   * @throws TandemException if the port is in use, or {@code directory} cannot be used
   */
  public static EmbeddedKafka start(Path directory, int port, Map<String, String> overrides) {
    String dataDirectory = LocalFiles.createDirectories(directory).toAbsolutePath().toString();
    LocalFiles.restrictToOwner(directory);
    if (dataDirectory.contains(",")) {
      throw new UsageException(
          "Kafka cannot keep its data in "
              + dataDirectory
              + ", since the path has a comma. Rename or move the project's directory.");
    }
    String brokerAddress;
    String controllerAddress;
    try (ServerSocket clientSocket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
        ServerSocket controllerSocket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      brokerAddress = HOST + ":" + clientSocket.getLocalPort();
      controllerAddress = HOST + ":" + controllerSocket.getLocalPort();
      if (!Files.exists(directory.resolve("meta.properties"))) {
        KRaftNode.formatDirectory(dataDirectory);
      }
    } catch (Exception e) {
      throw new TandemException(
          ErrorCode.IO_FAILURE,
          "Cannot set up the embedded Kafka in " + dataDirectory + ": " + e.getMessage(),
          e);
    }
    Properties settings = createSettings(dataDirectory, brokerAddress, controllerAddress);
    settings.putAll(overrides);
    return new EmbeddedKafka(KRaftNode.start(settings), brokerAddress, directory);
  }

  /** Returns the bootstrap address, as {@code host:port}. */
  public String getAddress() {
    return address;
  }

  /** Stops the broker, and then executes pending {@link SegmentScrubber} requests. */
  @Override
  public void close() {
    node.close();
    SegmentScrubber.scrubRequestedTopics(directory);
  }

  private static Properties createSettings(
      String dataDirectory, String brokerAddress, String controllerAddress) {
    Properties settings = new Properties();
    settings.setProperty("process.roles", "broker,controller");
    settings.setProperty("node.id", String.valueOf(KRaftNode.ID));
    settings.setProperty("log.dirs", dataDirectory);
    settings.setProperty(
        "listeners", "CLIENTS://" + brokerAddress + ",CONTROLLER://" + controllerAddress);
    settings.setProperty(
        "listener.security.protocol.map", "CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT");
    settings.setProperty("inter.broker.listener.name", "CLIENTS");
    settings.setProperty("controller.listener.names", "CONTROLLER");
    settings.setProperty("controller.quorum.voters", KRaftNode.ID + "@" + controllerAddress);
    settings.setProperty("auto.create.topics.enable", "false");
    settings.setProperty("group.initial.rebalance.delay.ms", "0");
    settings.setProperty("group.coordinator.append.linger.ms", "0");
    // A transaction often begins before the markers of the one before it are written.
    settings.setProperty("add.partitions.to.txn.retry.backoff.ms", "2");
    settings.setProperty("log.cleaner.dedupe.buffer.size", String.valueOf(16 << 20));
    // With no replica, only an fsync keeps an acknowledged record through a power failure.
    settings.setProperty("log.flush.interval.messages", "1");
    // The speed layer's committed offsets must not expire, however long the broker is stopped.
    settings.setProperty("offsets.retention.minutes", String.valueOf(Integer.MAX_VALUE));
    // Neither a pause nor a shutdown may leave the partitions without a leader; see KRaftNode.
    settings.setProperty("broker.session.timeout.ms", String.valueOf(Integer.MAX_VALUE));
    settings.setProperty("controlled.shutdown.enable", "false");
    settings.setProperty("broker.heartbeat.interval.ms", "500");
    for (String name :
        List.of(
            "offsets.topic.replication.factor",
            "offsets.topic.num.partitions",
            "transaction.state.log.replication.factor",
            "transaction.state.log.min.isr",
            "transaction.state.log.num.partitions")) {
      settings.setProperty(name, "1");
    }
    return settings;
  }
}

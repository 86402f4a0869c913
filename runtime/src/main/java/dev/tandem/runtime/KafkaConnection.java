package dev.tandem.runtime;

import static java.util.Objects.requireNonNull;

import dev.tandem.broker.BrokerPassword;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.NamespaceOwnership;
import dev.tandem.storage.LakeIdentity;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.ProcessLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Access to a project's Kafka: the configured cluster, the embedded broker that another process
 * hosts, or an embedded broker that this connection starts, and stops when it is closed.
 */
public final class KafkaConnection implements AutoCloseable {

  private final @Nullable KafkaClientFactory kafka;
  private final Runnable closer;

  private KafkaConnection(@Nullable KafkaClientFactory kafka, Runnable closer) {
    this.kafka = kafka;
    this.closer = closer;
  }

  /**
   * Uses the configured cluster, or else starts the embedded broker and writes its endpoint file,
   * so that other processes can use it.
   *
   * @throws TandemException if another process hosts the embedded broker
   */
  public static KafkaConnection hostBroker(Workspace workspace, ProgressListener progress) {
    return findExternal(workspace).orElseGet(() -> openEmbedded(workspace, progress, true));
  }

  /** Uses the configured cluster or a hosted broker, or else starts a private embedded broker. */
  static KafkaConnection connect(Workspace workspace, ProgressListener progress) {
    return findExternal(workspace).orElseGet(() -> openEmbedded(workspace, progress, false));
  }

  /** As {@link #connect}, but starts no broker if the project has never had one. */
  static KafkaConnection connectIfUsed(Workspace workspace, ProgressListener progress) {
    return findExternal(workspace).isPresent() || Files.exists(getDataDirectory(workspace))
        ? connect(workspace, progress)
        : new KafkaConnection(null, () -> {});
  }

  /**
   * Returns clients of the configured cluster, or of the embedded broker that another process
   * hosts.
   *
   * @throws UsageException if there is neither
   */
  public static KafkaClientFactory requireRunningKafka(Workspace workspace) {
    return findExternal(workspace)
        .or(() -> findHosted(workspace))
        .map(KafkaConnection::requireClientFactory)
        .orElseThrow(() ->
            new UsageException(
                "This layer needs a Kafka. Set TANDEM_KAFKA to its host:port, or run everything"
                    + " with 'tandem up'."));
  }

  /**
   * Starts the embedded broker once its lock is free, or uses the one that another process hosts.
   *
   * @param writeEndpointFile whether to write the endpoint file; a broker that is already hosted is
   *     then an error
   */
  private static KafkaConnection openEmbedded(
      Workspace workspace, ProgressListener progress, boolean writeEndpointFile) {
    Path lockFile = workspace.getStateDirectory().resolve("kafka.lock");
    Optional<ProcessLock> lock = ProcessLock.tryAcquire(lockFile);
    for (int attempt = 0; lock.isEmpty(); attempt++) {
      Optional<KafkaConnection> running = findHosted(workspace);
      if (running.isPresent() && writeEndpointFile) {
        throw new TandemException(
            ErrorCode.FAILED_PRECONDITION,
            "Tandem is already running for "
                + workspace.getDirectory()
                + ". Use that one, or stop it first.");
      }
      if (running.isPresent()) {
        return running.get();
      }
      if (attempt == 0) {
        progress.onProgress("Waiting for another command that has the embedded Kafka");
      }
      Polling.sleep(Duration.ofMillis(100));
      lock = ProcessLock.tryAcquire(lockFile);
    }
    ProcessLock heldLock = lock.get();
    LocalFiles.delete(getEndpointFile(workspace));
    progress.onProgress("Starting Kafka");
    BrokerPassword password = BrokerPassword.generate();
    EmbeddedKafka broker =
        EmbeddedKafka.start(getDataDirectory(workspace), 0, password.getBrokerSettings());
    if (writeEndpointFile) {
      EndpointFile.write(getEndpointFile(workspace), broker.getAddress(), password.value());
    }
    return new KafkaConnection(
        workspace.createKafkaClientFactory(broker.getAddress(), password.getClientSettings()),
        () -> {
          LocalFiles.delete(getEndpointFile(workspace));
          broker.close();
          heldLock.close();
        });
  }

  /**
   * Checks that the project's lake may be written, and may use its namespace's topics in {@code
   * kafka}, which is null if the project has never had one. Read-only commands do not call this.
   */
  static void claimNamespace(
      Workspace workspace, Project project, @Nullable KafkaClientFactory kafka) {
    if (kafka == null) {
      new LakeIdentity(project).checkEnvironment();
      return;
    }
    try (NamespaceOwnership ownership = openOwnership(workspace, project, kafka)) {
      ownership.claim();
    }
  }

  static NamespaceOwnership openOwnership(
      Workspace workspace, Project project, KafkaClientFactory kafka) {
    return new NamespaceOwnership(project, kafka, findEmbeddedDirectory(workspace).orElse(null));
  }

  /** Returns null if {@link #connectIfUsed} found no Kafka. */
  public @Nullable KafkaClientFactory getClientFactory() {
    return kafka;
  }

  /** As {@link #kafka}, for a connection from any other factory method. */
  public KafkaClientFactory requireClientFactory() {
    return requireNonNull(kafka);
  }

  @Override
  public void close() {
    closer.run();
  }

  private static Optional<KafkaConnection> findExternal(Workspace workspace) {
    return workspace
        .getSettings()
        .find("kafka")
        .map(address -> connectTo(workspace, address, workspace.getSettings().getGroup("kafka")));
  }

  private static Optional<KafkaConnection> findHosted(Workspace workspace) {
    return EndpointFile.findLive(getEndpointFile(workspace))
        .map(endpoint ->
            connectTo(
                workspace,
                endpoint.address(),
                endpoint.password() == null
                    ? Map.of()
                    : new BrokerPassword(endpoint.password()).getClientSettings()));
  }

  private static KafkaConnection connectTo(
      Workspace workspace, String address, Map<String, String> clientSettings) {
    return new KafkaConnection(
        workspace.createKafkaClientFactory(address, clientSettings), () -> {});
  }

  /** Returns the embedded broker's data directory; empty if an external Kafka is set. */
  static Optional<Path> findEmbeddedDirectory(Workspace workspace) {
    return findExternal(workspace).isPresent()
        ? Optional.empty()
        : Optional.of(getDataDirectory(workspace));
  }

  private static Path getDataDirectory(Workspace workspace) {
    return workspace.getStateDirectory().resolve("kafka");
  }

  private static Path getEndpointFile(Workspace workspace) {
    return workspace.getStateDirectory().resolve("kafka.json");
  }
}

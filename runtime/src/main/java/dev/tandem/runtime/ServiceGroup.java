package dev.tandem.runtime;

import static java.util.Objects.requireNonNull;

import dev.tandem.alerting.AlertService;
import dev.tandem.alerting.AlertTopics;
import dev.tandem.alerting.WebhookSender;
import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.mqtt.MqttBridge;
import dev.tandem.serving.ServerStatus;
import dev.tandem.serving.ServingService;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.speed.SpeedService;
import dev.tandem.storage.Project;
import dev.tandem.storage.Settings;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Wires the long-running services of one process, and closes them in reverse order of their start.
 *
 * <p>One thread starts services, waits and closes. {@link #requestStop} and {@link #isRunning} may
 * be called from any thread. The first layer to start claims the namespace's topics for the lake,
 * and throws a {@link TandemException} if another lake owns them.
 */
public final class ServiceGroup implements AutoCloseable {
  private static final Duration FIRST_WAIT_NOTICE = Duration.ofSeconds(20);
  private static final Duration WAIT_NOTICE_INTERVAL = Duration.ofSeconds(60);

  private final OperationContext context;
  private final Workspace workspace;
  private final Project project;
  private final CompletableFuture<Void> stopRequested = new CompletableFuture<>();
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private @Nullable KafkaClientFactory kafka;
  private boolean namespaceClaimed;
  private volatile boolean running;

  ServiceGroup(OperationContext context) {
    this.context = context;
    this.workspace = context.workspace();
    this.project = context.project();
  }

  /**
   * Checks that no other process serves this project from the same state directory.
   *
   * @throws TandemException with {@link ErrorCode#FAILED_PRECONDITION} if one does
   */
  public void requireNoLocalServer() {
    TandemClient.find(workspace)
        .filter(_ -> workspace.getSettings().find("server").isEmpty())
        .ifPresent(server -> {
          throw new TandemException(
              ErrorCode.FAILED_PRECONDITION,
              "Tandem is already running for this project, at "
                  + server.url()
                  + ". Use that one, or stop it first.");
        });
  }

  /**
   * Uses the configured Kafka, or else starts the embedded broker, which other processes can then
   * use too. Call it before any service starts.
   *
   * @throws TandemException if another process hosts the embedded broker
   */
  public void hostKafka() {
    KafkaConnection connection = KafkaConnection.hostBroker(workspace, context.progress());
    closers.push(connection::close);
    kafka = connection.requireClientFactory();
    claimNamespace();
  }

  /**
   * Uses the configured Kafka, or else the embedded broker that another process hosts. Starting a
   * service does this implicitly. It has no effect after {@link #hostKafka}.
   *
   * @throws UsageException if there is neither
   */
  public void connectToKafka() {
    if (kafka == null) {
      kafka = KafkaConnection.requireRunningKafka(workspace);
    }
  }

  /**
   * Publishes the batch view that the layers need before they start, if there is one: for a
   * definition that was edited, or the first one for imported history.
   *
   * @param commandLine as for {@link #startScheduler}
   * @param includeFirst whether to build the first batch view of a lake that has none
   * @throws TandemException if the child process fails
   */
  public void buildMissingBatchView(List<String> commandLine, boolean includeFirst) {
    Manifest latest = project.lake().getCatalog().findLatestIntact().orElse(null);
    boolean needed =
        latest == null
            ? includeFirst && BatchScheduler.hasImports(project)
            : !latest.deployment().definition().equals(project.plan().text())
                && !new RollbackOperation(context).checkRolledBack();
    if (!needed) {
      return;
    }
    context
        .progress()
        .onProgress(
            latest == null
                ? "Building the first batch view, for the imported history"
                : "The definition has changed, so the views that differ are being built again");
    ChildCommandRunner runner = new ChildCommandRunner(workspace, commandLine, context.progress());
    try {
      if (!runner.runCommand(
          project, latest == null ? List.of("batch") : List.of("apply", "--skip-parity"))) {
        throw new TandemException(
            ErrorCode.FAILED_PRECONDITION,
            "There is no batch view to serve. Fix that, or undo the change to the definition.");
      }
    } catch (IOException | InterruptedException e) {
      throw new TandemException(
          e instanceof IOException ? ErrorCode.IO_FAILURE : ErrorCode.INTERRUPTED,
          "Cannot run the batch job: " + e.getMessage(),
          e);
    }
  }

  /** Starts the speed layer. If it fails later, {@link #awaitStop} throws the failure. */
  @SuppressWarnings("FutureReturnValueIgnored") // stopRequested carries the outcome.
  public void startSpeedLayer() {
    SpeedService speed = new SpeedService(project, prepareLayer(), this::reportAlarm);
    closers.push(speed::close);
    speed.getFailure().whenComplete((_, cause) -> stopRequested.completeExceptionally(cause));
  }

  /**
   * Starts the serving layer with alert evaluation and the HTTP API, and blocks until the server is
   * ready or a stop is requested.
   *
   * @return a client of the new server
   */
  public TandemClient startServer(ServerEndpoint endpoint) {
    KafkaClientFactory clients = prepareLayer();
    Settings settings = workspace.getSettings();
    OnlineStore store =
        workspace
            .openRedisStore(project)
            .map(OnlineStore.class::cast)
            .orElseGet(EmbeddedStore::new);
    closers.push(store::close);
    ServingService service = new ServingService(project, clients, store, this::reportAlarm);
    closers.push(service::close);
    AlertService alerts = new AlertService(service, clients);
    closers.push(alerts::close);
    service.setAlertSnapshotReader(active -> AlertTopics.readSnapshot(active, clients));
    settings
        .findUri("webhook")
        .map(address ->
            new WebhookSender(
                project,
                clients,
                address,
                settings.find("webhook.token").orElse(null),
                this::reportAlarm))
        .ifPresent(webhook -> closers.push(webhook::close));
    String url = endpoint.getSecurity().getUrl(endpoint.getPort());
    writeEndpointFile(url);
    HttpApi http = new HttpApi(service, clients, endpoint.getSecurity(), endpoint.getPort());
    closers.push(http::close);
    awaitReady(service);
    return new TandemClient(url, settings);
  }

  /**
   * Starts running a batch whenever one is due, each in a child process.
   *
   * @param commandLine the command that runs the {@code tandem} CLI, without its arguments; the
   *     child gets this JVM's class path in {@code CLASSPATH}
   */
  public void startScheduler(List<String> commandLine) {
    BatchScheduler scheduler =
        new BatchScheduler(
            project,
            new ChildCommandRunner(workspace, commandLine, context.progress()),
            context.progress());
    closers.push(scheduler::close);
    running = true;
  }

  /**
   * Starts copying MQTT messages to a source's topic. The bridge follows the active definition.
   *
   * @throws UsageException if no MQTT broker or no Kafka is configured
   */
  public void startMqttBridge(MqttRequest request) {
    AtomicReference<Project> active = new AtomicReference<>(project.loadActiveDeployment());
    MqttBridge.Subscription subscription =
        request.toSubscription(active.get(), workspace.getSettings());
    KafkaClientFactory clients = getKafka();
    try (TopicAdmin topics = clients.createTopicAdmin()) {
      topics.createSourceTopics(active.get());
    }
    running = true;
    MqttBridge bridge =
        new MqttBridge(
            request.source(), clients, subscription, workspace.getSettings(), this::reportAlarm);
    closers.push(bridge::close);
    PeriodicTask definitionPoller =
        new PeriodicTask(
            "mqtt-definition",
            Duration.ofSeconds(1),
            () ->
                bridge.updateSource(
                    active
                        .updateAndGet(Project::loadActiveDeployment)
                        .plan()
                        .getSource(request.source().name())));
    closers.push(definitionPoller::close);
  }

  /** Returns whether a service has begun to start, and this group has not finished closing. */
  public boolean isRunning() {
    return running;
  }

  /** Makes {@link #awaitStop} and {@link #startServer} return. It closes nothing. */
  public void requestStop() {
    stopRequested.complete(null);
  }

  /**
   * Returns whether {@link #requestStop} was called.
   *
   * @throws CompletionException if a service has failed
   */
  public boolean isStopRequested() {
    if (!stopRequested.isDone()) {
      return false;
    }
    awaitStop();
    return true;
  }

  /**
   * Blocks until {@link #requestStop} is called.
   *
   * @throws CompletionException if a service fails first
   */
  public void awaitStop() {
    stopRequested.join();
  }

  /** Closes every service. A failure to close one is logged, and does not affect the others. */
  @Override
  public void close() {
    while (!closers.isEmpty()) {
      try {
        closers.pop().run();
      } catch (RuntimeException e) {
        LoggerFactory.getLogger(ServiceGroup.class).error("A service did not close cleanly", e);
      }
    }
    running = false;
  }

  private KafkaClientFactory getKafka() {
    connectToKafka();
    return requireNonNull(kafka);
  }

  private void claimNamespace() {
    context.claimNamespace(getKafka());
    namespaceClaimed = true;
    running = true;
  }

  /** Without {@link #hostKafka} a layer runs alone, and nothing applies an edited definition. */
  private KafkaClientFactory prepareLayer() {
    if (!namespaceClaimed) {
      claimNamespace();
      if (!project.loadActiveDeployment().plan().text().equals(project.plan().text())) {
        context
            .progress()
            .onProgress(
                workspace.getDefinitionFile()
                    + " is not the active definition, which is the one that runs. 'tandem plan'"
                    + " compares them.");
      }
    }
    return getKafka();
  }

  private void writeEndpointFile(String url) {
    Path file = TandemClient.getEndpointFile(workspace);
    EndpointFile.write(file, url);
    closers.push(() -> {
      // Another server with the same state directory may have replaced the file.
      if (EndpointFile.findAddress(file).equals(Optional.of(url))) {
        LocalFiles.delete(file);
      }
    });
  }

  private void awaitReady(ServingService service) {
    Instant nextNotice = Instant.now().plus(FIRST_WAIT_NOTICE);
    for (ServerStatus status = service.getStatus();
        !status.isReady() && !isStopRequested();
        status = service.getStatus()) {
      if (Instant.now().isAfter(nextNotice)) {
        context.progress().onProgress("Not ready yet: " + status.problem());
        nextNotice = Instant.now().plus(WAIT_NOTICE_INTERVAL);
      }
      Polling.sleep(Duration.ofMillis(50));
    }
  }

  private void reportAlarm(String message) {
    context.progress().onProgress("ALARM: " + message);
  }
}

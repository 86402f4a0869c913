package dev.tandem.speed;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.kafka.DeploymentResourceAdmin;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.StateDirectoryLock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Runs a {@link SpeedLayer} for the active deployment, and keeps that of an earlier deployment
 * running while a server still uses it. It then deletes the earlier deployment's topics and local
 * state. A background thread polls the lake; the public methods may be called from any thread.
 */
public final class SpeedService implements AutoCloseable {
  private final KafkaClientFactory kafka;
  private final Consumer<String> alarm;
  private final TopicAdmin topics;
  private final StateDirectoryLock stateDirectoryLock;
  private final Map<String, SpeedLayer> layers = new ConcurrentHashMap<>();
  private final CompletableFuture<Void> failure = new CompletableFuture<>();
  private final PeriodicTask deploymentTask;
  private Project project;
  private long lastSeenVersion = -1;
  private boolean isCleanupComplete;

  /**
   * Locks a state directory and starts the speed layer of the active deployment.
   *
   * @param project its plan runs only until a batch view is published; from then on, the definition
   *     of the latest batch view does
   * @param kafka the cluster that has the source topics
   * @param alarm receives a message, on a stream thread, when a record fails a blocking check
   * @throws dev.tandem.features.error.TandemException if the lake or Kafka is unavailable
   */
  public SpeedService(Project project, KafkaClientFactory kafka, Consumer<String> alarm) {
    this.project = project;
    this.kafka = kafka;
    this.alarm = alarm;
    this.topics = kafka.createTopicAdmin();
    this.stateDirectoryLock = StateDirectoryLock.acquire(project.getSpeedStateDirectory());
    startActiveDeployment();
    this.deploymentTask =
        new PeriodicTask(
            "speed-editions",
            Duration.ofMillis(500),
            () -> {
              startActiveDeployment();
              removeUnusedDeployments();
            });
  }

  /**
   * Returns a future that fails if the active deployment's layer stops on an error. It never
   * completes normally.
   */
  public CompletableFuture<Void> getFailure() {
    return failure;
  }

  @Override
  public void close() {
    deploymentTask.stop();
    topics.close();
    deploymentTask.close();
    layers.values().forEach(SpeedLayer::close);
    stateDirectoryLock.close();
  }

  private void startActiveDeployment() {
    long latestVersion = project.lake().getCatalog().getLatestVersion();
    if (latestVersion != lastSeenVersion) {
      project = project.loadActiveDeployment();
      layers.computeIfAbsent(
          project.getSpeedName(),
          _ -> new SpeedLayer(project, kafka, stateDirectoryLock.directory(), alarm));
      lastSeenVersion = latestVersion;
      isCleanupComplete = false;
    }
    CompletableFuture<Void> layerFailure =
        requireNonNull(layers.get(project.getSpeedName())).getFailure();
    if (layerFailure.isCompletedExceptionally()) {
      failure.completeExceptionally(layerFailure.exceptionNow());
    }
  }

  private void removeUnusedDeployments() {
    if (isCleanupComplete) {
      return;
    }
    DeploymentResourceAdmin deployments = topics.getDeploymentAdmin();
    for (String name : List.copyOf(layers.keySet())) {
      if (!name.equals(project.getSpeedName())
          && deployments.countMembers(DeploymentResourceAdmin.getServerGroup(name)) == 0) {
        requireNonNull(layers.remove(name)).close();
      }
    }
    stateDirectoryLock.retainOnly(layers::containsKey);
    Map<String, List<String>> earlierResources = deployments.listEarlier(project);
    // If a batch view was published meanwhile, the list may include the topics of its deployment.
    isCleanupComplete =
        project.lake().getCatalog().getLatestVersion() == lastSeenVersion
            && deployments.deleteUnused(earlierResources)
            && layers.size() == 1;
  }
}

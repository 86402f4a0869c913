package dev.tandem.serving;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Serves the active deployment. When a batch view of another deployment is published, it starts a
 * second {@link ServingLayer}, and cuts over once that one includes the same records. Thread-safe.
 */
public final class ServingService implements AutoCloseable {

  private final KafkaClientFactory kafka;
  private final OnlineStore store;
  private final Consumer<String> alarm;
  private final ServingMetrics metrics = new ServingMetrics(this::getAlertStatus);
  private final VisibilityWaiters waiters = new VisibilityWaiters(this::getActiveVisibility);
  private final PeriodicTask deploymentTask;
  private final SwappableReference<ServingLayer> active;
  private volatile @Nullable ServingLayer pendingLayer;
  private volatile Supplier<AlertStatus> alertStatus = () -> AlertStatus.NONE;
  private volatile AlertSnapshotReader alertSnapshotReader =
      _ -> AlertSnapshotReader.Snapshot.EMPTY;
  private long lastSeenVersion = -1;

  /**
   * Starts serving the lake's active deployment, or the definition of {@code project} until a batch
   * view is published. It returns before the server is ready.
   *
   * @param store holds the batch views; the caller closes it after this service
   * @param alarm receives a message, on a background thread, if a cutover changes values for no
   *     known reason
   * @throws dev.tandem.features.error.TandemException if the topics cannot be created
   */
  public ServingService(
      Project project, KafkaClientFactory kafka, OnlineStore store, Consumer<String> alarm) {
    this.kafka = kafka;
    this.store = store;
    this.alarm = alarm;
    this.active =
        new SwappableReference<>(
            new ServingLayer(project.loadActiveDeployment(), kafka, store, alarm));
    active.get().setMetrics(metrics);
    getActiveVisibility().setProgressListener(waiters::completeSatisfied);
    this.deploymentTask =
        new PeriodicTask(
            "serving-editions", Duration.ofMillis(200), this::activateLatestDeployment);
  }

  /**
   * Applies {@code action} to the active layer, which stays open until it returns. The function
   * must not retain the layer for lookups, because a cutover closes it.
   */
  public <T> T withActiveLayer(Function<ServingLayer, T> action) {
    return active.read(action);
  }

  /**
   * Returns the active layer's status, without blocking. A batch view of another deployment counts
   * as refused only if that deployment's layer refuses it.
   */
  public ServerStatus getStatus() {
    ServingLayer nextLayer = pendingLayer;
    ServingLayer layer = active.get();
    BatchViewManager.Refusal refusal = (nextLayer == null ? layer : nextLayer).getRefusal();
    return layer.getStatus(refusal == null || refusal.isDefinitionMismatch() ? null : refusal);
  }

  /** Returns what the next deployment is waiting for, or null if none is pending. */
  public @Nullable String describePendingDeployment() {
    ServingLayer nextLayer = pendingLayer;
    return nextLayer == null
        ? null
        : Objects.requireNonNullElse(
            nextLayer.getStatus().problem(), "The cutover is about to start.");
  }

  /** Returns the health of the alerts, without blocking. */
  public AlertStatus getAlertStatus() {
    return alertStatus.get();
  }

  /** Sets the source of {@link #getAlertStatus}. {@code supplier} must not block. */
  public void setAlertStatusSupplier(Supplier<AlertStatus> supplier) {
    alertStatus = supplier;
  }

  public AlertSnapshotReader getAlertSnapshotReader() {
    return alertSnapshotReader;
  }

  /** Sets the source of the alerts that {@code /v1/alerts} lists. The default lists none. */
  public void setAlertSnapshotReader(AlertSnapshotReader reader) {
    alertSnapshotReader = reader;
  }

  public VisibilityWaiters getWaiters() {
    return waiters;
  }

  public ServingMetrics getMetrics() {
    return metrics;
  }

  /** Returns whether a lookup may block on the network. */
  public boolean isStoreRemote() {
    return store.isRemote();
  }

  @Override
  public void close() {
    deploymentTask.close();
    Optional.ofNullable(pendingLayer).ifPresent(ServingLayer::close);
    active.get().close();
  }

  private VisibilityTracker getActiveVisibility() {
    return active.get().getVisibility();
  }

  /** Prepares the latest deployment, and cuts over to it once it is ready. */
  private void activateLatestDeployment() {
    ServingLayer activeLayer = active.get();
    Project project = activeLayer.getProject();
    long version = project.lake().getCatalog().getLatestVersion();
    if (version != lastSeenVersion) {
      project
          .lake()
          .getCatalog()
          .findLatestIntact()
          .ifPresent(latest -> prepareDeployment(project, latest));
      lastSeenVersion = version;
    }
    ServingLayer nextLayer = pendingLayer;
    SwappableReference.Entry<ServingLayer> previousEntry = active.getEntry();
    if (nextLayer != null
        && canReplace(nextLayer, activeLayer)
        && nextLayer.tryCutOverFrom(
            activeLayer,
            () -> {
              nextLayer.setMetrics(metrics);
              nextLayer.getVisibility().setProgressListener(waiters::completeSatisfied);
              active.swap(nextLayer);
              pendingLayer = null;
              waiters.completeSatisfied();
            })) {
      previousEntry.awaitReaders().destroy();
    }
  }

  /** A deployment that is not ready may still replace one that has no merged view to serve. */
  private static boolean canReplace(ServingLayer nextLayer, ServingLayer activeLayer) {
    return nextLayer.getStatus().isReady() || activeLayer.getSourceStatuses().isEmpty();
  }

  private void prepareDeployment(Project project, Manifest latest) {
    ServingLayer nextLayer = pendingLayer;
    if (nextLayer != null && !nextLayer.getProject().hasDeploymentOf(latest)) {
      pendingLayer = null;
      nextLayer.destroy();
    }
    if (pendingLayer == null && !project.hasDeploymentOf(latest)) {
      pendingLayer =
          new ServingLayer(project.withDeployment(latest.deployment()), kafka, store, alarm);
    }
  }
}

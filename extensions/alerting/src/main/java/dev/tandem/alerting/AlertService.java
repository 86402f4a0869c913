package dev.tandem.alerting;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.kafka.GroupMembership;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.serving.AlertStatus;
import dev.tandem.serving.ServingLayer;
import dev.tandem.serving.ServingService;
import dev.tandem.storage.Project;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Runs an {@link AlertEvaluator} for the active deployment on a background thread, while this
 * server is the elected leader.
 */
public final class AlertService implements AutoCloseable {
  /** A server that is not ready for this long leaves the leader election. */
  private static final Duration UNREADY_TIMEOUT = Duration.ofSeconds(5);

  private final ServingService service;
  private final KafkaClientFactory kafka;
  private final AlertMonitor monitor;
  private final PeriodicTask evaluationTask;
  private volatile boolean closing;
  private volatile @Nullable String lastFailure;
  private @Nullable Project checkedProject;
  private boolean stateTopicExists;
  private long lastReadyNanos;
  private volatile @Nullable GroupMembership membership;
  private @Nullable AlertEvaluator evaluator;

  /**
   * Starts the background threads, and registers the alert status with {@code service}. An
   * evaluation failure is reported in that status and retried.
   *
   * @param service supplies the active serving layer; close it after this object
   * @param kafka creates the clients, which {@link #close} closes
   */
  public AlertService(ServingService service, KafkaClientFactory kafka) {
    this.service = service;
    this.kafka = kafka;
    this.monitor = new AlertMonitor(() -> service.withActiveLayer(ServingLayer::getProject), kafka);
    service.setAlertStatusSupplier(
        () -> new AlertStatus(isLeading(), lastFailure, monitor.getProgress()));
    this.evaluationTask =
        new PeriodicTask(
            "alerts", Duration.ofMillis(250), () -> service.withActiveLayer(this::runRound));
  }

  /** Abandons a round in progress. The next leader repeats it from the last commit. */
  @Override
  public void close() {
    closing = true;
    // Ends a wait for Kafka or the online store.
    evaluationTask.interrupt();
    evaluationTask.close();
    monitor.close();
    closeEvaluator();
    if (membership != null) {
      membership.close();
    }
  }

  private boolean runRound(ServingLayer layer) {
    Project project = layer.getProject();
    if (!stateTopicExists && !project.equals(checkedProject)) {
      // Check the topic and not the definition: removed alerts still have to be resolved.
      try (TopicAdmin topics = kafka.createTopicAdmin()) {
        stateTopicExists =
            !topics.getLastStableOffsets(project.getAlertStateTopic()).topicId().isEmpty();
      }
      checkedProject = project;
    }
    boolean ready = stateTopicExists && layer.getStatus().isReady();
    if (ready) {
      lastReadyNanos = System.nanoTime();
      membership =
          membership != null
              ? membership
              : new GroupMembership(
                  kafka, project.getAlertsTopic() + "-leader", project.getAlertStateTopic());
    } else if (membership != null
        && System.nanoTime() - lastReadyNanos > UNREADY_TIMEOUT.toNanos()) {
      membership.close();
      membership = null;
    }
    if (!isLeading() || (evaluator != null && !evaluator.getLayer().equals(layer))) {
      lastFailure = null;
      closeEvaluator();
    } else if (ready) {
      try {
        if (evaluator == null) {
          evaluator =
              new AlertEvaluator(
                  layer,
                  kafka,
                  () -> closing || !isLeading() || !service.withActiveLayer(layer::equals));
        }
        evaluator.runRound();
        lastFailure = null;
      } catch (RuntimeException e) {
        // An interrupted thread cannot close Kafka's clients, so close() does it.
        if (!closing) {
          closeEvaluator();
        }
        if (!(e instanceof CancellationException)) {
          lastFailure = String.valueOf(e.getMessage());
          throw e;
        }
      }
    }
    return true;
  }

  private boolean isLeading() {
    GroupMembership member = membership;
    return member != null && member.isLeader();
  }

  private void closeEvaluator() {
    if (evaluator != null) {
      evaluator.close();
      evaluator = null;
    }
  }
}

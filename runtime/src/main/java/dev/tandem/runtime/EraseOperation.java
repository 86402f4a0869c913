package dev.tandem.runtime;

import dev.tandem.batch.BatchRun;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.EntityPattern;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.LocalFiles;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Operations#eraseEntity}. It erases the lake, waits for the cutover to a new
 * deployment, deletes the state of earlier deployments and the records in the source topics, and
 * lists what remains.
 */
record EraseOperation(OperationContext context, EraseListener listener) {
  private static final Duration CUTOVER_TIMEOUT = Duration.ofMinutes(5);

  private static final String STATE_IN_USE_MESSAGE =
      "The lake is erased, but a server or speed layer still has the earlier state. It is removed"
          + " after their cutover; 'tandem status' says what they wait for.";

  EraseResult run(Map<String, Object> entity, Overrides overrides) {
    if (entity.isEmpty()) {
      throw new UsageException("The entity to erase needs the value of at least one column.");
    }
    Project active = context.project().loadActiveDeployment();
    try (KafkaConnection connection = context.connectIfUsed()) {
      KafkaClientFactory kafka = connection.getClientFactory();
      KafkaConnection.claimNamespace(context.workspace(), active, kafka);
      SourceTopicErasure topics =
          new SourceTopicErasure(
              active,
              context.project().plan(),
              kafka,
              KafkaConnection.findEmbeddedDirectory(context.workspace()).orElse(null));
      BatchRun.Options options = overrides.toRunOptions(Micros.now(), false);
      BatchRun.ErasureOutcome erased =
          context.runOnCluster(spark ->
              BatchRun.eraseEntity(spark, active, kafka, entity, options, topics::checkDeletable));
      listener.onLakeErased(erased.getRecordCounts());
      Manifest batchView = erased.batchView();
      // This runs even if no record matched, so that a repeated call completes an interrupted one.
      if (batchView != null && batchView.deployment().erasureCount() > 0) {
        listener.onCutover(batchView, context.awaitCutover(batchView));
        deleteEarlierDeployments(active.withDeployment(batchView.deployment()), kafka);
        deleteEarlierRedisData(active, batchView);
      }
      RemainingData remaining = new RemainingData(active, new EntityPattern(entity.values()));
      Map<String, Long> deletedByTopic =
          topics.deleteRecords(erased.result().topicRecords(), batchView, remaining);
      remaining.addResult(erased.result());
      if (kafka != null) {
        remaining.searchAlerts(kafka);
      }
      remaining.searchFiles();
      return new EraseResult(erased.getRecordCounts(), deletedByTopic, remaining.listEntries());
    }
  }

  /**
   * Deletes the topics and the unlocked local state of the deployments before that of {@code
   * project}. A running process deletes its own local state at its cutover.
   */
  private static void deleteEarlierDeployments(
      Project project, @Nullable KafkaClientFactory kafka) {
    if (kafka != null) {
      try (TopicAdmin topics = kafka.createTopicAdmin()) {
        Polling.waitUntil(
            () ->
                topics
                    .getDeploymentAdmin()
                    .deleteUnused(topics.getDeploymentAdmin().listEarlier(project)),
            CUTOVER_TIMEOUT,
            () -> STATE_IN_USE_MESSAGE);
      }
    }
    String activeName = project.getSpeedName();
    StateDirectory.retainLayerState(
        project, name -> name.equals(activeName) || name.startsWith(activeName + "-"));
    LocalFiles.delete(project.stateDirectory().resolve("parity"));
  }

  private void deleteEarlierRedisData(Project project, Manifest batchView) {
    context
        .workspace()
        .openRedisStore(project)
        .ifPresent(store -> {
          try (store) {
            Polling.waitUntil(
                () -> store.retainOnly(project.lake(), batchView.aggregations()),
                CUTOVER_TIMEOUT,
                () -> STATE_IN_USE_MESSAGE);
          }
        });
  }
}

package dev.tandem.runtime;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state that all operations on one project share.
 *
 * @param project the project with the definition file's plan, which may not be the active one
 * @param sharedSpark a runtime that outlives each operation; null to start one for each
 */
record OperationContext(
    Workspace workspace,
    Project project,
    ProgressListener progress,
    @Nullable SparkRuntime sharedSpark) {
  /** The system property in which the launcher names the jar that executors need. */
  private static final String JOB_JAR_PROPERTY = "tandem.job";

  /** Runs a job that reads only the lake on the configured cluster, or locally if there is none. */
  <T> T runOnCluster(Function<SparkRuntime, T> job) {
    if (sharedSpark != null) {
      return job.apply(sharedSpark);
    }
    Map<String, String> settings = new HashMap<>(workspace.getSettings().getGroup("spark"));
    String jobJar = System.getProperty(JOB_JAR_PROPERTY);
    if (jobJar != null && !settings.getOrDefault("master", "local").startsWith("local")) {
      settings.merge("jars", jobJar, (configured, added) -> configured + "," + added);
    }
    try (SparkRuntime spark = new SparkRuntime(project, settings, progress::onProgress)) {
      return job.apply(spark);
    }
  }

  /** Runs a job that needs this machine's files in a local Spark, whatever the settings say. */
  <T> T runLocally(Function<SparkRuntime, T> job) {
    if (sharedSpark != null) {
      return job.apply(sharedSpark);
    }
    try (SparkRuntime spark = SparkRuntime.createLocal(project, progress::onProgress)) {
      return job.apply(spark);
    }
  }

  /** See {@link KafkaConnection#connectIfUsed}. */
  KafkaConnection connectIfUsed() {
    return KafkaConnection.connectIfUsed(workspace, progress);
  }

  /** See {@link KafkaConnection#claimNamespace}. */
  void claimNamespace(@Nullable KafkaClientFactory kafka) {
    KafkaConnection.claimNamespace(workspace, project, kafka);
  }

  /** See {@link Operations#awaitCutover}. */
  boolean awaitCutover(Manifest batchView) {
    Optional<TandemClient> server = TandemClient.find(workspace);
    server.ifPresent(client -> client.awaitBatchView(batchView.version(), progress));
    return server.isPresent();
  }
}

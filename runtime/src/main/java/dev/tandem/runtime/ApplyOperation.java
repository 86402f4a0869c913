package dev.tandem.runtime;

import dev.tandem.batch.BatchRun;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.parity.ParityChecker;
import dev.tandem.parity.ParityReport;
import dev.tandem.parity.RecordSample;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Implements {@link Operations#apply}. */
record ApplyOperation(OperationContext context, ApplyListener listener) {
  private static final int SAMPLED_RECORDS = 5_000;
  private static final int GENERATED_RECORDS = 1_000;

  ApplyResult run(boolean skipParity, Overrides overrides) {
    Project project = context.project();
    BatchRun.Options options = overrides.toRunOptions(Micros.now(), false);
    try (KafkaConnection connection = context.connectIfUsed()) {
      KafkaClientFactory kafka = connection.getClientFactory();
      context.claimNamespace(kafka);
      publishServedDefinition(kafka, options);
      DeploymentDiff diff = DeploymentDiff.of(context.workspace(), project);
      listener.onDiffComputed(diff);
      if (!diff.changed()) {
        return new ApplyResult(diff, null, null);
      }
      ParityReport parity = !skipParity && diff.buildsAnyView() ? requireParity(kafka) : null;
      return new ApplyResult(diff, parity, publish(project, kafka, options));
    }
  }

  /**
   * If a server is running and the lake has no batch view, publishes one for that server's
   * definition, so that a rollback has a batch view to restore.
   */
  private void publishServedDefinition(
      @Nullable KafkaClientFactory kafka, BatchRun.Options options) {
    Project project = context.project();
    TandemClient.find(context.workspace())
        .filter(_ -> project.lake().getCatalog().getLatestVersion() == 0)
        .map(server -> project.withPlan(DefinitionCompiler.compile(server.getDefinition())))
        .ifPresent(served -> publish(served, kafka, options));
  }

  private Manifest publish(
      Project project, @Nullable KafkaClientFactory kafka, BatchRun.Options options) {
    return context.runOnCluster(spark -> BatchRun.apply(spark, project, kafka, options).manifest());
  }

  private ParityReport requireParity(@Nullable KafkaClientFactory kafka) {
    Project project = context.project();
    ParityReport report =
        context.runLocally(spark -> {
          RecordSample sample = RecordSample.ofProject(spark, project, kafka, SAMPLED_RECORDS);
          return ParityChecker.of(spark, project)
              .checkSample(
                  sample.size() > 0
                      ? sample
                      : RecordSample.generate(project.plan(), GENERATED_RECORDS, 1),
                  new ParityChecker.Options(1, 1, Duration.ofMinutes(1)));
        });
    listener.onParityChecked(report);
    if (!report.isPassing()) {
      throw new TandemException(
          ErrorCode.CHECK_FAILED,
          "The paths do not agree under the new definition, so the old one stays active.");
    }
    return report;
  }
}

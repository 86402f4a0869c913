package dev.tandem.runtime;

import dev.tandem.alerting.AlertTopics;
import dev.tandem.batch.alert.AlertReplayJob;
import dev.tandem.batch.lake.LakeSnapshot;
import dev.tandem.batch.lake.QuarantineQuery;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Source;
import dev.tandem.freshness.FreshnessAdvisor;
import dev.tandem.freshness.FreshnessReport;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.serving.AlertSnapshotReader;
import dev.tandem.storage.report.QuarantineSummary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * Implements the methods of {@link Operations} that only read the lake and the topics. Those that
 * can validate their request do so before they connect, since that may start the embedded broker.
 */
record QueryOperations(OperationContext context) {
  TrainingSetJob.Result buildTrainingSet(TrainingSetJob.Request request) {
    return context.runOnCluster(spark -> {
      try (TrainingSetJob job = new TrainingSetJob(spark, context.project(), request);
          KafkaConnection connection = context.connectIfUsed()) {
        return job.build(connection.getClientFactory());
      }
    });
  }

  FreshnessReport measureFreshness(FreshnessAdvisor.Request request) {
    return context.runOnCluster(spark -> {
      FreshnessAdvisor advisor = new FreshnessAdvisor(spark, context.project(), request);
      try (KafkaConnection connection = context.connectIfUsed()) {
        return advisor.computeReport(spark, connection.getClientFactory());
      }
    });
  }

  Map<String, QuarantineSummary> summarizeQuarantine(List<Source> sources, int recordsPerReason) {
    try (KafkaConnection connection = context.connectIfUsed()) {
      return context.runOnCluster(spark -> {
        Map<String, QuarantineSummary> summaries = new LinkedHashMap<>();
        for (Source source : sources) {
          summaries.put(
              source.name(),
              LakeSnapshot.read(
                  spark,
                  context.project(),
                  connection.getClientFactory(),
                  snapshot ->
                      QuarantineQuery.summarize(
                          spark, snapshot.buildEventTable(source), recordsPerReason)));
        }
        return summaries;
      });
    }
  }

  Map<String, Long> replayAlerts(OptionalLong until, Consumer<AlertEvent> consumer) {
    if (context.project().plan().alerts().isEmpty()) {
      throw new UsageException(
          "No view declares 'alerts'. Add some, as in 'alerts: {busy: {when: uses_5m > 10, every:"
              + " 1m}}'.");
    }
    try (KafkaConnection connection = context.connectIfUsed()) {
      return context.runOnCluster(spark ->
          AlertReplayJob.run(
              spark, context.project(), connection.getClientFactory(), until, consumer));
    }
  }

  List<AlertEvent> listCurrentAlerts() {
    try (KafkaConnection connection = context.connectIfUsed()) {
      KafkaClientFactory kafka = connection.getClientFactory();
      if (kafka == null) {
        return List.of();
      }
      AlertSnapshotReader.Snapshot snapshot = AlertTopics.readSnapshot(context.project(), kafka);
      List<AlertEvent> events = new ArrayList<>(snapshot.firing());
      events.addAll(snapshot.errors());
      return events;
    }
  }
}

package dev.tandem.batch;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.quality.HistoryOverlap;
import dev.tandem.batch.internal.view.ReusePlan;
import dev.tandem.batch.lake.EventCounts;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.lake.EventTableUpdater;
import dev.tandem.batch.lake.LakeSnapshot;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.lake.Readmission;
import dev.tandem.batch.lake.TopicArchiver;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The first half of a batch run: archives each source's topic, applies the quality gate, and
 * updates the event tables. The caller holds the lake's lock.
 */
final class SourceIngestion {
  private final SparkRuntime sparkRuntime;
  private final Project project;
  private final @Nullable KafkaClientFactory kafka;
  private final @Nullable Manifest previousView;
  private final BatchRun.Options options;
  private final boolean ingestsAllSources;
  private final Set<String> advancedSources;

  /**
   * Prepares the ingestion for one batch view.
   *
   * @param previousView the latest batch view; null for none
   * @param ingestsAllSources true to ingest the new records of every source; false to keep the
   *     cutoff offsets of {@code previousView} for each source whose topic is unchanged
   * @param advancedSources the names of the sources whose new records are ingested in either case
   */
  SourceIngestion(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      @Nullable Manifest previousView,
      BatchRun.Options options,
      boolean ingestsAllSources,
      Set<String> advancedSources) {
    this.sparkRuntime = sparkRuntime;
    this.project = project;
    this.kafka = kafka;
    this.previousView = previousView;
    this.options = options;
    this.ingestsAllSources = ingestsAllSources;
    this.advancedSources = advancedSources;
  }

  /**
   * Returns the event table of each source, by source name.
   *
   * @param reusePlan names the event tables that are reused as they are
   * @throws TandemException if a check blocks the run
   */
  Map<String, EventTable> updateEventTables(ReusePlan reusePlan, RunReportBuilder reportBuilder) {
    checkBeforeTopicChange();
    Map<Source, RawTable> rawTables =
        archiveAndCheck(reportBuilder, source -> new RawTable(sparkRuntime, project, source));
    Map<String, EventTable> tables = new LinkedHashMap<>();
    rawTables.forEach((source, raw) -> {
      Manifest.SourceCutoff reusedCutoff = reusePlan.sourceCutoffs().get(source.name());
      EventTable table =
          reusedCutoff != null
              ? EventTable.openAt(project, raw, reusedCutoff)
              : EventTableUpdater.update(
                  sparkRuntime, project, raw, options.full() || !ingestsAllSources);
      if (!options.accept()) {
        reportBuilder.checkOverlap(source, table, previousView);
      }
      reportBuilder.recordEventTable(source, table);
      tables.put(source.name(), table);
    });
    return tables;
  }

  /**
   * If a source's topic has changed, runs the checks on a snapshot. Once that topic is archived its
   * records count under the active definition too, so a refusal has to come first.
   */
  private void checkBeforeTopicChange() {
    Manifest activeView = previousView;
    List<Source> sources = project.plan().sources();
    if (activeView == null
        || sources.stream()
            .allMatch(source ->
                !activeView.sources().containsKey(source.name()) || hasUnchangedTopic(source))) {
      return;
    }
    sparkRuntime.reportProgress("Checking the new topics before they are archived");
    Function<LakeSnapshot, List<EventCounts>> check =
        snapshot -> {
          RunReportBuilder reportBuilder = new RunReportBuilder(sparkRuntime, project.lake());
          archiveAndCheck(reportBuilder, snapshot::getRawTable);
          List<EventCounts> counts = new ArrayList<>();
          for (Source source : sources) {
            boolean checksOverlap =
                !options.accept() && HistoryOverlap.isPossible(snapshot.getRawTable(source));
            if (checksOverlap || activeView.findEventIds(source).isEmpty()) {
              EventTable table = snapshot.buildEventTable(source);
              if (checksOverlap) {
                reportBuilder.checkOverlap(source, table, activeView);
              }
              counts.add(table.getAddedCounts());
            }
          }
          return counts;
        };
    sparkRuntime.runWithoutProgress(() -> LakeSnapshot.read(sparkRuntime, project, null, check));
  }

  private Map<Source, RawTable> archiveAndCheck(
      RunReportBuilder reportBuilder, Function<Source, RawTable> openRawTable) {
    Map<Source, RawTable> rawTables = new LinkedHashMap<>();
    for (Source source : project.plan().sources()) {
      RawTable raw = openRawTable.apply(source);
      rawTables.put(source, raw);
      Manifest.SourceCutoff previousCutoff =
          previousView == null ? null : previousView.sources().get(source.name());
      if (!ingestsAllSources
          && previousCutoff != null
          && hasUnchangedTopic(source)
          && !advancedSources.contains(source.name())) {
        raw.limitTo(previousCutoff.lastIngestBatch());
      } else {
        if (kafka != null) {
          TopicArchiver.archiveSource(sparkRuntime, raw, kafka, options.acceptLoss());
          if (options.full()) {
            Readmission.readmitRecords(sparkRuntime, raw, kafka);
          }
        }
        reportBuilder.checkNewRecords(
            source,
            raw,
            previousCutoff == null ? 0 : previousCutoff.lastIngestBatch(),
            ingestsAllSources,
            options.accept());
      }
      if (previousCutoff != null) {
        reportBuilder.checkPublishedRecords(
            source, raw, previousCutoff.lastIngestBatch(), getActivePlan(), options.accept());
      }
    }
    reportBuilder.throwIfBlocked();
    return rawTables;
  }

  private boolean hasUnchangedTopic(Source source) {
    return getActivePlan().getSource(source.name()).topic().equals(source.topic());
  }

  /** Returns the plan of the latest batch view, which must exist. */
  private Plan getActivePlan() {
    return project.withDeployment(requireNonNull(previousView).deployment()).plan();
  }
}

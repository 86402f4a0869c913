package dev.tandem.batch;

import dev.tandem.batch.BatchRun.Options;
import dev.tandem.batch.BatchRun.Result;
import dev.tandem.batch.internal.view.BatchViewJob;
import dev.tandem.batch.internal.view.ReusePlan;
import dev.tandem.batch.lake.EventCounts;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.lake.TopicArchiver;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.RemovedName;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.report.RunReport;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Builds and publishes one batch view for {@link BatchRun}. The caller holds the lake's lock. Not
 * thread-safe, and used for one publication.
 */
final class BatchViewPublisher {
  private final SparkRuntime sparkRuntime;
  private final Project project;
  private final Lake lake;
  private final @Nullable KafkaClientFactory kafka;
  private final @Nullable Manifest previousView;
  private final long version;
  private final Manifest.Deployment deployment;

  /**
   * Prepares the next batch view.
   *
   * @param kafka null to use only the records in the lake
   * @param replacesDamagedManifest whether to ignore the latest manifest, which cannot be read
   * @throws UsageException if the lake belongs to a project of another name
   */
  BatchViewPublisher(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      boolean replacesDamagedManifest) {
    this.sparkRuntime = sparkRuntime;
    this.lake = project.lake();
    this.kafka = kafka;
    this.previousView =
        replacesDamagedManifest ? null : lake.getCatalog().findLatest().orElse(null);
    String name =
        previousView == null
            ? project.plan().name()
            : project.withDeployment(previousView.deployment()).plan().name();
    if (!name.equals(project.plan().name())) {
      throw new UsageException(
          "The project in this lake is called "
              + name
              + ", and its topics and stores use that name, by which an erasure finds them."
              + " Put 'name: "
              + name
              + "' back, or give the new name a lake of its own.");
    }
    this.version = lake.getCatalog().getLatestVersion() + 1;
    this.deployment =
        Manifest.Deployment.createNext(
            previousView, project.plan(), lake.readTombstones().tombstones().size(), version);
    this.project = project.withDeployment(deployment);
  }

  /**
   * Publishes a batch view with the cutoff offsets and as-of time of the latest one. An as-of time
   * in the future is replaced by the current time.
   *
   * @param advancedSources the names of the sources whose new records are included nevertheless
   */
  Result republish(Options options, Set<String> advancedSources) {
    return publish(
        previousView == null
            ? options
            : new Options(
                Math.min(previousView.asOf(), Micros.now()),
                options.full(),
                options.acceptLoss(),
                options.accept()),
        false,
        advancedSources);
  }

  /**
   * Ingests the new records of every source, and publishes a batch view.
   *
   * @throws UsageException if the definition has a {@link RemovedName}
   */
  Result publishNewRecords(Options options) {
    if (previousView != null) {
      RemovedName.requireNone(
          project.withDeployment(previousView.deployment()).plan(), project.plan());
    }
    return publish(options, true, Set.of());
  }

  /** Returns the batch view that was the latest before this publication; null for none. */
  @Nullable Manifest getPreviousView() {
    return previousView;
  }

  private Result publish(Options options, boolean ingestsAllSources, Set<String> advancedSources) {
    ReusePlan reusePlan =
        ingestsAllSources || !advancedSources.isEmpty()
            ? ReusePlan.FULL_REBUILD
            : ReusePlan.of(project, previousView);
    Plan plan = project.plan();
    long startedAt = Micros.now();
    warnOfUnknownSources();
    // Read before the cutoff offsets, so that each earlier event batch derives from a record that
    // the batch view covers.
    LogPosition speedOffsets = readSpeedOffsets(ingestsAllSources);
    RunReportBuilder reportBuilder = new RunReportBuilder(sparkRuntime, lake);
    Map<String, EventTable> tables =
        new SourceIngestion(
                sparkRuntime,
                project,
                kafka,
                previousView,
                options,
                ingestsAllSources,
                advancedSources)
            .updateEventTables(reusePlan, reportBuilder);
    boolean hasNewErasure = hasNewErasure();
    sparkRuntime.deleteClusterScratchBefore(hasNewErasure ? startedAt : startedAt - 7 * Micros.DAY);
    if (hasNewErasure) {
      lake.deleteSamples();
    }
    RawTable lookupLog =
        TopicArchiver.archiveLookupLog(sparkRuntime, project, ingestsAllSources ? kafka : null);
    sparkRuntime.reportProgress("Building batch view " + version);
    BatchViewJob.Result built =
        new BatchViewJob(sparkRuntime, project, tables, previousView, options.asOf(), reusePlan)
            .build(version + "-" + UUID.randomUUID());
    Map<String, Manifest.SourceCutoff> cutoffs = new LinkedHashMap<>();
    tables.forEach((name, table) -> cutoffs.put(name, table.getCutoff()));
    Manifest manifest =
        new Manifest(
            version,
            previousView == null || hasNewErasure ? 0 : previousView.version(),
            deployment,
            options.asOf(),
            plan.getEarliestLookupTime(options.asOf()),
            startedAt,
            cutoffs,
            speedOffsets,
            built.aggregations(),
            built.ids(),
            built.correctionReasons(),
            findInheritedRollback());
    lake.getCatalog().publish(manifest);
    RunReport report = reportBuilder.storePublishedReport(version, built.features());
    Map<String, EventCounts> counts = new LinkedHashMap<>();
    tables.forEach((name, table) -> counts.put(name, table.takeUnreportedCounts()));
    if (ingestsAllSources) {
      compactTables(tables.values(), lookupLog);
    }
    return new Result(manifest, counts, built.eventsRead(), report);
  }

  /** Returns the rollback to record. It is inherited until another definition becomes active. */
  private Manifest.@Nullable Rollback findInheritedRollback() {
    return previousView == null
            || !previousView.deployment().definition().equals(deployment.definition())
        ? null
        : previousView.lastRollback();
  }

  /** Returns whether an entity has been erased since the latest batch view. */
  boolean hasNewErasure() {
    return deployment.erasureCount()
        > (previousView == null ? 0 : previousView.deployment().erasureCount());
  }

  /**
   * Compacts the tables. A failure is only reported, because the batch view is already published.
   */
  private void compactTables(Collection<EventTable> tables, RawTable lookupLog) {
    try {
      tables.forEach(table -> table.compact(sparkRuntime));
      lookupLog.compact();
    } catch (Exception e) {
      LoggerFactory.getLogger(BatchViewPublisher.class).warn("Cannot compact the tables", e);
      sparkRuntime.reportProgress(
          "The batch view is published, but the tables could not be compacted. The next run tries"
              + " again; the log has the cause.");
    }
  }

  private void warnOfUnknownSources() {
    lake.listSourceNames().stream()
        .filter(name ->
            project.plan().sources().stream().noneMatch(source -> source.name().equals(name)))
        .forEach(name ->
            sparkRuntime.reportProgress(
                "The lake has records of a source '"
                    + name
                    + "' that the definition lacks, so no command reads or erases them. If you"
                    + " renamed it, rename its directories in "
                    + lake.root()
                    + " under 'raw' and 'loads' too."));
  }

  private LogPosition readSpeedOffsets(boolean ingestsAllSources) {
    if (kafka == null || (!ingestsAllSources && previousView != null)) {
      return previousView != null && project.isCompatibleWith(previousView)
          ? previousView.speedPosition()
          : LogPosition.START;
    }
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      return topics.getLastStableOffsets(project.getSpeedName());
    }
  }
}

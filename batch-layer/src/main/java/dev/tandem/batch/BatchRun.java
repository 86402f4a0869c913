package dev.tandem.batch;

import dev.tandem.batch.erasure.EntityErasure;
import dev.tandem.batch.erasure.ErasureResult;
import dev.tandem.batch.lake.EventCounts;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.RemovedName;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicRecords;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.ProcessLock;
import dev.tandem.storage.report.RunReport;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The entry points of the batch layer. A batch run has these stages:
 *
 * <ol>
 *   <li>{@link dev.tandem.batch.lake.TopicArchiver} copies new Kafka records to the raw tables.
 *   <li>{@code QualityGate} checks the new records, and can block the run.
 *   <li>{@code DecodeAndDeduplicateJob} decodes them, <b>deduplicates them by id</b>, and appends
 *       them to the event tables.
 *   <li>{@code BatchViewJob} aggregates the events into the files of a batch view.
 *   <li>{@code BatchViewPublisher} publishes the manifest, which makes the batch view visible.
 * </ol>
 *
 * <p>A failed run publishes nothing. Each method holds the lake's lock, and waits for it if another
 * run has it. A {@link SparkRuntime} must be used by one thread at a time.
 */
public final class BatchRun {

  /**
   * The options of a run.
   *
   * @param asOf the batch view's as-of time, in microseconds since the epoch
   * @param full whether to rebuild the event tables from the raw tables
   * @param acceptLoss whether to continue although Kafka has deleted records that were not archived
   * @param accept whether to continue although the quality gate would block the run
   */
  public record Options(long asOf, boolean full, boolean acceptLoss, boolean accept) {
    public Options(long asOf, boolean full, boolean acceptLoss) {
      this(asOf, full, acceptLoss, false);
    }
  }

  /**
   * The result of a run.
   *
   * @param manifest the published batch view
   * @param sources what each event table has gained since the previous run, by source name
   * @param eventsRead the number of events that were read to build the batch view
   */
  public record Result(
      Manifest manifest, Map<String, EventCounts> sources, long eventsRead, RunReport report) {}

  /**
   * The result of an erasure.
   *
   * @param batchView the latest batch view, which lacks the erased records; null if there is none
   */
  public record ErasureOutcome(ErasureResult result, @Nullable Manifest batchView) {
    /** Returns the number of erased records, by source. */
    public Map<String, Long> getRecordCounts() {
      return result.recordCounts();
    }
  }

  private BatchRun() {}

  /**
   * Ingests the new records of every source, and publishes a batch view.
   *
   * @param kafka null to use only the records in the lake
   * @throws UsageException if the definition has a {@link RemovedName}, which needs {@link #apply}
   * @throws TandemException if a check blocks the run, or Kafka has lost unarchived records
   */
  public static Result run(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      Options options) {
    return run(sparkRuntime, project, () -> project, kafka, options);
  }

  /** As {@link #run}, for the definition that is active once the run holds the lock. */
  public static Result runActiveDefinition(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      Options options) {
    return run(sparkRuntime, project, project::loadActiveDeployment, kafka, options);
  }

  private static Result run(
      SparkRuntime sparkRuntime,
      Project project,
      Supplier<Project> projectSupplier,
      @Nullable KafkaClientFactory kafka,
      Options options) {
    sparkRuntime.start();
    try (ProcessLock _ = sparkRuntime.lockLake(project.lake())) {
      return new BatchViewPublisher(
              sparkRuntime,
              projectSupplier.get(),
              kafka,
              options.full() && project.lake().getCatalog().isLatestDamaged())
          .publishNewRecords(options);
    }
  }

  /**
   * Publishes a batch view of the project's definition, with the cutoff offsets and as-of time of
   * the latest batch view. {@link DefinitionChange} states which tables and files it reuses.
   *
   * @param kafka null to use only the records in the lake
   * @throws TandemException if a check blocks the run
   */
  public static Result apply(
      SparkRuntime sparkRuntime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      Options options) {
    try (ProcessLock _ = sparkRuntime.lockLake(project.lake())) {
      return new BatchViewPublisher(sparkRuntime, project, kafka, false)
          .republish(options, Set.of());
    }
  }

  /**
   * Erases an entity from the lake, and publishes a batch view without its records. Unless the
   * quality gate blocks it, that batch view also covers the topics up to the records that the
   * caller will delete.
   *
   * @param anyProject any definition of the project; the erasure uses the active one
   * @param kafka null to use only the records in the lake
   * @param entity the values that identify the entity, by column name
   * @param isDeletable is called once for each topic that has records of the entity, and returns
   *     whether the caller will delete them
   */
  public static ErasureOutcome eraseEntity(
      SparkRuntime sparkRuntime,
      Project anyProject,
      @Nullable KafkaClientFactory kafka,
      Map<String, Object> entity,
      Options options,
      Predicate<TopicRecords> isDeletable) {
    sparkRuntime.start();
    try (ProcessLock _ = sparkRuntime.lockLake(anyProject.lake())) {
      Project project = anyProject.loadActiveDeployment();
      ErasureResult result =
          new EntityErasure(sparkRuntime, project, entity)
              .run(kafka, options.acceptLoss(), isDeletable);
      if (!result.sourcesToAdvance().isEmpty()) {
        BatchViewPublisher advancingPublisher =
            new BatchViewPublisher(sparkRuntime, project, kafka, false);
        try {
          return new ErasureOutcome(
              result, advancingPublisher.republish(options, result.sourcesToAdvance()).manifest());
        } catch (TandemException e) {
          sparkRuntime.reportProgress(
              e.getMessage() + "\nThe erasure continues without the new records.");
        }
      }
      BatchViewPublisher publisher = new BatchViewPublisher(sparkRuntime, project, kafka, false);
      // Bypass the quality gate. It has new records to check only if the lake has no batch view,
      // and lookups already include those records through the speed layer.
      return new ErasureOutcome(
          result,
          publisher.hasNewErasure()
              ? publisher
                  .republish(
                      new Options(options.asOf(), false, options.acceptLoss(), true), Set.of())
                  .manifest()
              : publisher.getPreviousView());
    }
  }
}

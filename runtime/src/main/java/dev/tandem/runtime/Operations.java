package dev.tandem.runtime;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.freshness.FreshnessAdvisor;
import dev.tandem.freshness.FreshnessReport;
import dev.tandem.parity.ParityChecker;
import dev.tandem.parity.ParityReport;
import dev.tandem.storage.LakeIdentity;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.report.QuarantineSummary;
import dev.tandem.storage.report.RunReport;
import dev.tandem.storage.report.SavedReport;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The Java API for everything that the {@code tandem} command does to a project.
 *
 * {@snippet :
 * Workspace workspace = new Workspace(Path.of("shop"), "my-tool", System.getenv());
 * Operations operations = Operations.open(workspace, System.err::println);
 * Manifest batchView = operations.runBatch(BatchRequest.DEFAULT).batchView();
 * operations.awaitCutover(batchView);
 * }
 *
 * <p>An instance keeps the definition that it compiled when it was opened, and holds no resource.
 * Each method blocks, starts Spark and the embedded Kafka broker if it needs them, and stops them
 * before it returns. A JVM has one Spark context, so call one method at a time. Between processes,
 * the operations that write take the lake's lock.
 *
 * <p>A failure that the user can act on is a {@link TandemException}, which Spark may wrap; {@link
 * TandemException#find} unwraps it. Times are microseconds since the epoch.
 */
// Some commands run without Spark's jars, so this class leaves Spark code to the classes it calls.
public final class Operations {
  private final OperationContext context;

  private Operations(OperationContext context) {
    this.context = context;
  }

  /**
   * Opens the project in {@code workspace} with its definition file.
   *
   * @throws UsageException if the definition is missing or invalid
   */
  public static Operations open(Workspace workspace, ProgressListener progress) {
    return open(workspace, workspace.getDefinitionFile(), progress);
  }

  /** As {@link #open(Workspace, ProgressListener)}, with the definition in another file. */
  public static Operations open(
      Workspace workspace, Path definitionFile, ProgressListener progress) {
    return new Operations(
        new OperationContext(workspace, workspace.openProject(definitionFile), progress, null));
  }

  /** Returns the project, whose plan is that of the definition file and may not be active. */
  public Project getProject() {
    return context.project();
  }

  /** Returns what {@link #apply} would build and remove. It changes nothing. */
  public DeploymentDiff planDeployment() {
    return DeploymentDiff.of(context.workspace(), context.project());
  }

  /**
   * Activates the definition: checks its parity, builds the feature views that differ, and
   * publishes a batch view over the same records as the active one. Does not wait for servers.
   *
   * @param skipParity whether to omit the parity check
   * @throws TandemException with {@link ErrorCode#CHECK_FAILED} if the parity check or the quality
   *     gate fails, in which case the active definition is unchanged
   */
  public ApplyResult apply(boolean skipParity, Overrides overrides, ApplyListener listener) {
    return new ApplyOperation(context, listener).run(skipParity, overrides);
  }

  /**
   * Archives the source topics, then builds and publishes a batch view. It uses the active
   * definition if the file's was rolled back. Does not wait for servers.
   *
   * @throws UsageException if the as-of time is more than an hour in the future, or the definition
   *     removes a name, which needs {@link #apply}
   * @throws TandemException if the quality gate blocks the run, or Kafka has deleted records that
   *     were not archived; nothing is published
   */
  public BatchResult runBatch(BatchRequest request) {
    return new BatchOperation(context).run(request);
  }

  /**
   * Publishes the batch view before the latest again, with its definition and a new version. Needs
   * neither Spark nor Kafka, and does not wait for servers.
   *
   * @return the restored batch view
   * @throws TandemException if there is no batch view to restore
   */
  public Manifest rollBack() {
    return new RollbackOperation(context).run();
  }

  /**
   * Blocks until the project's server has loaded {@code batchView} or a later one.
   *
   * @return false, at once, if no server is running or configured
   * @throws TandemException if the server is unreachable, refuses the batch view, or has not loaded
   *     it after an hour
   */
  public boolean awaitCutover(Manifest batchView) {
    return context.awaitCutover(batchView);
  }

  /**
   * Erases an entity's records from the lake, both layers and the topics that Tandem manages, under
   * the active definition. It cannot be rolled back. Calling it again completes an interrupted
   * call.
   *
   * @param entity the column values that select the records, by column name; each has its column's
   *     Java type, as {@link Field#parse} returns it
   * @throws UsageException if {@code entity} is empty
   * @throws TandemException if a running layer has not released its earlier state in five minutes
   */
  public EraseResult eraseEntity(
      Map<String, Object> entity, Overrides overrides, EraseListener listener) {
    return new EraseOperation(context, listener).run(entity, overrides);
  }

  /**
   * Makes this lake the owner of the namespace's topics, after a move or a restore.
   *
   * @param forceRebuild whether to delete the speed layer's topics even if they match the lake
   */
  public ClaimResult claimTopics(boolean forceRebuild) {
    return new ClaimOperation(context).run(forceRebuild);
  }

  /**
   * Appends local files to the lake. Lookups show their events after the next batch run.
   *
   * @param filesBySource the files, by source name
   * @return one outcome for each source
   */
  public List<FileImporter.Result> importFiles(
      Map<String, List<Path>> filesBySource, FileImporter.Options options) {
    new LakeIdentity(context.project()).checkEnvironment();
    return context.runLocally(
        spark -> FileImporter.run(spark, context.project(), filesBySource, options));
  }

  /**
   * Sends the records of local files to their sources' topics, invalid ones too. They are marked as
   * history, so their arrival time is their event time.
   *
   * @param filesBySource the files, by source name
   * @param awaitVisible whether to wait until the running server's lookups show the records
   * @param onSourceSent receives each source's result as soon as Kafka has its records
   * @throws TandemException before anything is sent, if a file is unreadable, or a record is too
   *     large for its topic or does not fit its Avro schema
   */
  public List<SendResult> sendFiles(
      Map<String, List<Path>> filesBySource,
      boolean awaitVisible,
      Consumer<SendResult> onSourceSent) {
    return new SendOperation(context, awaitVisible).sendFiles(filesBySource, onSourceSent);
  }

  /**
   * Sends UTF-8 JSON objects to a source's topic as live events, without validating them first.
   *
   * @param awaitVisible whether to wait until the running server's lookups show the records
   */
  public void sendRecords(String sourceName, List<byte[]> records, boolean awaitVisible) {
    new SendOperation(context, awaitVisible).sendRecords(sourceName, records);
  }

  /** Returns the state of the latest batch view and the latest batch run. */
  public LakeStatus getLakeStatus() {
    return LakeStatus.of(context.project());
  }

  /**
   * Returns the status of the project's server; empty if none is running or configured.
   *
   * @throws TandemException with {@link ErrorCode#UNAVAILABLE} if the server is unreachable
   */
  public Optional<ServerReport> findServerReport() {
    return TandemClient.find(context.workspace())
        .map(server -> new ServerReport(server.url(), server.getJson("/v1/status")));
  }

  /** Returns the reports of the latest {@code maxCount} batch runs, newest first. */
  public List<RunReport> listRunReports(int maxCount) {
    return context.project().lake().runReports().listNewestFirst().limit(maxCount).toList();
  }

  /**
   * Returns the report of a batch run; empty if there was no such run, or its report has expired.
   */
  public Optional<RunReport> findRunReport(long runNumber) {
    return context.project().lake().runReports().find(runNumber);
  }

  /** Writes each requested row with its feature values as of the row's time. */
  public TrainingSetJob.Result buildTrainingSet(TrainingSetJob.Request request) {
    return new QueryOperations(context).buildTrainingSet(request);
  }

  /** Compares the execution paths on {@code input}. A divergence is reported, not thrown. */
  public ParityReport checkParity(ParityInput input, ParityChecker.Options options) {
    return new ParityOperation(context, options).run(input);
  }

  /** Measures how far each live feature would be from its value if only batch runs refreshed it. */
  public FreshnessReport measureFreshness(FreshnessAdvisor.Request request) {
    return new QueryOperations(context).measureFreshness(request);
  }

  /**
   * Groups the quarantined records of each source by reason.
   *
   * @param recordsPerReason how many of the latest records to include for each reason
   * @return the summaries by source name, in the order of {@code sources}
   */
  public Map<String, QuarantineSummary> summarizeQuarantine(
      List<Source> sources, int recordsPerReason) {
    return new QueryOperations(context).summarizeQuarantine(sources, recordsPerReason);
  }

  /**
   * Evaluates the definition's alerts over the stored events, and sends no notification.
   *
   * @param until the last time to evaluate; empty to stop where the events end
   * @param consumer receives each transition and evaluation error, in time order
   * @return the last evaluation time of each alert, by name; empty if there are too few events
   * @throws UsageException if the definition has no alert
   */
  public Map<String, Long> replayAlerts(OptionalLong until, Consumer<AlertEvent> consumer) {
    return new QueryOperations(context).replayAlerts(until, consumer);
  }

  /**
   * Returns the firing alerts, then the evaluation errors, as a server last stored them in Kafka.
   */
  public List<AlertEvent> listCurrentAlerts() {
    return new QueryOperations(context).listCurrentAlerts();
  }

  /**
   * Saves a report in the lake for the web console, unless the definition is not the active one.
   *
   * @param fields the report's JSON fields
   * @param htmlFile a file to which the report is written as one page in either case; null for none
   */
  public void saveReport(
      SavedReport.Kind kind, Map<String, @Nullable Object> fields, @Nullable Path htmlFile) {
    ReportPublisher.save(context.workspace(), context.project(), kind, fields, htmlFile);
  }

  /** Returns an empty group in which to start long-running services. The caller closes it. */
  public ServiceGroup createServiceGroup() {
    return new ServiceGroup(context);
  }

  /**
   * Runs several operations on one local Spark context, which saves starting one for each.
   *
   * @param progress replaces this instance's listener within {@code steps}
   * @param steps receives an instance that is valid until it returns
   */
  public void runWithSharedSpark(ProgressListener progress, Consumer<Operations> steps) {
    try (SparkRuntime spark = SparkRuntime.createLocal(context.project(), progress::onProgress)) {
      steps.accept(
          new Operations(
              new OperationContext(context.workspace(), context.project(), progress, spark)));
    }
  }
}

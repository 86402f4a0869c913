package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.DeploymentResourceAdmin;
import dev.tandem.kafka.GroupMembership;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.FutureAsOfCheck;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one deployment: follows its batch views and its speed topic, and answers lookups from
 * their merge. Thread-safe. The package documentation describes the path of a lookup.
 */
public final class ServingLayer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ServingLayer.class);

  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

  private final Project project;
  private final boolean isStoreRemote;
  private final TopicAdmin topics;
  private final KafkaConsumer<byte[], byte[]> probeConsumer;
  private final GroupMembership membership;
  private final BatchViewManager batchViews;
  private final Consumer<String> alarm;
  private final LookupSampler lookupSampler;
  private final Map<String, SourceLagMonitor> lagMonitors = new LinkedHashMap<>();
  private final PeriodicTask cutoverTask;
  private final VisibilityTracker visibility;
  private final PeriodicTask lagSamplingTask;
  private final PeriodicTask importPollingTask;
  private final PeriodicTask sampleSendingTask;
  private volatile @Nullable ServingMetrics metrics;
  private volatile @Nullable CutoverReport lastCutover;

  /** Starts a layer with an {@link EmbeddedStore}; the other constructor has the details. */
  public ServingLayer(Project project, KafkaClientFactory kafka, Consumer<String> alarm) {
    this(project, kafka, new EmbeddedStore(), alarm);
  }

  /**
   * Creates any missing topics, and starts loading in the background. Lookups fail until a merged
   * view is active; {@link #getStatus} reports the progress.
   *
   * @param store holds the batch views; the caller closes it after this layer
   * @param alarm receives a message, on a background thread, if a cutover changes values for no
   *     known reason
   * @throws TandemException if the topics cannot be created
   */
  public ServingLayer(
      Project project, KafkaClientFactory kafka, OnlineStore store, Consumer<String> alarm) {
    this.project = project;
    this.alarm = alarm;
    this.isStoreRemote = store.isRemote();
    topics = kafka.createTopicAdmin();
    try {
      topics.createTopics(project);
    } catch (RuntimeException e) {
      topics.close();
      throw e;
    }
    membership =
        new GroupMembership(
            kafka,
            DeploymentResourceAdmin.getServerGroup(project.getSpeedName()),
            project.getSpeedName());
    // With the default fetch.max.wait.ms, each probe would wait for the previous one's prefetch.
    probeConsumer = kafka.createConsumer(Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 1));
    batchViews = new BatchViewManager(project, kafka, topics, store, new CutoverObserver());
    lookupSampler = new LookupSampler(project, kafka);
    for (Source source : project.plan().sources()) {
      lagMonitors.put(
          source.name(),
          new SourceLagMonitor(lagMonitors.size(), source, project.lake(), topics, probeConsumer));
    }
    visibility = new VisibilityTracker(lagMonitors, batchViews::getActiveView);
    cutoverTask = new PeriodicTask("serving-views", POLL_INTERVAL, batchViews::activateLatestView);
    lagSamplingTask = visibility.startSampling();
    importPollingTask =
        new PeriodicTask(
            "serving-imports",
            POLL_INTERVAL,
            () -> lagMonitors.values().forEach(SourceLagMonitor::refreshLastImport));
    sampleSendingTask =
        new PeriodicTask("serving-log", Duration.ofSeconds(1), lookupSampler::sendSamples);
  }

  /** Returns the project, bound to this layer's deployment. */
  public Project getProject() {
    return project;
  }

  public VisibilityTracker getVisibility() {
    return visibility;
  }

  /** Returns the compiled definition of this layer's deployment. */
  public Plan getPlan() {
    return project.plan();
  }

  /**
   * Computes one row's feature values with a {@link LookupExecutor}, and may log them as a sample.
   * It blocks on the network only if the online store is remote.
   *
   * @param row one value for each request column of {@code query}; the first is the time, which
   *     this method sets to now if it is null
   * @param explain whether to compute each layer's values separately too
   * @throws TandemException with {@code UNAVAILABLE} if no merged view is active or a remote store
   *     fails, or {@code TIME_OUT_OF_RANGE} if the row's time is before the earliest that the batch
   *     view answers
   */
  public LookupResult lookUp(FeatureQuery query, @Nullable Object[] row, boolean explain) {
    return batchViews.read(mergedView ->
        new LookupExecutor(
                mergedView, lagMonitors, lookupSampler.tryClaimSample() ? lookupSampler : null)
            .lookUp(query, row, explain));
  }

  /**
   * Reads the first pages that {@link #lookUp} needs for {@code rows} in one batch, and caches
   * them. It does nothing if the online store is local, or if there is only one key to read.
   *
   * @throws TandemException with {@code UNAVAILABLE} if no merged view is active or the store fails
   */
  public void prefetch(FeatureQuery query, List<@Nullable Object[]> rows) {
    if (isStoreRemote && rows.size() * query.getReads().size() > 1) {
      batchViews.read(mergedView -> {
        new LookupExecutor(mergedView, lagMonitors, null).prefetch(query, rows);
        return true;
      });
    }
  }

  /** As {@link #lookUp}, for internal uses such as alerts, whose values are never sampled. */
  public LookupResult evaluate(FeatureQuery query, @Nullable Object[] row) {
    return batchViews.read(
        mergedView -> new LookupExecutor(mergedView, lagMonitors, null).lookUp(query, row, false));
  }

  /**
   * Visits each encoded entity key in either layer, some more than once. After a cutover the scan
   * restarts on the new merged view, so that it does not keep the old one open.
   *
   * @throws TandemException with {@code UNAVAILABLE} if no merged view is active
   */
  public void forEachKey(Consumer<byte[]> visitor) {
    boolean isComplete;
    do {
      isComplete = batchViews.read(mergedView -> scanKeys(mergedView, visitor));
    } while (!isComplete);
  }

  /** Returns false, and stops early, if {@code mergedView} is replaced during the scan. */
  private boolean scanKeys(MergedView mergedView, Consumer<byte[]> visitor) {
    mergedView.getRealtimeView().flush();
    for (byte layer : new byte[] {StoreKeys.BATCH, StoreKeys.SPEED}) {
      mergedView
          .getStore()
          .scan(
              layer,
              pageKey -> {
                Optional.ofNullable(StoreKeys.extractRootEntityKey(pageKey)).ifPresent(visitor);
                return mergedView.equals(batchViews.getActiveView());
              });
    }
    return mergedView.equals(batchViews.getActiveView());
  }

  /**
   * Returns the offsets of the speed topic before which lookups include every record.
   *
   * @throws TandemException with {@code UNAVAILABLE} if no merged view is active
   */
  public LogPosition getSpeedOffsets() {
    return batchViews.read(mergedView -> mergedView.getRealtimeView().getPosition().speedOffsets());
  }

  /** Returns the report of the latest cutover between batch views, or null before the first. */
  public @Nullable CutoverReport getLastCutover() {
    return lastCutover;
  }

  /** Returns the active batch view's manifest, or null if there is none. */
  public @Nullable Manifest getManifest() {
    MergedView mergedView = batchViews.getActiveView();
    return mergedView == null ? null : mergedView.getManifest();
  }

  /** Returns this layer's status, without blocking. */
  public ServerStatus getStatus() {
    return getStatus(batchViews.getRefusal());
  }

  /** Returns why the latest batch view is not served, or null if none is refused. */
  BatchViewManager.@Nullable Refusal getRefusal() {
    return batchViews.getRefusal();
  }

  /** Returns the status with {@code reported} as its refused batch view; null reports none. */
  ServerStatus getStatus(BatchViewManager.@Nullable Refusal reported) {
    MergedView mergedView = batchViews.getActiveView();
    BatchViewManager.Refusal refusal = batchViews.getRefusal();
    Manifest manifest = mergedView == null ? null : mergedView.getManifest();
    Map<String, List<Long>> visibleOffsets = new LinkedHashMap<>();
    if (mergedView != null) {
      lagMonitors.forEach((source, lagMonitor) ->
          visibleOffsets.put(source, lagMonitor.getVisibleOffsets(mergedView)));
    }
    return new ServerStatus(
        mergedView != null
            ? findProblem(mergedView)
            : refusal != null ? refusal.reason() : "The server is loading its batch view.",
        getPlan().computeFingerprint(),
        manifest == null ? 0 : manifest.version(),
        manifest == null ? null : Micros.toInstant(manifest.asOf()),
        reported == null ? 0 : reported.version(),
        reported == null ? null : reported.reason(),
        visibleOffsets);
  }

  /** Returns each source's status by name; empty while no merged view is active. */
  public Map<String, SourceStatus> getSourceStatuses() {
    MergedView mergedView = batchViews.getActiveView();
    Map<String, SourceStatus> sources = new LinkedHashMap<>();
    if (mergedView != null) {
      lagMonitors.forEach(
          (source, lagMonitor) -> sources.put(source, lagMonitor.getStatus(mergedView)));
    }
    return sources;
  }

  /** Returns the size of the active merged view's local stores. */
  public long getBytesOnDisk() {
    MergedView mergedView = batchViews.getActiveView();
    return mergedView == null ? 0 : mergedView.getBytesOnDisk();
  }

  /** Counts all later event batches and cutovers in {@code activeMetrics}. */
  void setMetrics(ServingMetrics activeMetrics) {
    metrics = activeMetrics;
  }

  /**
   * Runs {@code cutover}, the cutover from another deployment, once this layer includes every
   * record that {@code activeLayer} does. The consumer of {@code activeLayer} is paused meanwhile.
   *
   * @return false, without running {@code cutover}, if this layer did not catch up within the
   *     timeout and {@code activeLayer} is still ready
   */
  boolean tryCutOverFrom(ServingLayer activeLayer, Runnable cutover) {
    MergedView activeView = activeLayer.batchViews.getActiveView();
    MergedView nextView = batchViews.getActiveView();
    if (activeView == null || nextView == null) {
      cutover.run();
      return true;
    }
    activeView.getConsumer().pause();
    try {
      BooleanSupplier isCaughtUp =
          () ->
              getPlan().sources().stream()
                  .allMatch(source ->
                      hasCaughtUpWith(
                          nextView,
                          source,
                          activeLayer.getPlan(),
                          activeView.getRealtimeView().getPosition()));
      if (!new OffsetAligner(activeView, nextView, () -> false).waitUntil(isCaughtUp)
          && activeLayer.getStatus().isReady()) {
        return false;
      }
      cutover.run();
      return true;
    } finally {
      if (metrics == null) {
        activeView.getConsumer().resumeUntil(null);
      }
    }
  }

  /**
   * Returns whether {@code mergedView} includes every record of {@code source} that the deployment
   * of {@code activePlan} has applied at {@code position}.
   */
  private boolean hasCaughtUpWith(
      MergedView mergedView, Source source, Plan activePlan, RealtimePosition position) {
    int sourceIndex =
        activePlan.sources().stream().map(Source::topic).toList().indexOf(source.topic());
    List<Long> visibleOffsets =
        requireNonNull(lagMonitors.get(source.name())).getVisibleOffsets(mergedView);
    return sourceIndex < 0
        || IntStream.range(0, visibleOffsets.size())
            .allMatch(partition ->
                visibleOffsets.get(partition) >= position.getMaxEndOffset(sourceIndex, partition));
  }

  @Override
  public void close() {
    closeWith(MergedView::close);
  }

  /** Closes this layer and deletes its local state. */
  void destroy() {
    closeWith(MergedView::destroy);
  }

  private void closeWith(Consumer<MergedView> closer) {
    batchViews.abortCutover();
    cutoverTask.stop();
    lagSamplingTask.stop();
    sampleSendingTask.interrupt();
    importPollingTask.interrupt();
    lookupSampler.close();
    probeConsumer.wakeup();
    topics.close();
    cutoverTask.close();
    lagSamplingTask.close();
    probeConsumer.close();
    batchViews.closeWith(closer);
    membership.close();
  }

  /** Returns why the server is not ready, or null if it is. */
  private @Nullable String findProblem(MergedView mergedView) {
    Optional<String> futureAsOf =
        Optional.ofNullable(mergedView.getManifest())
            .flatMap(manifest -> FutureAsOfCheck.findProblem(manifest, Micros.now()));
    if (futureAsOf.isPresent()) {
      return futureAsOf.get();
    }
    String problem =
        Optional.ofNullable(mergedView.getBatchView().getProblem())
            .orElse(mergedView.getConsumer().getProblem());
    for (SourceLagMonitor lagMonitor : lagMonitors.values()) {
      problem = problem != null ? problem : lagMonitor.findProblem(mergedView);
      if (problem == null && lagMonitor.getAsOf(Micros.now()) == null) {
        problem =
            "The server has not caught up with the speed layer. Check that the speed layer is"
                + " running.";
      }
    }
    return problem;
  }

  private final class CutoverObserver implements BatchViewManager.Observer {
    @Override
    public boolean hasCaughtUpTo(long nanos) {
      return lagMonitors.values().stream().allMatch(lagMonitor -> lagMonitor.isCompleteAt(nanos));
    }

    @Override
    public void onAdvance() {
      visibility.onViewAdvanced();
    }

    @Override
    public void onEventBatch(EventBatch eventBatch) {
      Optional.ofNullable(metrics)
          .ifPresent(activeMetrics ->
              activeMetrics.countEventBatch(
                  getPlan().sources().get(eventBatch.source()), eventBatch));
    }

    @Override
    public void onCutover(CutoverReport report) {
      Optional.ofNullable(metrics).ifPresent(activeMetrics -> activeMetrics.countCutover(report));
      if (report.getUnexplainedCount() > 0) {
        String message = report.describeUnexplained();
        LOG.error(message);
        alarm.accept(message);
      } else {
        LOG.info("{}", report);
      }
      lastCutover = report;
    }
  }
}

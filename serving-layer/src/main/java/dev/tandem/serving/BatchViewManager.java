package dev.tandem.serving;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.serving.store.StoreReader;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.StateDirectoryLock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the latest batch view of one deployment active. A cutover builds a new {@link MergedView}
 * beside the active one, aligns both with {@link OffsetAligner} and swaps them, so that no lookup
 * fails or misses an event. {@link CutoverVerifier} then compares the two.
 */
final class BatchViewManager implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(BatchViewManager.class);
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(10);

  /** The server's part in a cutover, and its callbacks for events. */
  interface Observer {
    /**
     * Returns whether lookups include all that Kafka had at {@code nanos}, by {@link
     * System#nanoTime}.
     */
    boolean hasCaughtUpTo(long nanos);

    /** Called when lookups may include more records than before. */
    void onAdvance();

    /** Called on the consumer thread for each event batch of the active merged view. */
    void onEventBatch(EventBatch eventBatch);

    /** Called after a cutover from one merged view to another. */
    void onCutover(CutoverReport report);
  }

  /**
   * Why a published batch view is not active.
   *
   * @param isDefinitionMismatch whether the batch view belongs to another definition or epoch
   * @param retryAtNanos the {@link System#nanoTime} of the next attempt to load it
   */
  record Refusal(long version, String reason, boolean isDefinitionMismatch, long retryAtNanos) {}

  private static final class DefinitionMismatchException extends UsageException {
    DefinitionMismatchException(long version) {
      super(
          "Batch view "
              + version
              + " was built from another definition than the one that is being served.");
    }
  }

  private final Project project;
  private final KafkaClientFactory kafka;
  private final TopicAdmin topics;
  private final Observer observer;
  private final OnlineStore store;
  private final StateDirectoryLock stateDirectoryLock;
  private final SwappableReference<@Nullable MergedView> active = new SwappableReference<>(null);
  private volatile @Nullable Refusal refusal;
  private volatile boolean isClosing;

  BatchViewManager(
      Project project,
      KafkaClientFactory kafka,
      TopicAdmin topics,
      OnlineStore store,
      Observer observer) {
    this.project = project;
    this.kafka = kafka;
    this.topics = topics;
    this.observer = observer;
    this.store = store;
    this.stateDirectoryLock = StateDirectoryLock.acquire(project.getServingStateDirectory());
  }

  /**
   * Returns the active merged view, or null. Use it only for its offsets and manifest: a cutover
   * may close its stores at any time, except during {@link #read}.
   */
  @Nullable MergedView getActiveView() {
    return active.get();
  }

  @Nullable Refusal getRefusal() {
    return refusal;
  }

  /**
   * Applies {@code reader} to the active merged view, whose stores stay open until it returns. A
   * slow reader delays their removal, but neither the cutover nor another reader.
   *
   * @throws TandemException with {@link ErrorCode#UNAVAILABLE} if no merged view is active
   */
  <T> T read(Function<MergedView, T> reader) {
    return active.read(mergedView -> {
      if (mergedView == null) {
        Refusal lastRefusal = refusal;
        throw new TandemException(
            ErrorCode.UNAVAILABLE,
            lastRefusal == null
                ? "The server is loading its batch view. Try again shortly."
                : lastRefusal.reason());
      }
      return reader.apply(mergedView);
    });
  }

  /**
   * Activates the latest batch view unless it is active, reloads data that the online store has
   * lost, and replaces a failed consumer. One thread calls this periodically.
   */
  void activateLatestView() {
    long latestVersion = project.lake().getCatalog().getLatestVersion();
    MergedView activeView = getActiveView();
    if (latestVersion == 0 && activeView != null && activeView.getVersion() > 0) {
      // Publishing never removes the latest manifest, so the lake is unavailable, not empty.
      throw new TandemException(
          ErrorCode.UNAVAILABLE,
          "The lake "
              + project.lake().root()
              + " lists no batch view, so batch view "
              + activeView.getVersion()
              + " stays active. Check that the lake is mounted.");
    }
    if (activeView != null
        && activeView.getVersion() == latestVersion
        && activeView.getBatchView().isDamaged()) {
      activeView.getBatchView().load();
    }
    Refusal lastRefusal = refusal;
    boolean isRetryPending =
        lastRefusal != null
            && lastRefusal.version() == latestVersion
            && lastRefusal.retryAtNanos() - System.nanoTime() > 0;
    if (isRetryPending
        || (activeView != null
            && activeView.getVersion() == latestVersion
            && activeView.getConsumer().getProblem() == null)) {
      return;
    }
    try {
      if (activeView != null && activeView.getVersion() == latestVersion) {
        // The consumer failed. RocksDB locks its directory, so lookups fail until it is reopened.
        active.swap(null).awaitReaders();
        activeView.close();
      }
      cutOverTo(latestVersion);
    } catch (RuntimeException e) {
      LOG.warn("Cannot serve batch view {}", latestVersion, e);
      refusal =
          new Refusal(
              latestVersion,
              String.valueOf(e.getMessage()),
              e instanceof DefinitionMismatchException,
              System.nanoTime() + RETRY_INTERVAL.toNanos());
      if (getActiveView() == null && latestVersion > 0 && !(e instanceof UsageException)) {
        cutOverTo(
            project
                .lake()
                .getCatalog()
                .findIntactBefore(latestVersion)
                .map(Manifest::version)
                .orElseGet(() ->
                    project.lake().getCatalog().isLatestDamaged()
                        ? latestVersion
                        : latestVersion - 1));
      }
    }
  }

  /** Aborts a cutover that is in progress, and all later ones. */
  void abortCutover() {
    isClosing = true;
  }

  @Override
  public void close() {
    closeWith(MergedView::close);
  }

  /** Waits for the readers of the active merged view, and passes it to {@code closer}. */
  void closeWith(Consumer<MergedView> closer) {
    MergedView activeView = active.swap(null).awaitReaders();
    if (activeView != null) {
      closer.accept(activeView);
    }
    stateDirectoryLock.close();
  }

  private void cutOverTo(long version) {
    Manifest manifest =
        version == 0
            ? null
            : project
                .lake()
                .getCatalog()
                .findManifest(version)
                .orElseThrow(() ->
                    new TandemException(
                        ErrorCode.DATA_CORRUPTED, "Batch view " + version + " no longer exists."));
    if (manifest != null && !project.hasDeploymentOf(manifest)) {
      throw new DefinitionMismatchException(version);
    }
    String directoryName =
        project.getSpeedName()
            + "-"
            + (manifest == null
                ? "none"
                : version + "-" + manifest.correctionReasons().directory());
    long startNanos = System.nanoTime();
    MergedView nextView =
        MergedView.open(
            project,
            kafka,
            manifest,
            store,
            stateDirectoryLock.directory().resolve(directoryName),
            topics.getHighWatermarks(project.getSpeedName()));
    MergedView previousView = getActiveView();
    Optional<String> skipReason = Optional.empty();
    try {
      if (previousView == null) {
        OffsetAligner.catchUp(
            nextView, topics.getLastStableOffsets(project.getSpeedName()), () -> isClosing);
      } else {
        skipReason =
            new OffsetAligner(previousView, nextView, () -> isClosing)
                .alignOffsets(() -> observer.hasCaughtUpTo(startNanos));
        nextView.getRealtimeView().flush();
      }
    } catch (RuntimeException e) {
      if (previousView != null) {
        previousView.getConsumer().resumeUntil(null);
      }
      nextView.close();
      throw e;
    }
    try (StoreReader alignedSnapshot = nextView.createSnapshot()) {
      nextView.getConsumer().setListeners(observer::onEventBatch, observer::onAdvance);
      SwappableReference.Entry<@Nullable MergedView> previousEntry = active.swap(nextView);
      observer.onAdvance();
      Refusal lastRefusal = refusal;
      refusal = lastRefusal != null && lastRefusal.version() > version ? lastRefusal : null;
      nextView.getConsumer().resumeUntil(null);
      LOG.info("Serving batch view {}", version);
      previousEntry.awaitReaders();
      if (previousView != null && manifest != null) {
        verifyAndDestroy(
            previousView,
            manifest,
            alignedSnapshot,
            manifest.isRollback()
                ? Optional.of("the view was rolled back")
                : previousView.getVersion() == manifest.previousVersion()
                    ? skipReason
                    : Optional.of("the server skipped a view"));
      }
    }
    stateDirectoryLock.retainOnly(directoryName::equals);
  }

  /**
   * Compares {@code previousView} with the new merged view, reports the result, and deletes {@code
   * previousView}.
   *
   * @param alignedSnapshot a snapshot of the new merged view at the offsets of {@code previousView}
   * @param skipReason if present, why the two are not comparable
   */
  private void verifyAndDestroy(
      MergedView previousView,
      Manifest manifest,
      StoreReader alignedSnapshot,
      Optional<String> skipReason) {
    previousView.getConsumer().close();
    try {
      previousView.getRealtimeView().flush();
      observer.onCutover(
          skipReason
              .map(reason ->
                  CutoverReport.ofSkipped(previousView.getVersion(), manifest.version(), reason))
              .orElseGet(() ->
                  new CutoverVerifier(project.plan(), previousView, manifest, alignedSnapshot)
                      .compareAllKeys(() -> isClosing)));
    } catch (RuntimeException e) {
      LOG.error("Cannot compare the batch views", e);
      observer.onCutover(
          CutoverReport.ofSkipped(
              previousView.getVersion(), manifest.version(), "the comparison failed"));
    } finally {
      previousView.destroy();
    }
  }
}

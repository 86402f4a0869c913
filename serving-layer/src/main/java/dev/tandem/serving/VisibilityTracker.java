package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.plan.Source;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reports which source records one serving layer's lookups include. It samples the topics' end
 * offsets periodically, and at once when a strong lookup needs a sample. Thread-safe; the public
 * methods do not block.
 */
public final class VisibilityTracker {
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(200);
  private static final Duration MIN_SAMPLE_PAUSE = Duration.ofMillis(1);

  private final Map<String, SourceLagMonitor> lagMonitors;
  private final Supplier<@Nullable MergedView> activeView;
  private final Semaphore wakeups = new Semaphore(0);
  private volatile Runnable progressListener = () -> {};
  private long nextPeriodicNanos = System.nanoTime();

  VisibilityTracker(
      Map<String, SourceLagMonitor> lagMonitors, Supplier<@Nullable MergedView> activeView) {
    this.lagMonitors = lagMonitors;
    this.activeView = activeView;
  }

  /**
   * Returns whether lookups include the records of {@code topic} before {@code endOffsets}, for
   * every source that reads it. Quarantined and duplicate records count as included.
   */
  public boolean isVisible(String topic, Map<Integer, Long> endOffsets) {
    MergedView mergedView = activeView.get();
    List<SourceLagMonitor> topicMonitors =
        lagMonitors.values().stream()
            .filter(lagMonitor -> lagMonitor.getSource().topic().equals(topic))
            .toList();
    return mergedView != null
        && !topicMonitors.isEmpty()
        && topicMonitors.stream()
            .allMatch(lagMonitor -> lagMonitor.isVisible(mergedView, endOffsets));
  }

  /**
   * Returns whether lookups include all that Kafka had for {@code sources} at {@code nanos}, a
   * value of {@link System#nanoTime}. If that is unknown, it requests a sample. A source that this
   * layer does not have is ignored.
   */
  public boolean checkCompleteAt(Collection<Source> sources, long nanos) {
    boolean isComplete = true;
    for (Source source : sources) {
      SourceLagMonitor lagMonitor = lagMonitors.get(source.name());
      if (lagMonitor != null && !lagMonitor.isCompleteAt(nanos)) {
        isComplete = false;
        if (lagMonitor.requestSample(nanos)) {
          wakeups.release();
        }
      }
    }
    return isComplete;
  }

  /** Returns a sentence on why lookups may lack the latest records of {@code sources}. */
  public String describeDelay(Collection<Source> sources) {
    MergedView mergedView = activeView.get();
    if (mergedView == null) {
      return "The server is loading its batch view.";
    }
    return sources.stream()
        .map(Source::name)
        .filter(lagMonitors::containsKey)
        .flatMap(name -> requireNonNull(lagMonitors.get(name)).findBlocker(mergedView).stream())
        .findFirst()
        .orElse("Check that Kafka and the speed layer are running, and the lag in /v1/status.");
  }

  /** Sets the callback for when more records may be visible. It must not block. */
  void setProgressListener(Runnable listener) {
    progressListener = listener;
  }

  /** Called after the active merged view has applied event batches, or has been replaced. */
  void onViewAdvanced() {
    if (lagMonitors.values().stream().anyMatch(SourceLagMonitor::hasPendingRequest)) {
      wakeups.release();
    }
    progressListener.run();
  }

  /** Starts the sampling thread, which the caller closes. */
  PeriodicTask startSampling() {
    return new PeriodicTask("serving-freshness", MIN_SAMPLE_PAUSE, this::awaitAndSample);
  }

  private void awaitAndSample() {
    try {
      if (wakeups.tryAcquire(nextPeriodicNanos - System.nanoTime(), TimeUnit.NANOSECONDS)) {
        wakeups.drainPermits();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return;
    }
    boolean isPeriodic = System.nanoTime() - nextPeriodicNanos >= 0;
    try {
      MergedView mergedView = activeView.get();
      if (mergedView != null) {
        for (SourceLagMonitor lagMonitor : lagMonitors.values()) {
          lagMonitor.updateSamples(mergedView, isPeriodic);
          progressListener.run();
        }
      }
    } finally {
      if (isPeriodic) {
        nextPeriodicNanos = System.nanoTime() + SAMPLE_INTERVAL.toNanos();
      }
    }
  }
}

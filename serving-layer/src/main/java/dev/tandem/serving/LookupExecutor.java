package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.storage.catalog.Manifest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Computes a row's feature values from one merged view. {@link #evaluateLiveWindows} is where a
 * lookup's windows are evaluated.
 *
 * @param lagMonitors each source's monitor, by source name
 * @param sampler receives the computed values; null if this lookup is not sampled
 */
record LookupExecutor(
    MergedView mergedView,
    Map<String, SourceLagMonitor> lagMonitors,
    @Nullable LookupSampler sampler) {

  /** Limits the retries of an evaluation that needs a page which a flush has replaced. */
  private static final int MAX_ATTEMPTS = 100;

  /** See {@link ServingLayer#lookUp}. */
  LookupResult lookUp(FeatureQuery query, @Nullable Object[] row, boolean explain) {
    long now = Micros.now();
    Instant instant =
        row[0] instanceof Instant requestedTime ? requestedTime : Micros.toInstant(now);
    row[0] = instant;
    long at = Micros.of(instant);
    Manifest manifest = mergedView.getManifest();
    if (manifest != null && at < manifest.earliestLookupTime()) {
      throw new TandemException(
          ErrorCode.TIME_OUT_OF_RANGE,
          "The active batch view answers from "
              + Micros.format(manifest.earliestLookupTime())
              + " on, and "
              + instant
              + " is earlier. Use 'tandem training-set' for the past, or run 'tandem batch --as-of'"
              + " with an earlier time.");
    }
    List<LookupResult.AggregationResult> parts = new ArrayList<>(query.getReads().size());
    List<@Nullable Object[]> values = new ArrayList<>(query.getReads().size());
    for (FeatureQuery.AggregationRead aggregationRead : query.getReads()) {
      byte[] key = query.encodeKey(aggregationRead, row);
      RefreshPolicy refresh = aggregationRead.aggregation().getRefreshPolicy();
      RealtimePosition positionBefore = mergedView.getRealtimeView().getPosition();
      parts.add(
          refresh == null
              ? evaluateLiveWindows(aggregationRead, key, at, now, explain)
              : readRefreshedValues(aggregationRead, refresh, key, at));
      values.add(parts.getLast().values());
      Long valueTime = refresh == null ? Long.valueOf(at) : parts.getLast().asOf();
      if (sampler != null
          && key != null
          && valueTime != null
          && mergedView.getRealtimeView().isUnchangedSince(positionBefore)) {
        sampler.addSample(
            mergedView, positionBefore, aggregationRead, key, valueTime, values.getLast());
      }
    }
    return new LookupResult(instant, query.evaluateOutputs(row, values), parts);
  }

  /** Loads the batch-view root pages that {@link #lookUp} will read for {@code rows}. */
  void prefetch(FeatureQuery query, List<@Nullable Object[]> rows) {
    List<PageCache.TimelineKey> timelineKeys = new ArrayList<>();
    for (FeatureQuery.AggregationRead aggregationRead : query.getReads()) {
      if (aggregationRead.aggregation().getRefreshPolicy() == null) {
        for (@Nullable Object[] row : rows) {
          byte[] key = query.encodeKey(aggregationRead, row);
          if (key != null) {
            timelineKeys.add(
                new PageCache.TimelineKey(aggregationRead.evaluator().getSchema(), key));
          }
        }
      }
    }
    mergedView.prefetchBatchRoots(timelineKeys);
  }

  /**
   * Evaluates the windows of one live aggregation at time {@code at}, over the batch and real-time
   * timelines of {@code key}. A null key has no events.
   */
  private LookupResult.AggregationResult evaluateLiveWindows(
      FeatureQuery.AggregationRead aggregationRead,
      byte @Nullable [] key,
      long at,
      long now,
      boolean explain) {
    SourceLagMonitor lagMonitor =
        requireNonNull(lagMonitors.get(aggregationRead.aggregation().getView().source().name()));
    Long asOf = lagMonitor.getAsOf(now);
    boolean stale = lagMonitor.isStale(mergedView, asOf, now);
    WindowEvaluator evaluator = aggregationRead.evaluator();
    for (int attempt = 1; ; attempt++) {
      List<Timeline> timelines =
          key == null ? List.of() : mergedView.getTimelines(evaluator.getSchema(), key);
      int batchTimelineCount = Math.min(1, timelines.size());
      try {
        return new LookupResult.AggregationResult(
            evaluator.evaluate(timelines, at),
            asOf,
            stale,
            explain ? evaluator.evaluate(timelines.subList(0, batchTimelineCount), at) : null,
            explain
                ? evaluator.evaluate(timelines.subList(batchTimelineCount, timelines.size()), at)
                : null);
      } catch (PageCache.PageReplacedException e) {
        if (attempt == MAX_ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  /**
   * Reads the values that a batch run stored for the latest refresh time at or before {@code at}.
   */
  private LookupResult.AggregationResult readRefreshedValues(
      FeatureQuery.AggregationRead aggregationRead,
      RefreshPolicy refresh,
      byte @Nullable [] key,
      long at) {
    Manifest manifest = mergedView.getManifest();
    if (manifest == null) {
      return new LookupResult.AggregationResult(
          new @Nullable Object[aggregationRead.aggregation().getSchema().features().size()],
          null,
          true,
          null,
          null);
    }
    long dueTime = refresh.getSnapshotTime(at);
    long valueTime = Math.min(dueTime, refresh.step().floor(manifest.asOf()));
    @Nullable Object[] values =
        key == null
            ? null
            : mergedView.findRefreshedValues(aggregationRead.aggregation(), key, valueTime);
    return new LookupResult.AggregationResult(
        values == null ? aggregationRead.evaluator().evaluate(List.of(), valueTime) : values,
        valueTime,
        // A value computed before its refresh time lacks the events up to that time.
        valueTime < dueTime || valueTime > manifest.startedAt(),
        null,
        null);
  }
}

package dev.tandem.serving;

import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.wire.EventBatch;
import dev.tandem.storage.catalog.CorrectionReason;
import dev.tandem.storage.catalog.Manifest;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A server's Prometheus metrics, which persist across deployments. Thread-safe. */
public final class ServingMetrics {
  /** An event that reaches the server this long after its time is late. */
  private static final long LATE_THRESHOLD_MICROS = Micros.MINUTE;

  private static final List<String> OUTCOMES =
      List.of("counted", "late", "quarantined", "blocked", "warned", "repeated", "conflicting");

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Counter lookupCounter = registry.counter("tandem.lookups");
  private final Map<String, MultiGauge> gauges = new HashMap<>();

  /** The as-of time until the first batch view, so that the age also grows while there is none. */
  private final Instant startTime = Micros.toInstant(Micros.now());

  private final Supplier<AlertStatus> alertStatus;

  ServingMetrics(Supplier<AlertStatus> alertStatus) {
    this.alertStatus = alertStatus;
    // A counter that first appears at 1 shows no increase to alert on.
    Arrays.stream(CorrectionReason.values()).forEach(this::getDifferenceCounter);
  }

  /** Updates the gauges, and returns all metrics in Prometheus's text format. */
  public synchronized String scrape(ServingLayer layer, ServerStatus status) {
    Manifest manifest = layer.getManifest();
    Map<String, SourceStatus> sources = layer.getSourceStatuses();
    layer.getPlan().sources().forEach(source -> getRecordCounts(source.name()));
    setGauge("tandem.ready", status.isReady() ? 1 : 0);
    setGauge("tandem.batch.view", (double) status.batchViewVersion());
    setGauge("tandem.batch.refused", status.refusedVersion() > 0 ? 1 : 0);
    setGauge(
        "tandem.batch.age.seconds",
        getSecondsSince(manifest == null ? startTime : Micros.toInstant(manifest.asOf())));
    AlertStatus alerts = alertStatus.get();
    setGauge("tandem.alert.leader", alerts.leading() ? 1 : 0);
    setGauge(
        "tandem.alert.lag.seconds",
        "alert",
        alerts.alerts(),
        alert -> alert.lag().toMillis() / 1e3);
    setGauge("tandem.alert.errors", "alert", alerts.alerts(), AlertStatus.Progress::errorCount);
    setGauge(
        "tandem.freshness.seconds", "source", sources, source -> getSecondsSince(source.asOf()));
    setGauge("tandem.lag.records", "source", sources, SourceStatus::lag);
    setGauge("tandem.stale", "source", sources, source -> source.stale() ? 1 : 0);
    setGauge(
        "tandem.state.bytes",
        "store",
        Map.of(
            "local",
            layer.getBytesOnDisk(),
            "view",
            manifest == null
                ? 0
                : manifest.listFileGroups().stream()
                    .mapToLong(Manifest.FileGroup::getByteSize)
                    .sum()),
        Long::doubleValue);
    return registry.scrape();
  }

  /** Returns the latency timer whose {@code call} tag has the specified value. */
  public Timer createRequestTimer(String call) {
    return Timer.builder("tandem.request")
        .tag("call", call)
        .serviceLevelObjectives(
            LongStream.of(
                    100,
                    250,
                    500,
                    1_000,
                    2_500,
                    5_000,
                    10_000,
                    25_000,
                    100_000,
                    250_000,
                    1_000_000,
                    10_000_000)
                .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
                .toArray(Duration[]::new))
        .distributionStatisticBufferLength(1)
        .register(registry);
  }

  public void countLookup() {
    lookupCounter.increment();
  }

  public void countRejection(int status) {
    registry.counter("tandem.refusals", "status", String.valueOf(status)).increment();
  }

  /** Returns the number of records of {@code source} that this server has seen, by outcome. */
  public Map<String, Long> getRecordCounts(String source) {
    Map<String, Long> counts = new LinkedHashMap<>();
    OUTCOMES.forEach(
        outcome -> counts.put(outcome, (long) getRecordCounter(source, outcome).count()));
    return counts;
  }

  void countCutover(CutoverReport report) {
    registry
        .counter(
            "tandem.switches",
            "compared",
            report.incompleteReason() == null ? "wholly" : report.keyCount() > 0 ? "partly" : "not")
        .increment();
    report
        .differenceCounts()
        .forEach((reason, keyCount) -> getDifferenceCounter(reason).increment((double) keyCount));
  }

  void countEventBatch(Source source, EventBatch eventBatch) {
    EventBatch.Counts counts = eventBatch.counts();
    long lateBefore = Micros.now() - LATE_THRESHOLD_MICROS;
    long lateCount = 0;
    for (EventBatch.Event event : eventBatch.events()) {
      lateCount += event.time() < lateBefore ? 1 : 0;
    }
    long[] records = {
      eventBatch.events().size(),
      lateCount,
      counts.quarantined(),
      counts.blocked(),
      counts.warned(),
      counts.duplicates(),
      counts.conflicting()
    };
    for (int i = 0; i < records.length; i++) {
      if (records[i] > 0) {
        getRecordCounter(source.name(), OUTCOMES.get(i)).increment((double) records[i]);
      }
    }
  }

  private Counter getDifferenceCounter(CorrectionReason reason) {
    return registry.counter("tandem.switch.differences", "cause", reason.toString());
  }

  private Counter getRecordCounter(String source, String outcome) {
    return registry.counter("tandem.records", "source", source, "outcome", outcome);
  }

  private void setGauge(String name, double value) {
    setGauge(name, List.of(MultiGauge.Row.of(Tags.empty(), value)));
  }

  private <T> void setGauge(
      String name, String tag, Map<String, T> items, ToDoubleFunction<T> value) {
    setGauge(
        name,
        items.entrySet().stream()
            .map(item ->
                MultiGauge.Row.of(
                    Tags.of(tag, item.getKey()), value.applyAsDouble(item.getValue())))
            .toList());
  }

  private void setGauge(String name, List<MultiGauge.Row<Number>> rows) {
    gauges
        .computeIfAbsent(name, _ -> MultiGauge.builder(name).register(registry))
        .register(rows, true);
  }

  private static double getSecondsSince(@Nullable Instant time) {
    return time == null ? Double.NaN : (double) (Micros.now() - Micros.of(time)) / Micros.SECOND;
  }
}

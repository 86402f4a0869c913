package dev.tandem.batch;

import dev.tandem.batch.internal.quality.DriftBaseline;
import dev.tandem.batch.internal.quality.HistoryOverlap;
import dev.tandem.batch.internal.quality.QualityGate;
import dev.tandem.batch.lake.EventCounts;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.lake.QuarantineQuery;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.report.Distribution;
import dev.tandem.storage.report.RunReport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the report of one batch run, and stops the run if a check blocks it. */
final class RunReportBuilder {
  private static final int MAX_STORED_EXAMPLES = 5;

  private final SparkRuntime sparkRuntime;
  private final Lake lake;
  private final long startedAt = Micros.now();
  private final DriftBaseline baseline;
  private final Map<String, RunReport.SourceReport> sources = new LinkedHashMap<>();

  RunReportBuilder(SparkRuntime sparkRuntime, Lake lake) {
    this.sparkRuntime = sparkRuntime;
    this.lake = lake;
    this.baseline = new DriftBaseline(lake.runReports().readBaseline());
  }

  /**
   * Applies a source's gate and blocking row checks to the ingest batches after {@code afterBatch}.
   */
  void checkNewRecords(
      Source source, RawTable raw, long afterBatch, boolean isCompleteBatch, boolean accept) {
    if (!source.gate().isEmpty() || QualityGate.hasBlockingCheck(source)) {
      RunReport.SourceReport sourceReport =
          QualityGate.checkNewRecords(sparkRuntime, raw, afterBatch, baseline, isCompleteBatch);
      sources.put(source.name(), addFindings(sourceReport, List.of(), accept));
    }
  }

  /**
   * If {@code source} differs from its definition in {@code activePlan}, applies its blocking row
   * checks to the ingest batches up to {@code lastBatch}. Call it after {@link #checkNewRecords}.
   */
  void checkPublishedRecords(
      Source source, RawTable raw, long lastBatch, Plan activePlan, boolean accept) {
    if (!QualityGate.hasBlockingCheck(source)
        || source
            .computeFingerprint()
            .equals(activePlan.getSource(source.name()).computeFingerprint())) {
      return;
    }
    List<RunReport.CheckResult> findings =
        QualityGate.checkPublishedRecords(sparkRuntime, raw, lastBatch, activePlan);
    if (!findings.isEmpty()) {
      RunReport.SourceReport sourceReport =
          sources.getOrDefault(
              source.name(), new RunReport.SourceReport(0, 0, List.of(), Map.of()));
      sources.put(source.name(), addFindings(sourceReport, findings, accept));
    }
  }

  /**
   * Runs {@link HistoryOverlap#checkEventTable}, and records a refusal as a blocked run.
   *
   * @param published the latest batch view; null for none
   */
  void checkOverlap(Source source, EventTable table, @Nullable Manifest published) {
    try {
      HistoryOverlap.checkEventTable(sparkRuntime, table, published);
    } catch (HistoryOverlap.OverlapException e) {
      RunReport.SourceReport sourceReport =
          sources.getOrDefault(source.name(), summarizeAdded(table));
      sources.put(source.name(), addFindings(sourceReport, List.of(e.toFinding()), false));
      lake.runReports().add(createReport(0, Map.of()));
      throw e;
    }
  }

  private static RunReport.SourceReport summarizeAdded(EventTable table) {
    EventCounts added = table.getAddedCounts();
    return new RunReport.SourceReport(
        added.counted() + added.quarantined() + added.duplicates() + added.conflicting(),
        added.quarantined(),
        List.of(),
        Map.of());
  }

  /** Returns {@code sourceReport} with {@code added}; if {@code accept}, no finding blocks. */
  private static RunReport.SourceReport addFindings(
      RunReport.SourceReport sourceReport, List<RunReport.CheckResult> added, boolean accept) {
    return new RunReport.SourceReport(
        sourceReport.recordCount(),
        sourceReport.quarantinedCount(),
        Stream.concat(sourceReport.checkResults().stream(), added.stream())
            .map(finding -> accept ? finding.asAccepted() : finding)
            .toList(),
        sourceReport.columns());
  }

  /** Stores the report and throws {@link TandemException} if any finding blocks the run. */
  void throwIfBlocked() {
    RunReport report = createReport(0, Map.of());
    List<String> failures = report.describeChecks(RunReport.CheckStatus.BLOCKED);
    if (!failures.isEmpty()) {
      lake.runReports().add(report);
      throw new TandemException(
          ErrorCode.CHECK_FAILED,
          Stream.concat(
                  failures.stream(),
                  report.describeChecks(RunReport.CheckStatus.WARNED).stream()
                      .map(warning -> warning + " (a warning)"))
              .collect(
                  Collectors.joining(
                      "\n  ",
                      "The gate blocked this run, so nothing was published:\n  ",
                      "\n"
                          + "The active batch view is unchanged. Fix the data with 'tandem import"
                          + " --replace' or a row check, or run this again with --accept, which"
                          + " quarantines the records that fail a blocking row check.")));
    }
  }

  /** Records what {@code table} has gained, and updates the summary of its quarantined records. */
  void recordEventTable(Source source, EventTable table) {
    sources.putIfAbsent(source.name(), summarizeAdded(table));
    if (table.getAddedCounts().quarantined() > 0) {
      lake.getQuarantineDocument(source, table.getCutoff().eventTable())
          .write(QuarantineQuery.summarize(sparkRuntime, table, MAX_STORED_EXAMPLES));
    }
  }

  /** Completes and stores the report of the run that published batch view {@code viewVersion}. */
  RunReport storePublishedReport(long viewVersion, Map<String, Distribution> features) {
    Map<String, RunReport.FeatureStatistics> statistics = new LinkedHashMap<>();
    features.forEach((name, values) ->
        statistics.put(
            name,
            new RunReport.FeatureStatistics(values, baseline.computeFeatureDrift(name, values))));
    RunReport report = createReport(viewVersion, statistics);
    lake.runReports().add(report);
    return report;
  }

  private RunReport createReport(
      long viewVersion, Map<String, RunReport.FeatureStatistics> features) {
    return new RunReport(
        lake.runReports().getNextNumber(), startedAt, Micros.now(), viewVersion, sources, features);
  }
}

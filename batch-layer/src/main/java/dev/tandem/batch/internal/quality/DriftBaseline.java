package dev.tandem.batch.internal.quality;

import dev.tandem.storage.report.Distribution;
import dev.tandem.storage.report.RunReport;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The distributions of recent runs, against which the drift of columns and features is measured.
 *
 * @param reports the reports of those runs
 */
public record DriftBaseline(List<RunReport> reports) {
  /** Returns the drift of a source's column; null if either side has too few values. */
  @Nullable Double computeColumnDrift(String sourceName, String column, Distribution values) {
    return computeDrift(
        values,
        report ->
            Optional.ofNullable(report.sources().get(sourceName))
                .map(source -> source.columns().get(column)));
  }

  /** Returns the drift of a feature; null if either side has too few values. */
  public @Nullable Double computeFeatureDrift(String featureName, Distribution values) {
    return computeDrift(
        values,
        report ->
            Optional.ofNullable(report.features().get(featureName))
                .map(RunReport.FeatureStatistics::values));
  }

  private @Nullable Double computeDrift(
      Distribution values, Function<RunReport, Optional<Distribution>> findDistribution) {
    return values.computeDrift(
        reports.stream()
            .map(findDistribution)
            .flatMap(Optional::stream)
            .reduce(Distribution.EMPTY, Distribution::merge));
  }
}

package dev.tandem.runtime;

import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.FutureAsOfCheck;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.report.RunReport;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@link Operations#getLakeStatus}.
 *
 * @param batchView the latest batch view; null if none is published
 * @param definitionEdited whether the definition file differs from that of {@code batchView}
 * @param futureAsOfProblem a message if the as-of time of {@code batchView} is in the future
 * @param blockedRun the latest run if the quality gate blocked it; otherwise null
 */
public record LakeStatus(
    @Nullable Manifest batchView,
    boolean definitionEdited,
    @Nullable String futureAsOfProblem,
    @Nullable RunReport blockedRun) {
  static LakeStatus of(Project project) {
    Manifest latest = project.lake().getCatalog().findLatest().orElse(null);
    return new LakeStatus(
        latest,
        latest != null && !latest.deployment().definition().equals(project.plan().text()),
        latest == null ? null : FutureAsOfCheck.findProblem(latest, Micros.now()).orElse(null),
        project
            .lake()
            .runReports()
            .listNewestFirst()
            .findFirst()
            .filter(RunReport::isBlocked)
            .orElse(null));
  }

  /** Returns whether the lake needs no operator action. An edited definition needs none. */
  public boolean isHealthy() {
    return blockedRun == null && futureAsOfProblem == null;
  }
}

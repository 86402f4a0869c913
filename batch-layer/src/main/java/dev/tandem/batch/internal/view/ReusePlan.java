package dev.tandem.batch.internal.view;

import dev.tandem.batch.lake.EventTable;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of the active batch view that a new definition can reuse without recomputing them.
 *
 * @param sourceCutoffs the cutoffs of the sources whose events are unchanged, by source name
 * @param aggregationFiles the files of the unchanged aggregations, by their ordinal in the new plan
 */
public record ReusePlan(
    Map<String, Manifest.SourceCutoff> sourceCutoffs,
    Map<Integer, Manifest.FileGroup> aggregationFiles) {
  /** Reuses nothing, so that everything is rebuilt. */
  public static final ReusePlan FULL_REBUILD = new ReusePlan(Map.of(), Map.of());

  /**
   * Compares the plan of {@code project} with a batch view, and reads the lake's metadata.
   *
   * @param batchView the active batch view; null if there is none
   */
  public static ReusePlan of(Project project, @Nullable Manifest batchView) {
    Plan plan = project.plan();
    // A batch view with a future as-of time is rebuilt as of now, which its files may not cover.
    if (batchView == null || batchView.asOf() > Micros.now()) {
      return FULL_REBUILD;
    }
    Map<String, Manifest.SourceCutoff> sourceCutoffs = new HashMap<>();
    Map<Integer, Manifest.FileGroup> aggregationFiles = new HashMap<>();
    for (Source source : plan.sources()) {
      Manifest.SourceCutoff cutoff = batchView.sources().get(source.name());
      if (cutoff != null
          && batchView.findEventIds(source).isPresent()
          && EventTable.isReusable(project.lake(), source, cutoff)) {
        sourceCutoffs.put(source.name(), cutoff);
        for (Aggregation aggregation : plan.getAggregations(source)) {
          batchView
              .findFileGroup(aggregation)
              .filter(_ ->
                  batchView.earliestLookupTime() == plan.getEarliestLookupTime(batchView.asOf()))
              .ifPresent(fileGroup -> aggregationFiles.put(aggregation.getIndex(), fileGroup));
        }
      }
    }
    return new ReusePlan(sourceCutoffs, aggregationFiles);
  }

  /** Returns whether the files of {@code aggregation} are reused. */
  public boolean reusesAggregation(Aggregation aggregation) {
    return aggregationFiles.containsKey(aggregation.getIndex());
  }
}

package dev.tandem.batch;

import dev.tandem.batch.internal.view.ReusePlan;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;

/**
 * What {@link BatchRun#apply} would reuse from a batch view, and what it would rebuild. Instances
 * are immutable and thread-safe.
 */
public final class DefinitionChange {
  private final ReusePlan reusePlan;

  private DefinitionChange(ReusePlan reusePlan) {
    this.reusePlan = reusePlan;
  }

  /**
   * Compares a definition with a batch view. It reads the lake, writes nothing and does not start
   * Spark.
   *
   * @param project the project with the new definition
   * @param batchView the latest batch view of the project's lake
   */
  public static DefinitionChange of(Project project, Manifest batchView) {
    return new DefinitionChange(ReusePlan.of(project, batchView));
  }

  /** Returns whether the event table of {@code source}, of the new definition, is unchanged. */
  public boolean reusesEventTable(Source source) {
    return reusePlan.sourceCutoffs().containsKey(source.name());
  }

  /** Returns whether the files of {@code aggregation}, of the new definition, are unchanged. */
  public boolean reusesAggregation(Aggregation aggregation) {
    return reusePlan.reusesAggregation(aggregation);
  }
}

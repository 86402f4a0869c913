package dev.tandem.speed;

import dev.tandem.features.plan.Plan;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The batch view before the latest. The speed layer deletes the state that it covers, since both
 * batch views that a server can use contain those events.
 *
 * @param version the batch view's version; 0 if there is no boundary
 * @param cutoffOffsets its cutoff offsets in each source's topic, in the plan's order
 * @param speedOffsets the offsets to which the speed topic can be trimmed
 */
record RetentionBoundary(long version, List<LogPosition> cutoffOffsets, LogPosition speedOffsets) {
  static final RetentionBoundary NONE = new RetentionBoundary(0, List.of(), LogPosition.START);

  /**
   * Reads the boundary from the lake. It is empty if there is no previous batch view, or if that or
   * the latest one belongs to another deployment.
   */
  static Optional<RetentionBoundary> readFromLake(Project project) {
    return project
        .lake()
        .getCatalog()
        .findLatestIntact()
        .filter(project::isCompatibleWith)
        // A deployment's first batch view is its own boundary: its servers have no earlier one.
        .flatMap(latest ->
            latest.version() == project.epoch()
                ? Optional.of(latest)
                : project
                    .lake()
                    .getCatalog()
                    .findPrevious(latest)
                    .filter(project::isCompatibleWith))
        .map(batchView ->
            new RetentionBoundary(
                batchView.version(),
                project.plan().sources().stream().map(batchView::getCutoffOffsets).toList(),
                batchView.speedPosition()));
  }

  /**
   * Returns whether the batch view contains a record of the source with index {@code sourceIndex}.
   */
  boolean coversRecord(int sourceIndex, int partition, long offset) {
    return version > 0 && offset < cutoffOffsets.get(sourceIndex).getOffset(partition);
  }

  /**
   * Returns the offsets at which to start reading each topic. For a topic that several sources
   * share, they are the minimum of the sources' cutoff offsets.
   */
  Map<String, LogPosition> getStartOffsets(Plan plan) {
    Map<String, LogPosition> startOffsets = new HashMap<>();
    for (int sourceIndex = 0; sourceIndex < cutoffOffsets.size(); sourceIndex++) {
      startOffsets.merge(
          plan.sources().get(sourceIndex).topic(),
          cutoffOffsets.get(sourceIndex),
          (a, b) ->
              new LogPosition(
                  a.topicId(),
                  IntStream.range(0, a.offsets().size())
                      .mapToObj(
                          partition -> Math.min(a.getOffset(partition), b.getOffset(partition)))
                      .toList()));
    }
    return startOffsets;
  }
}

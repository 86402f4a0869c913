package dev.tandem.serving;

import dev.tandem.features.alert.AlertError;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.storage.Project;
import java.util.List;

/**
 * Supplies the alerts that {@code /v1/alerts} lists. The alerting extension stores them, and the
 * serving layer does not depend on it. Implementations must be thread-safe, and may block.
 */
@FunctionalInterface
public interface AlertSnapshotReader {
  /**
   * The committed state of all alerts, each list oldest first.
   *
   * @param firing the transition at which each firing alert fired
   * @param errors one for each alert and key whose latest evaluation failed
   */
  record Snapshot(List<AlertTransition> firing, List<AlertError> errors) {
    public static final Snapshot EMPTY = new Snapshot(List.of(), List.of());
  }

  /**
   * Returns the committed state of the alerts of {@code project}.
   *
   * @throws dev.tandem.features.error.TandemException if the state cannot be read
   */
  Snapshot readSnapshot(Project project);
}

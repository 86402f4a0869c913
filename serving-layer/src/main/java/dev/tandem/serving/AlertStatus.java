package dev.tandem.serving;

import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The health of a project's alerts, as any of its servers sees it.
 *
 * @param leading whether this server is the one that evaluates them
 * @param problem why this server's latest evaluation failed; null if it did not
 * @param alerts each declared alert's progress, by name
 */
public record AlertStatus(boolean leading, @Nullable String problem, Map<String, Progress> alerts) {
  static final AlertStatus NONE = new AlertStatus(false, null, Map.of());

  /** An idle leader commits every 10 s, so a healthy lag stays well below this. */
  private static final Duration MAX_LAG = Duration.ofMinutes(1);

  /**
   * One alert's progress.
   *
   * @param lag the age of the latest committed evaluation's input
   * @param errorCount the number of keys whose latest evaluation failed
   */
  public record Progress(Duration lag, long errorCount) {}

  /** Returns the greatest lag, or zero if no alert is declared. */
  public Duration getLag() {
    return alerts.values().stream()
        .map(Progress::lag)
        .max(Comparator.naturalOrder())
        .orElse(Duration.ZERO);
  }

  /** Returns whether any alert's lag exceeds one minute. */
  public boolean isBehind() {
    return getLag().compareTo(MAX_LAG) > 0;
  }
}

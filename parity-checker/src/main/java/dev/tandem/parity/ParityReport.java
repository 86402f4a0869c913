package dev.tandem.parity;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The immutable result of a parity check.
 *
 * @param recordCount how many records were compared on
 * @param excludedCount how many records or logged lookups were excluded, because the paths may
 *     differ on them by design
 * @param rowCount how many query rows or logged lookups were compared
 * @param results the counts of each feature and path; never empty
 * @param divergences the first {@value #MAX_DIVERGENCES} divergences
 * @param minimizedCase the first divergence on the fewest records found; null if none was minimized
 */
public record ParityReport(
    long recordCount,
    long excludedCount,
    int rowCount,
    List<PathResult> results,
    List<Divergence> divergences,
    @Nullable MinimizedCase minimizedCase) {
  static final int MAX_DIVERGENCES = 10;

  /** How many values of one feature were compared on one path, and how many of them differ. */
  public record PathResult(String feature, String path, long comparedCount, long differingCount) {
    PathResult plus(PathResult other) {
      return new PathResult(
          feature,
          path,
          comparedCount + other.comparedCount,
          differingCount + other.differingCount);
    }
  }

  /**
   * One value on which the paths differ.
   *
   * @param key the entity key by column name
   * @param values the value as JSON, by path name
   */
  public record Divergence(
      String feature, Map<String, @Nullable Object> key, Instant at, Map<String, String> values) {}

  /**
   * A divergence with a minimized test case.
   *
   * @param minimal false if the timeout expired before every record was shown to be necessary
   */
  public record MinimizedCase(Divergence divergence, Reproducer reproducer, boolean minimal) {}

  public ParityReport {
    if (results.isEmpty()) {
      throw new TandemException(
          ErrorCode.INVALID_DATA, "No value could be compared, so parity is not verified.");
    }
  }

  /** Returns the number of values that differ, over all features and paths. */
  public long countDifferingValues() {
    return results.stream().mapToLong(PathResult::differingCount).sum();
  }

  /** Returns whether no value differs. */
  public boolean isPassing() {
    return countDifferingValues() == 0;
  }

  /** Returns the number of compared values by path name. */
  public Map<String, Long> countValuesByPath() {
    return results.stream()
        .collect(
            Collectors.groupingBy(
                PathResult::path,
                LinkedHashMap::new,
                Collectors.summingLong(PathResult::comparedCount)));
  }
}

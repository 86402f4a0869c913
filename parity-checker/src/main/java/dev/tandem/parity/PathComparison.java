package dev.tandem.parity;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.parity.internal.naive.NaiveModel;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The values of each path and those of the naive model. They are compared as JSON text, which is
 * equal only if the values are equal to the bit.
 */
final class PathComparison {
  private static final String NAIVE_MODEL_NAME = "naive model";

  /**
   * Identifies one value: a feature of a row, over the records up to and including {@code part}.
   */
  record Cell(int part, int row, int output, boolean includesLateEvents) {}

  private final Plan plan;
  private final FeatureQuery query;
  private final ParityTestCase testCase;
  private final Map<Integer, NaiveModel> models = new HashMap<>();
  private final Map<Cell, @Nullable Object[]> expected = new HashMap<>();
  private final Map<Cell, Map<ExecutionPath, String>> cells = new LinkedHashMap<>();

  PathComparison(Plan plan, FeatureQuery query, ParityTestCase testCase) {
    this.plan = plan;
    this.query = query;
    this.testCase = testCase;
  }

  /** Returns the text by which {@code value} is compared. All evaluation errors are equal. */
  static String formatValue(@Nullable Object value) {
    return value instanceof EvaluationError ? "an error" : Json.toText(value);
  }

  /** Records the value of a path. If the path already has a wrong value there, that one stays. */
  void addValue(ExecutionPath path, Cell cell, String value) {
    cells
        .computeIfAbsent(cell, _ -> new EnumMap<>(ExecutionPath.class))
        .merge(
            path,
            value,
            (earlier, later) ->
                earlier.equals(formatValue(getExpectedRow(cell)[cell.output()])) ? later : earlier);
  }

  /**
   * Returns whether a value of the row exceeds an aggregate's limit, which fails a training set.
   */
  boolean exceedsLimit(int row, boolean includesLateEvents) {
    return Arrays.stream(
            getExpectedRow(new Cell(testCase.getLastPart(), row, 0, includesLateEvents)))
        .anyMatch(value -> value instanceof EvaluationError);
  }

  /** Returns the cells in which a path differs from the model, those with the most paths first. */
  List<Cell> findDifferingCells() {
    return cells.keySet().stream()
        .filter(cell -> !findDivergingPaths(cell).isEmpty())
        .sorted(Comparator.comparingInt(cell -> -getPathValues(cell).size()))
        .toList();
  }

  List<ExecutionPath> findDivergingPaths(Cell cell) {
    String expectedValue = formatValue(getExpectedRow(cell)[cell.output()]);
    return getPathValues(cell).keySet().stream()
        .filter(path -> !expectedValue.equals(getPathValues(cell).get(path)))
        .toList();
  }

  /** Returns, for each feature and path, how many values were compared and how many differ. */
  List<ParityReport.PathResult> summarizeResults() {
    Map<List<Object>, ParityReport.PathResult> results = new LinkedHashMap<>();
    for (Cell cell : cells.keySet()) {
      String feature = query.getOutputs().get(cell.output()).name();
      List<ExecutionPath> divergingPaths = findDivergingPaths(cell);
      for (ExecutionPath path : getPathValues(cell).keySet()) {
        results.merge(
            List.of(feature, path),
            new ParityReport.PathResult(
                feature, path.toString(), 1, divergingPaths.contains(path) ? 1 : 0),
            ParityReport.PathResult::plus);
      }
    }
    return List.copyOf(results.values());
  }

  ParityReport.Divergence describeDivergence(Cell cell) {
    FeatureNode feature = query.getOutputs().get(cell.output());
    @Nullable Object[] row = testCase.rows().get(cell.row());
    Map<String, @Nullable Object> key = new LinkedHashMap<>();
    for (int readIndex : query.getDependencies(feature)) {
      query
          .getReads()
          .get(readIndex)
          .key()
          .forEach(slot -> key.put(query.getRequestColumns().get(slot).name(), row[slot]));
    }
    Map<String, String> values =
        new LinkedHashMap<>(
            Map.of(NAIVE_MODEL_NAME, formatValue(getExpectedRow(cell)[cell.output()])));
    getPathValues(cell).forEach((path, value) -> values.put(path.toString(), value));
    return new ParityReport.Divergence(
        feature.name(), key, (Instant) requireNonNull(row[0]), values);
  }

  private Map<ExecutionPath, String> getPathValues(Cell cell) {
    return requireNonNull(cells.get(cell));
  }

  private @Nullable Object[] getExpectedRow(Cell cell) {
    return expected.computeIfAbsent(
        new Cell(cell.part(), cell.row(), 0, cell.includesLateEvents()),
        _ ->
            models
                .computeIfAbsent(
                    cell.part(),
                    part ->
                        new NaiveModel(
                            plan,
                            SharedTopics.expandToReaders(plan, testCase.getPayloads(0, part))))
                .computeValues(query, testCase.rows().get(cell.row()), cell.includesLateEvents()));
  }
}

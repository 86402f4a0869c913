package dev.tandem.freshness;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Field;
import dev.tandem.features.window.RefreshPolicy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;

/** Fits a model on the earlier rows for each scenario, and tests it on the later rows. */
final class ModelEvaluator {
  private static final int MIN_ROWS = 10;
  private static final double TRAINING_RATIO = 0.8;

  /**
   * A text column with more distinct values than this is treated as an id or a date, which does not
   * generalize to later rows.
   */
  private static final int MAX_CATEGORIES = 50;

  private final FeatureQuery query;
  private final String label;
  private final List<SampledRow> rows;
  private final double[] labels;
  private final int trainingRowCount;
  private final Map<String, double[]> columns = new LinkedHashMap<>();

  /**
   * Splits the rows that have a label into a training and a test set, and encodes their input
   * columns.
   */
  ModelEvaluator(
      FeatureQuery query,
      List<SampledRow> allRows,
      FreshnessAdvisor.Request request,
      String label) {
    this.query = query;
    Set<String> names =
        allRows.stream()
            .flatMap(row -> row.cells().keySet().stream())
            .collect(Collectors.toCollection(LinkedHashSet::new));
    this.label = resolveColumn("--label", label, names);
    this.rows =
        allRows.stream()
            .filter(row -> !Field.isNullLiteral(row.cells().getOrDefault(this.label, "").strip()))
            .toList();
    this.labels = parseColumn(this.label).stream().mapToDouble(ColumnEncoder::toDouble).toArray();
    if (Arrays.stream(labels).anyMatch(Double::isNaN)) {
      throw new UsageException(
          "--label is a column of numbers, or of true and false, and '"
              + this.label
              + "' has other values.");
    }
    long testStartTime =
        rows.isEmpty()
            ? 0
            : request.from().orElse(rows.get((int) (rows.size() * TRAINING_RATIO)).at());
    this.trainingRowCount = (int) rows.stream().filter(row -> row.at() < testStartTime).count();
    if (Math.min(trainingRowCount, rows.size() - trainingRowCount) < MIN_ROWS) {
      throw new UsageException(
          "A model needs "
              + MIN_ROWS
              + " earlier rows with a label to learn from and as many later ones, and there are "
              + trainingRowCount
              + " and "
              + (rows.size() - trainingRowCount)
              + ". Give more rows, or move --from.");
    }
    Set<String> requestColumns =
        query.getRequestColumns().stream()
            .filter(FeatureNode.RequestColumn::isKey)
            .map(FeatureNode::name)
            .collect(Collectors.toCollection(HashSet::new));
    requestColumns.add(request.rows().time().name());
    for (String name :
        request.columns().isEmpty()
            ? names
            : request.columns().stream()
                .map(requestedName -> resolveColumn("--columns", requestedName, names))
                .toList()) {
      List<@Nullable Object> values = parseColumn(name);
      ColumnEncoder encoder = ColumnEncoder.of(values.subList(0, trainingRowCount).stream());
      if (!name.equals(this.label)
          && (!request.columns().isEmpty()
              || (!requestColumns.contains(name)
                  && encoder.categories().size() <= MAX_CATEGORIES))) {
        columns.put(name, values.stream().mapToDouble(encoder::encodeValue).toArray());
      }
    }
  }

  FreshnessReport.ModelResult evaluateScenarios(
      SparkRuntime runtime,
      RefreshSimulation simulation,
      RefreshPolicy nightly,
      Map<String, RefreshPolicy> recommended) {
    runtime.reportProgress("Fitting models of " + label);
    List<@Nullable Object[]> live = computeFeatures(simulation, _ -> null);
    List<ColumnEncoder> encoders =
        IntStream.range(0, query.getOutputs().size())
            .mapToObj(i ->
                ColumnEncoder.of(
                    live.subList(0, trainingRowCount).stream()
                        .<@Nullable Object>map(values -> values[i])))
            .toList();
    Map<FreshnessReport.Scenario, List<double[]>> inputs =
        new EnumMap<>(FreshnessReport.Scenario.class);
    inputs.put(FreshnessReport.Scenario.NO_FEATURES, buildInputs(live, List.of()));
    inputs.put(
        FreshnessReport.Scenario.ALL_NIGHTLY,
        buildInputs(computeFeatures(simulation, _ -> nightly), encoders));
    inputs.put(FreshnessReport.Scenario.ALL_LIVE, buildInputs(live, encoders));
    inputs.put(
        FreshnessReport.Scenario.RECOMMENDED,
        buildInputs(
            computeFeatures(simulation, feature -> recommended.get(feature.name())), encoders));
    // Each fit is a sequence of small Spark jobs, so concurrent fits use the cores better.
    JavaSparkContext spark = runtime.getContext();
    Map<FreshnessReport.Scenario, CompletableFuture<BoostedTreeModel>> models =
        new EnumMap<>(FreshnessReport.Scenario.class);
    inputs.forEach((scenario, allRows) ->
        models.put(
            scenario,
            CompletableFuture.supplyAsync(
                () ->
                    BoostedTreeModel.fit(
                        spark,
                        allRows.subList(0, trainingRowCount),
                        Arrays.copyOf(labels, trainingRowCount)),
                Thread.ofPlatform().daemon()::start)));
    Map<FreshnessReport.Scenario, Double> errors = new EnumMap<>(FreshnessReport.Scenario.class);
    models.forEach((scenario, model) ->
        errors.put(
            scenario,
            computeTestError(model.join(), selectTestRows(requireNonNull(inputs.get(scenario))))));
    BoostedTreeModel trainedLive =
        requireNonNull(models.get(FreshnessReport.Scenario.ALL_LIVE)).join();
    errors.put(
        FreshnessReport.Scenario.TRAINED_LIVE_SERVED_NIGHTLY,
        computeTestError(
            trainedLive,
            selectTestRows(requireNonNull(inputs.get(FreshnessReport.Scenario.ALL_NIGHTLY)))));
    return new FreshnessReport.ModelResult(
        label,
        List.copyOf(columns.keySet()),
        trainingRowCount,
        rows.size() - trainingRowCount,
        errors,
        computeImportances(
            trainedLive,
            selectTestRows(requireNonNull(inputs.get(FreshnessReport.Scenario.ALL_LIVE)))));
  }

  private Map<String, Double> computeImportances(
      BoostedTreeModel trees, List<double[]> testInputs) {
    double baselineError = computeTestError(trees, testInputs);
    List<double[]> shuffledInputs = new ArrayList<>(testInputs);
    Collections.shuffle(shuffledInputs, new Random(1));
    Map<String, Double> errorIncreases = new LinkedHashMap<>();
    IntStream.range(0, query.getOutputs().size())
        .mapToObj(feature ->
            Map.entry(
                query.getOutputs().get(feature).name(),
                computeTestError(
                        trees,
                        IntStream.range(0, testInputs.size())
                            .mapToObj(row -> {
                              double[] shuffled = testInputs.get(row).clone();
                              shuffled[feature] = shuffledInputs.get(row)[feature];
                              return shuffled;
                            })
                            .toList())
                    - baselineError))
        .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
        .forEach(entry -> errorIncreases.put(entry.getKey(), entry.getValue()));
    return errorIncreases;
  }

  /**
   * Returns each row's input vector: its features, its input columns, and a constant, since a model
   * needs at least one input.
   */
  private List<double[]> buildInputs(
      List<@Nullable Object[]> features, List<ColumnEncoder> encoders) {
    return IntStream.range(0, rows.size())
        .mapToObj(row ->
            Stream.of(
                    IntStream.range(0, encoders.size())
                        .mapToDouble(i -> encoders.get(i).encodeValue(features.get(row)[i])),
                    columns.values().stream().mapToDouble(column -> column[row]),
                    DoubleStream.of(0))
                .flatMapToDouble(part -> part)
                .toArray())
        .toList();
  }

  private List<@Nullable Object[]> computeFeatures(
      RefreshSimulation simulation,
      Function<FeatureNode.Aggregated, @Nullable RefreshPolicy> policies) {
    return rows.stream()
        .<@Nullable Object[]>map(row -> simulation.computeOutputs(row, policies))
        .toList();
  }

  private List<double[]> selectTestRows(List<double[]> allRows) {
    return allRows.subList(trainingRowCount, allRows.size());
  }

  private double computeTestError(BoostedTreeModel trees, List<double[]> testInputs) {
    return trees.computeMeanAbsoluteError(
        testInputs, Arrays.copyOfRange(labels, trainingRowCount, labels.length));
  }

  private List<@Nullable Object> parseColumn(String name) {
    return ColumnEncoder.parseCells(
        rows.stream().map(row -> row.cells().getOrDefault(name, "")).toList());
  }

  private static String resolveColumn(String option, String requestedName, Set<String> names) {
    return names.contains(requestedName)
        ? requestedName
        : names.stream()
            .filter(name -> name.strip().equalsIgnoreCase(requestedName.strip()))
            .findFirst()
            .orElseThrow(() ->
                new UsageException(
                    option
                        + ": the rows have no column '"
                        + requestedName
                        + "'. "
                        + NameSuggestions.suggest(requestedName, names)));
  }
}

package dev.tandem.features.plan;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The execution plan for a list of features, shared by lookups, training sets and alerts. Immutable
 * and thread-safe.
 *
 * <p>The caller builds a <em>request row</em> with one value for each of {@link
 * #getRequestColumns()}, evaluates each of {@link #getReads()} for that row's {@link #encodeKey},
 * and passes the results to {@link #evaluateOutputs}.
 */
public final class FeatureQuery {
  /**
   * One read of an aggregation.
   *
   * @param key the indexes of the key's values in the request row
   * @param evaluator evaluates only the features that the query needs
   */
  public record AggregationRead(
      Aggregation aggregation, List<Integer> key, WindowEvaluator evaluator) {}

  /**
   * The location of an aggregated feature's value.
   *
   * @param readIndex an index into {@link #getReads()}
   * @param featureIndex the feature's index in the schema of that aggregation
   */
  public record Origin(int readIndex, int featureIndex) {}

  private interface NodeEvaluator {
    @Nullable Object evaluate(@Nullable Object[] slotValues, List<@Nullable Object[]> readValues);
  }

  private final List<FeatureNode> outputs;
  private final List<FeatureNode.RequestColumn> requestColumns =
      new ArrayList<>(List.of(FeatureNode.RequestColumn.AT));
  private final List<Type> requestTypes;
  private final List<AggregationRead> reads = new ArrayList<>();
  private final Map<String, Origin> origins = new HashMap<>();
  private final Map<String, Set<Integer>> dependencies = new HashMap<>();
  private final Map<String, Integer> slots = new HashMap<>();
  private final List<NodeEvaluator> nodeEvaluators = new ArrayList<>();
  private final int[] outputSlots;

  /**
   * Plans the features of {@code plan} in {@code names}. Duplicate names are ignored.
   *
   * @throws UsageException if a name is unknown
   */
  public FeatureQuery(Plan plan, List<String> names) {
    this(plan.features(), names);
  }

  /**
   * Plans the features in {@code names}.
   *
   * @param features all features by name, in dependency order
   * @throws UsageException if a name is unknown
   */
  public FeatureQuery(Map<String, FeatureNode> features, List<String> names) {
    outputs = names.stream().distinct().map(name -> getNode(features, name)).toList();
    List<FeatureNode> requiredNodes = findRequiredNodes(features, outputs);
    for (FeatureNode node : requiredNodes) {
      List<FeatureNode.RequestColumn> columns =
          node instanceof FeatureNode.Aggregated aggregated
              ? aggregated.key()
              : ((FeatureNode.Derived) node).requestColumns();
      columns.stream()
          .filter(value -> !requestColumns.contains(value))
          .forEach(requestColumns::add);
    }
    requestTypes = requestColumns.stream().map(FeatureNode::type).toList();
    planReads(requiredNodes);
    for (FeatureNode node : requiredNodes) {
      slots.put(node.name(), requestColumns.size() + nodeEvaluators.size());
      nodeEvaluators.add(
          node instanceof FeatureNode.Derived derived
              ? createDerivedEvaluator(derived)
              : createAggregatedEvaluator(node.name()));
    }
    outputSlots =
        outputs.stream().mapToInt(node -> requireNonNull(slots.get(node.name()))).toArray();
  }

  /** Returns the requested features, in request order. */
  public List<FeatureNode> getOutputs() {
    return outputs;
  }

  /** Returns the columns of a request row. The first is the row's time. */
  public List<FeatureNode.RequestColumn> getRequestColumns() {
    return Collections.unmodifiableList(requestColumns);
  }

  public List<Type> getRequestTypes() {
    return requestTypes;
  }

  /** Returns one read for each distinct pair of aggregation and key columns. */
  public List<AggregationRead> getReads() {
    return Collections.unmodifiableList(reads);
  }

  /** Returns where the value of {@code output} is read from, or null for a derived feature. */
  public @Nullable Origin findOrigin(FeatureNode output) {
    return origins.get(output.name());
  }

  /**
   * Returns the indexes of the reads that {@code output} depends on, directly or through derived
   * features.
   */
  public Set<Integer> getDependencies(FeatureNode output) {
    return requireNonNull(dependencies.get(output.name()));
  }

  /** Returns the storage key of {@code read} for a request row, or null if a key column is null. */
  public byte @Nullable [] encodeKey(AggregationRead read, @Nullable Object[] row) {
    return read.aggregation().encodeKey(requestTypes, read.key(), row);
  }

  /**
   * Evaluates the derived features of a request row.
   *
   * @param values for each read, the values of its aggregation in schema order
   * @return for each output a value, null or an {@link EvaluationError}
   */
  public @Nullable Object[] evaluateOutputs(
      @Nullable Object[] row, List<@Nullable Object[]> values) {
    @Nullable Object[] slotValues =
        new @Nullable Object[requestColumns.size() + nodeEvaluators.size()];
    System.arraycopy(row, 0, slotValues, 0, requestColumns.size());
    for (int i = 0; i < nodeEvaluators.size(); i++) {
      slotValues[requestColumns.size() + i] = nodeEvaluators.get(i).evaluate(slotValues, values);
    }
    @Nullable Object[] result = new @Nullable Object[outputSlots.length];
    for (int i = 0; i < result.length; i++) {
      result[i] = slotValues[outputSlots[i]];
    }
    return result;
  }

  /**
   * Checks the result of {@link #evaluateOutputs} for the request row {@code row}.
   *
   * @throws TandemException for the first {@link EvaluationError} in {@code values}
   */
  public void requireValues(@Nullable Object[] row, @Nullable Object[] values) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] instanceof EvaluationError(String reason)) {
        throw new TandemException(
            ErrorCode.LIMIT_EXCEEDED,
            outputs.get(i).name() + " has no value for " + describeRow(row) + ": " + reason + ".");
      }
    }
  }

  /** Formats the key and time of a request row for a message. */
  private String describeRow(@Nullable Object[] row) {
    Map<String, @Nullable Object> key = new LinkedHashMap<>();
    for (int i = 0; i < requestColumns.size(); i++) {
      if (requestColumns.get(i).isKey()) {
        key.put(requestColumns.get(i).name(), row[i]);
      }
    }
    return Json.toText(key) + " at " + row[0];
  }

  private static FeatureNode getNode(Map<String, FeatureNode> features, String name) {
    FeatureNode node = features.get(name);
    if (node == null) {
      throw new UsageException(
          "There is no feature '"
              + name
              + "'. "
              + NameSuggestions.suggest(name, features.keySet()));
    }
    return node;
  }

  /** Returns {@code outputs} and the features that they read transitively, in dependency order. */
  private static List<FeatureNode> findRequiredNodes(
      Map<String, FeatureNode> features, List<FeatureNode> outputs) {
    Set<String> names =
        outputs.stream().map(FeatureNode::name).collect(Collectors.toCollection(HashSet::new));
    List<FeatureNode> allNodes = List.copyOf(features.values());
    for (FeatureNode node : allNodes.reversed()) {
      if (names.contains(node.name()) && node instanceof FeatureNode.Derived derived) {
        names.addAll(derived.reads().values());
      }
    }
    return allNodes.stream().filter(node -> names.contains(node.name())).toList();
  }

  private void planReads(List<FeatureNode> requiredNodes) {
    Map<List<Object>, List<FeatureNode.Aggregated>> groups = new LinkedHashMap<>();
    for (FeatureNode node : requiredNodes) {
      if (node instanceof FeatureNode.Aggregated aggregated) {
        groups
            .computeIfAbsent(
                List.of(aggregated.aggregation(), aggregated.key()), _ -> new ArrayList<>())
            .add(aggregated);
      }
    }
    for (List<FeatureNode.Aggregated> group : groups.values()) {
      group.forEach(node -> origins.put(node.name(), new Origin(reads.size(), node.index())));
      Aggregation aggregation = group.getFirst().aggregation();
      reads.add(
          new AggregationRead(
              aggregation,
              group.getFirst().key().stream().map(requestColumns::indexOf).toList(),
              new WindowEvaluator(
                  aggregation.getSchema(),
                  group.stream().map(FeatureNode.Aggregated::index).toList())));
    }
  }

  private NodeEvaluator createAggregatedEvaluator(String name) {
    Origin origin = requireNonNull(origins.get(name));
    dependencies.put(name, Set.of(origin.readIndex()));
    return (_, values) -> values.get(origin.readIndex())[origin.featureIndex()];
  }

  private NodeEvaluator createDerivedEvaluator(FeatureNode.Derived derived) {
    Set<Integer> readIndexes = new TreeSet<>();
    Map<String, Integer> slotByName = new HashMap<>();
    derived.reads().values().forEach(name -> slotByName.compute(name, (_, _) -> slots.get(name)));
    derived
        .reads()
        .values()
        .forEach(name -> readIndexes.addAll(dependencies.getOrDefault(name, Set.of())));
    derived
        .requestColumns()
        .forEach(value -> slotByName.put(value.name(), requestColumns.indexOf(value)));
    dependencies.put(derived.name(), readIndexes);
    int[] expressionSlots = derived.reads().keySet().stream().mapToInt(Integer::intValue).toArray();
    int[] querySlots =
        Arrays.stream(expressionSlots)
            .map(slot -> requireNonNull(slotByName.get(derived.reads().get(slot))))
            .toArray();
    int size = Arrays.stream(expressionSlots).max().orElse(0) + 1;
    return (slotValues, _) -> {
      @Nullable Object[] row = new @Nullable Object[size];
      for (int i = 0; i < expressionSlots.length; i++) {
        row[expressionSlots[i]] = slotValues[querySlots[i]];
        if (row[expressionSlots[i]] instanceof EvaluationError error) {
          return error;
        }
      }
      return derived.expression().evaluate(row);
    };
  }
}

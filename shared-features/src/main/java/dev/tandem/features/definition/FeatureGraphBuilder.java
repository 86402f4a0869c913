package dev.tandem.features.definition;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.expression.Scope;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds the graph of {@link FeatureNode}s: assigns each feature its project-wide name, once for
 * each role, and compiles derived features in dependency order.
 */
final class FeatureGraphBuilder {
  /**
   * An uncompiled derived feature in one role.
   *
   * @param viewFeatureNames the unprefixed names of the features in its feature view
   */
  private record PendingFeature(YamlNode entry, Role role, Set<String> viewFeatureNames) {
    String getName() {
      return role.prefix() + entry.name();
    }
  }

  private static final Pattern NON_WORD = Pattern.compile("\\W+");
  private static final int MAX_CYCLE_NAMES = 20;

  private final ZoneId zone;
  private final Map<String, YamlNode> declared = new LinkedHashMap<>();

  /** Maps a feature's name in any case to its declared name. */
  private final Map<String, String> declaredNames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private final Map<String, FeatureNode> features = new LinkedHashMap<>();
  private final Map<String, FeatureNode.RequestColumn> inputs = new LinkedHashMap<>();
  private final Set<String> keyNames = new HashSet<>();
  private final List<PendingFeature> pending = new ArrayList<>();
  private final Map<String, List<String>> featuresByView = new LinkedHashMap<>();
  private final Map<String, String> viewByFeature = new LinkedHashMap<>();
  private final List<String> defaultFeatures = new ArrayList<>();

  FeatureGraphBuilder(ZoneId zone) {
    this.zone = zone;
  }

  void addView(FeatureView view, YamlNode entry, List<Aggregation> aggregations) {
    entry.findEntries("inputs").forEach(this::addInput);
    List<YamlNode> featureEntries =
        Stream.concat(entry.findEntries("features").stream(), entry.findEntries("derived").stream())
            .toList();
    List<String> viewFeatureNames = featureEntries.stream().map(YamlNode::getIdentifier).toList();
    featuresByView.put(view.name(), viewFeatureNames);
    Set<String> viewFeatureNameSet = Set.copyOf(viewFeatureNames);
    List<Role> roles = Role.readAll(view, entry);
    for (Role role : roles) {
      role.key().forEach(column -> keyNames.add(column.name()));
      featureEntries.forEach(feature -> declare(role.prefix() + feature.name(), feature));
      viewFeatureNames.forEach(name -> viewByFeature.put(role.prefix() + name, view.name()));
      if (roles.size() == 1 || !role.prefix().isEmpty()) {
        viewFeatureNames.forEach(name -> defaultFeatures.add(role.prefix() + name));
      }
      for (Aggregation aggregation : aggregations) {
        for (int i = 0; i < aggregation.getSchema().features().size(); i++) {
          String name = role.prefix() + aggregation.getSchema().features().get(i).name();
          if (declared.containsKey(name)) {
            features.put(name, new FeatureNode.Aggregated(name, aggregation, i, role.key()));
          }
        }
      }
      entry
          .findEntries("derived")
          .forEach(derived -> pending.add(new PendingFeature(derived, role, viewFeatureNameSet)));
    }
  }

  /** Returns all features by name, in dependency order. */
  Map<String, FeatureNode> compile() {
    declared.forEach((name, entry) -> {
      if (name.equals(FeatureNode.RequestColumn.AT.name())
          || keyNames.contains(name)
          || inputs.containsKey(name)) {
        throw entry.createKeyError(
            "'" + name + "' already names a row's time, key or input. Rename the feature");
      }
    });
    compilePending();
    List<PendingFeature> unresolved =
        pending.stream()
            .filter(pendingFeature -> !features.containsKey(pendingFeature.getName()))
            .toList();
    if (!unresolved.isEmpty()) {
      throw diagnoseUnresolved(unresolved);
    }
    return Collections.unmodifiableMap(features);
  }

  /**
   * Compiles an alert's condition over the compiled features, under a name that no feature can
   * have.
   */
  FeatureNode.Derived compileCondition(YamlNode entry, Role role) {
    FeatureNode.Derived derived =
        compile(new PendingFeature(entry, role, Set.of()), declared.keySet());
    if (derived.type() != Type.Simple.BOOLEAN) {
      throw entry.createError(
          "'"
              + entry.name()
              + "' must be a boolean, and this is a "
              + derived.type()
              + ". Compare it with something, as in 'uses_5m > 10'");
    }
    return new FeatureNode.Derived(
        "_" + entry.name(), derived.expression(), derived.reads(), derived.requestColumns());
  }

  Map<String, List<String>> getFeaturesByView() {
    return Collections.unmodifiableMap(featuresByView);
  }

  /** Maps each feature's name to the name of its feature view. */
  Map<String, String> getViewByFeature() {
    return Collections.unmodifiableMap(viewByFeature);
  }

  List<String> getDefaultFeatures() {
    return List.copyOf(defaultFeatures);
  }

  private void declare(String name, YamlNode entry) {
    if (declaredNames.putIfAbsent(name, name) != null) {
      throw entry.createKeyError(
          "another feature is already called '"
              + name
              + "', and names are unique in a project. Rename one");
    }
    declared.put(name, entry);
  }

  private void addInput(YamlNode entry) {
    FeatureNode.RequestColumn input =
        new FeatureNode.RequestColumn(SourceReader.readField(entry), false);
    FeatureNode.RequestColumn earlier = inputs.put(entry.name(), input);
    if (entry.name().equals(FeatureNode.RequestColumn.AT.name())) {
      throw entry.createKeyError(
          "'at' is a row's time, and derived features can use it as it is. Remove this input");
    }
    if (earlier != null && !earlier.type().equals(input.type())) {
      throw entry.createError(
          "another view declares this input as "
              + earlier.type()
              + ". Give both one type, or rename one");
    }
  }

  /**
   * Compiles the derived features in passes over their declaration order. One that fails is retried
   * only after a feature that it mentions has compiled, so a chain takes linear time in any order.
   */
  private void compilePending() {
    Map<String, List<Integer>> dependents = new HashMap<>();
    NavigableSet<Integer> candidates = new TreeSet<>();
    for (int index = 0; index < pending.size(); index++) {
      candidates.add(index);
      for (String name : findMentions(pending.get(index))) {
        dependents
            .computeIfAbsent(qualifyName(pending.get(index), name), _ -> new ArrayList<>())
            .add(index);
      }
    }
    int index = -1;
    while (!candidates.isEmpty()) {
      index = Objects.requireNonNullElse(candidates.higher(index), candidates.first());
      candidates.remove(index);
      PendingFeature pendingFeature = pending.get(index);
      if (!features.containsKey(pendingFeature.getName()) && tryToCompile(pendingFeature)) {
        candidates.addAll(dependents.getOrDefault(pendingFeature.getName(), List.of()));
      }
    }
  }

  /** Returns the declared names that occur in an expression's text: a superset of what it reads. */
  private List<String> findMentions(PendingFeature pendingFeature) {
    return NON_WORD
        .splitAsStream(pendingFeature.entry().getText())
        .flatMap(word -> Stream.ofNullable(declaredNames.get(word)))
        .distinct()
        .toList();
  }

  /** Returns the feature that {@code name} refers to in the role of {@code reader}. */
  private static String qualifyName(PendingFeature reader, String name) {
    return reader.viewFeatureNames().contains(name) ? reader.role().prefix() + name : name;
  }

  private boolean tryToCompile(PendingFeature pendingFeature) {
    try {
      features.put(pendingFeature.getName(), compile(pendingFeature, findMentions(pendingFeature)));
      return true;
    } catch (UsageException _) {
      return false;
    }
  }

  /** Compiles a derived feature. Of the compiled features, only {@code names} are in scope. */
  private FeatureNode.Derived compile(PendingFeature pendingFeature, Collection<String> names) {
    Map<String, FeatureNode> visible = new LinkedHashMap<>();
    for (String name : names) {
      visible.compute(name, (_, _) -> features.get(qualifyName(pendingFeature, name)));
    }
    visible.putAll(inputs);
    visible.put(FeatureNode.RequestColumn.AT.name(), FeatureNode.RequestColumn.AT);
    for (int i = 0; i < pendingFeature.role().key().size(); i++) {
      visible.put(
          pendingFeature.role().view().getKeyFields().get(i).name(),
          pendingFeature.role().key().get(i));
    }
    List<FeatureNode> nodes = List.copyOf(visible.values());
    List<Field> fields =
        visible.entrySet().stream()
            .map(nodeEntry -> new Field(nodeEntry.getKey(), nodeEntry.getValue().type()))
            .toList();
    Expression expression =
        pendingFeature.entry().read(new ColumnResolver(new Scope(fields, zone))::compileExpression);
    Map<Integer, String> reads = new TreeMap<>();
    List<FeatureNode.RequestColumn> requestColumns = new ArrayList<>();
    for (int slot : new TreeSet<>(expression.slots())) {
      reads.put(slot, nodes.get(slot).name());
      if (nodes.get(slot) instanceof FeatureNode.RequestColumn value) {
        requestColumns.add(value);
      }
    }
    return new FeatureNode.Derived(pendingFeature.getName(), expression, reads, requestColumns);
  }

  /**
   * Throws the compile error of an unresolved feature whose dependencies have all compiled. If
   * there is none, returns the error for a dependency cycle.
   */
  private UsageException diagnoseUnresolved(List<PendingFeature> unresolved) {
    for (PendingFeature pendingFeature : unresolved) {
      if (findMentions(pendingFeature).stream()
          .allMatch(name -> features.containsKey(qualifyName(pendingFeature, name)))) {
        compile(pendingFeature, declared.keySet());
      }
    }
    String names =
        unresolved.stream()
                .limit(MAX_CYCLE_NAMES)
                .map(PendingFeature::getName)
                .collect(Collectors.joining(", "))
            + (unresolved.size() > MAX_CYCLE_NAMES ? " and others" : "");
    return unresolved
        .getFirst()
        .entry()
        .createError(
            "derived features read one another in a cycle, among " + names + ". Break the cycle");
  }
}

package dev.tandem.runtime;

import dev.tandem.batch.DefinitionChange;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.RemovedName;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What activating a definition would do to each feature view, and what it would remove.
 *
 * @param changed whether the definition differs from the active one, or no batch view is published
 * @param startsNewSpeedLayer whether a new speed layer would start from the batch view's cutoff
 *     offsets
 * @param views one entry for each feature view of either definition
 * @param removals the names that clients can use now and could no longer use
 */
public record DeploymentDiff(
    boolean changed, boolean startsNewSpeedLayer, List<Entry> views, List<RemovedName> removals) {
  /** What happens to a feature view's stored aggregations. */
  public enum Action {
    ADD,
    REBUILD,
    KEEP,
    REMOVE
  }

  /**
   * The change to one feature view.
   *
   * @param reason the features to build, or the cause of a rebuild; empty if nothing is built
   */
  public record Entry(String view, Action action, String reason) {}

  /**
   * Returns the definition that a running server serves while the lake has no batch view. It is
   * empty if there is a batch view, or if no server answers.
   */
  static Optional<Plan> findUnpublishedPlan(Workspace workspace, Project project) {
    try {
      return project.lake().getCatalog().getLatestVersion() > 0
          ? Optional.empty()
          : TandemClient.find(workspace)
              .map(server -> DefinitionCompiler.compile(server.getDefinition()));
    } catch (TandemException _) {
      // The first batch run of a deployment can precede its servers.
      return Optional.empty();
    }
  }

  static DeploymentDiff of(Workspace workspace, Project project) {
    Manifest latest = project.lake().getCatalog().findLatest().orElse(null);
    Plan plan = project.plan();
    if (latest == null) {
      return new DeploymentDiff(
          true,
          false,
          plan.views().stream()
              .map(view -> new Entry(view.name(), Action.ADD, "no batch view is published yet"))
              .toList(),
          findUnpublishedPlan(workspace, project)
              .map(served -> RemovedName.findAll(served, plan))
              .orElse(List.of()));
    }
    Plan activePlan = project.withDeployment(latest.deployment()).plan();
    DefinitionChange change = DefinitionChange.of(project, latest);
    List<Entry> views = new ArrayList<>();
    for (FeatureView view : plan.views()) {
      List<Aggregation> toBuild =
          plan.aggregations().stream()
              .filter(aggregation ->
                  aggregation.getView().equals(view) && !change.reusesAggregation(aggregation))
              .toList();
      views.add(
          toBuild.isEmpty()
              ? new Entry(view.name(), Action.KEEP, "")
              : !activePlan.featuresByView().containsKey(view.name())
                  ? new Entry(view.name(), Action.ADD, joinFeatureNames(toBuild))
                  : new Entry(
                      view.name(),
                      Action.REBUILD,
                      describeRebuildCause(latest, change, view, toBuild)));
    }
    activePlan.views().stream()
        .filter(view -> !plan.featuresByView().containsKey(view.name()))
        .forEach(view -> views.add(new Entry(view.name(), Action.REMOVE, "")));
    return new DeploymentDiff(
        !activePlan.text().equals(plan.text()),
        !activePlan.computeFingerprint().equals(plan.computeFingerprint()),
        views,
        RemovedName.findAll(activePlan, plan));
  }

  /** Returns whether any feature view would be added or rebuilt. */
  public boolean buildsAnyView() {
    return views.stream()
        .anyMatch(entry -> entry.action() == Action.ADD || entry.action() == Action.REBUILD);
  }

  private static String describeRebuildCause(
      Manifest latest, DefinitionChange change, FeatureView view, List<Aggregation> toBuild) {
    Source source = view.source();
    if (!change.reusesEventTable(source)) {
      return latest.findEventIds(source).isEmpty()
          ? "its source " + source.name() + " has changed"
          : "the events of " + source.name() + " were rebuilt since the last batch view";
    }
    return joinFeatureNames(toBuild);
  }

  private static String joinFeatureNames(List<Aggregation> toBuild) {
    return toBuild.stream()
        .flatMap(aggregation -> aggregation.getSchema().features().stream())
        .map(WindowedFeature::name)
        .filter(name -> !name.equals(Alert.LAST_EVENT))
        .collect(Collectors.joining(", "));
  }
}

package dev.tandem.kafka;

import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The speed topics that a namespace had when this was created, compared with a project's lake. */
final class SpeedTopicInventory {
  private final TopicAdmin topics;
  private final Project project;
  private final Set<String> speedNames;

  SpeedTopicInventory(TopicAdmin topics, Project project) {
    this.topics = topics;
    this.project = project;
    this.speedNames = topics.getDeploymentAdmin().listAll(project).keySet();
  }

  /** Whether a speed layer has ever written to one of the topics. */
  boolean hasRecords() {
    return speedNames.stream()
        .flatMap(name -> topics.getHighWatermarks(name).offsets().stream())
        .anyMatch(offset -> offset > 0);
  }

  /** Whether no topic has a later epoch than the latest batch view, or is trimmed beyond it. */
  boolean isConsistentWithLake() {
    Optional<Manifest> latest = project.lake().getCatalog().findLatestIntact();
    Project active =
        latest.map(manifest -> project.withDeployment(manifest.deployment())).orElse(project);
    for (String name : speedNames) {
      LogPosition covered =
          latest
              .filter(_ -> name.equals(active.getSpeedName()))
              .map(Manifest::speedPosition)
              .orElse(LogPosition.START);
      if (DeploymentResourceAdmin.parseEpoch(name) > active.epoch()
          || (DeploymentResourceAdmin.parseEpoch(name) == active.epoch()
              && !retainsFrom(name, covered))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether the topics are consistent with the lake, and either its latest batch view or the local
   * state shows that they were used with it. Any empty lake is consistent with untrimmed topics.
   */
  boolean belongsToLake() {
    if (speedNames.isEmpty() || !isConsistentWithLake()) {
      return false;
    }
    Optional<Project> active =
        project
            .lake()
            .getCatalog()
            .findLatestIntact()
            .map(manifest -> project.withDeployment(manifest.deployment()));
    if (active.isPresent()) {
      return speedNames.contains(active.get().getSpeedName())
          || speedNames.stream()
              .allMatch(name -> DeploymentResourceAdmin.parseEpoch(name) < active.get().epoch())
          || hasLocalState();
    }
    // A server's store is named after its batch view, so another name points to another lake.
    return hasLocalState()
        && listStores(project.getServingStateDirectory()).stream()
            .allMatch(name -> name.endsWith("-none"));
  }

  private boolean retainsFrom(String topic, LogPosition position) {
    LogPosition start = topics.getLogStartOffsets(topic);
    return position.appliesTo(start.topicId())
        && IntStream.range(0, start.offsets().size())
            .allMatch(partition -> start.getOffset(partition) <= position.getOffset(partition));
  }

  private boolean hasLocalState() {
    return Stream.of(project.getSpeedStateDirectory(), project.getServingStateDirectory())
        .flatMap(role -> listStores(role).stream())
        .anyMatch(store -> speedNames.stream().anyMatch(store::startsWith));
  }

  private static List<String> listStores(Path roleDirectory) {
    return LocalFiles.list(roleDirectory).stream()
        .filter(Files::isDirectory)
        .flatMap(stateDirectory -> LocalFiles.list(stateDirectory).stream())
        .map(store -> String.valueOf(store.getFileName()))
        .toList();
  }
}

package dev.tandem.storage;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A compiled definition with its lake, state directory and environment. It derives the names of all
 * internal topics and state directories. Immutable.
 *
 * @param stateDirectory the directory for state that is local to one machine
 * @param epoch the epoch of the {@link Manifest.Deployment} whose speed-layer state it uses
 * @param environment the setting {@code environment}; null for the default environment. All
 *     environments of a project share the source topics
 */
public record Project(
    Plan plan, Path stateDirectory, Lake lake, long epoch, @Nullable String environment) {
  /** Creates a project in epoch 0 of the default environment. */
  public Project(Plan plan, Path stateDirectory, Lake lake) {
    this(plan, stateDirectory, lake, 0, null);
  }

  /** Returns this project with another {@code plan}, in the same epoch and environment. */
  public Project withPlan(Plan plan) {
    return new Project(plan, stateDirectory, lake, epoch, environment);
  }

  /** Returns this project in {@code environment}, or in the default environment if it is null. */
  public Project withEnvironment(@Nullable String environment) {
    return new Project(plan, stateDirectory, lake, epoch, environment);
  }

  /**
   * Returns the prefix of the internal topics, consumer groups, transactional ids and Redis keys.
   * Project and environment names contain no dot, so no two namespaces produce the same name.
   */
  public String getNamespace() {
    return environment == null ? plan.name() : plan.name() + ".env." + environment;
  }

  /**
   * Returns the project with the active deployment, which is that of the newest intact manifest; or
   * this project if no batch view is published.
   */
  public Project loadActiveDeployment() {
    return lake.getCatalog()
        .findLatestIntact()
        .map(Manifest::deployment)
        .map(this::withDeployment)
        .orElse(this);
  }

  /** Returns this project with the definition and epoch of {@code deployment}. */
  public Project withDeployment(Manifest.Deployment deployment) {
    return new Project(
        deployment.definition().equals(plan.text())
            ? plan
            : DefinitionCompiler.compile(deployment.definition()),
        stateDirectory,
        lake,
        deployment.epoch(),
        environment);
  }

  /**
   * Returns the topics of {@code source} in the definitions of the last two batch views and in one
   * that was just rolled back, except this project's own definition.
   */
  public Stream<String> listRecentTopics(Source source) {
    return lake.getCatalog().findIntactBefore(Long.MAX_VALUE).stream()
        .flatMap(latest ->
            Stream.concat(
                Stream.concat(Stream.of(latest), lake.getCatalog().findPrevious(latest).stream())
                    .map(manifest -> manifest.deployment().definition()),
                Stream.ofNullable(latest.lastRollback())
                    .filter(_ -> latest.isRollback())
                    .map(Manifest.Rollback::definition)))
        .distinct()
        .filter(text -> !text.equals(plan.text()))
        .flatMap(text -> DefinitionCompiler.compile(text).sources().stream())
        .filter(earlier -> earlier.name().equals(source.name()))
        .map(Source::topic);
  }

  /**
   * Returns whether this project's speed-layer state can be merged with {@code manifest}: both have
   * the same plan fingerprint and epoch.
   */
  public boolean isCompatibleWith(Manifest manifest) {
    return manifest.deployment().epoch() == epoch
        && manifest.deployment().plan().equals(plan.computeFingerprint());
  }

  /** Returns whether {@code manifest} has this project's exact definition text and epoch. */
  public boolean hasDeploymentOf(Manifest manifest) {
    return manifest.deployment().epoch() == epoch
        && manifest.deployment().definition().equals(plan.text());
  }

  /** Returns a project whose lake is in {@code stateDirectory}. */
  public static Project createLocal(Plan plan, Path stateDirectory) {
    return new Project(plan, stateDirectory, new Lake(Location.of(stateDirectory.resolve("lake"))));
  }

  /**
   * Returns the Kafka Streams application id, which is also the name of the speed topic. It differs
   * for each deployment, so two deployments never share state.
   */
  public String getSpeedName() {
    return getSpeedPrefix() + plan.computeFingerprint() + "." + epoch;
  }

  /** Returns the prefix that {@link #getSpeedName} has in every deployment of this namespace. */
  public String getSpeedPrefix() {
    return getNamespace() + ".speed.";
  }

  /** Returns the parent of the speed layer's state directories. */
  public Path getSpeedStateDirectory() {
    return getEnvironmentDirectory(stateDirectory, environment).resolve("speed");
  }

  /** Returns the topic to which alert messages are written. */
  public String getAlertsTopic() {
    return getNamespace() + ".tandem-alerts";
  }

  /**
   * Returns the topic that stores which alerts are firing, and the position of their evaluation.
   */
  public String getAlertStateTopic() {
    return getNamespace() + ".tandem-alert-state";
  }

  /** Returns the parent of the servers' state directories. */
  public Path getServingStateDirectory() {
    return getEnvironmentDirectory(stateDirectory, environment).resolve("serving");
  }

  /** Returns the part of {@code stateDirectory} that only {@code environment} uses. */
  public static Path getEnvironmentDirectory(Path stateDirectory, @Nullable String environment) {
    return environment == null
        ? stateDirectory
        : stateDirectory.resolve("environments").resolve(environment);
  }

  /** Returns the topic of the logged lookups. */
  public String getLoggedLookupTopic() {
    return getSpeedName() + "-served";
  }

  /** Returns the topic of the records that the speed layer rejects. */
  public String getQuarantineTopic() {
    return getSpeedName() + "-quarantine";
  }

  /** Creates and returns an empty local directory for one run's temporary files. */
  public Path createScratchDirectory() {
    return LocalFiles.createDirectories(
        stateDirectory
            .resolve("scratch")
            .resolve(ProcessHandle.current().pid() + "-" + UUID.randomUUID()));
  }

  /** Deletes all temporary directories of this process, which must be about to exit. */
  public void deleteProcessScratch() {
    LocalFiles.list(stateDirectory.resolve("scratch")).stream()
        .filter(
            path -> path.getFileName().toString().startsWith(ProcessHandle.current().pid() + "-"))
        .forEach(LocalFiles::delete);
  }

  /** Deletes the temporary directories of processes that no longer exist. */
  public void deleteOrphanedScratch() {
    for (Path directory : LocalFiles.list(stateDirectory.resolve("scratch"))) {
      String pid = directory.getFileName().toString().replaceFirst("-.*", "");
      if (pid.matches("\\d{1,18}") && ProcessHandle.of(Long.parseLong(pid)).isEmpty()) {
        LocalFiles.delete(directory);
      }
    }
  }
}

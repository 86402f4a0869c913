package dev.tandem.runtime;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.formats.file.RecordFiles;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.avro.SchemaRegistryClient;
import dev.tandem.serving.store.RedisStore;
import dev.tandem.storage.DefinitionFile;
import dev.tandem.storage.Project;
import dev.tandem.storage.Settings;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.hadoop.HadoopLocations;
import dev.tandem.storage.io.Location;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A project's directory, with the settings that locate its state, lake, Kafka and online store.
 * Immutable.
 */
public final class Workspace {
  /** The system property that log4j2.properties reads. */
  private static final String LOG_FILE_PROPERTY = "tandem.log";

  private final Path directory;
  private final String command;
  private final Settings settings;

  /**
   * Loads the settings.
   *
   * @param command names the log file, {@code logs/COMMAND.log} in the state directory
   * @param environment environment variables, of which {@code TANDEM_*} override the settings file
   * @throws UsageException if a setting is unknown or invalid
   */
  public Workspace(Path directory, String command, Map<String, String> environment) {
    this.directory = directory;
    this.command = command;
    this.settings = Settings.load(directory, environment);
  }

  /** Returns the project's directory as an absolute path. */
  public Path getDirectory() {
    return directory.toAbsolutePath().normalize();
  }

  public Settings getSettings() {
    return settings;
  }

  /**
   * Returns a workspace for the same command in {@code other} that ignores environment variables.
   */
  Workspace relocateTo(Path other) {
    return new Workspace(other, command, Map.of());
  }

  /** Returns the path of the definition file, which may not exist. */
  public Path getDefinitionFile() {
    return directory.resolve(DefinitionCompiler.FILE_NAME);
  }

  /** Returns the state directory, which may not exist yet. */
  public Path getStateDirectory() {
    return resolvePath(settings.find("state").orElse(StateDirectory.DEFAULT_NAME));
  }

  /**
   * Compiles the definition file, prepares the state directory, and directs logging to the log
   * file. Call it before anything logs, since Log4j reads the file's name only once.
   *
   * @throws UsageException if the definition is missing or invalid
   */
  public Project openProject() {
    return openProject(getDefinitionFile());
  }

  Project openProject(Path definition) {
    Plan plan = DefinitionFile.load(definition);
    redirectLogToFile();
    return openProject(
        plan,
        settings
            .find("lake")
            .map(lake -> isUri(lake) ? resolveLocation(lake) : Location.of(resolvePath(lake)))
            .orElse(getLocalLake()));
  }

  Project openProject(Plan plan, Location lake) {
    redirectLogToFile();
    Project project =
        new Project(plan, getStateDirectory(), new Lake(lake))
            .withEnvironment(settings.findEnvironment().orElse(null));
    project.deleteOrphanedScratch();
    return project;
  }

  Location getLocalLake() {
    return Location.of(getStateDirectory().resolve("lake"));
  }

  /**
   * Returns the location of a local path, or of a URI such as {@code s3a://bucket/rows.parquet}.
   */
  public Location resolveLocation(String name) {
    return isUri(name)
        ? HadoopLocations.parse(name, settings.getGroup("hadoop"))
        : Location.of(Path.of(name));
  }

  /** Returns the files in a local file, directory or glob. A URI names one file or table. */
  public List<Location> expandFiles(String name) {
    return isUri(name)
        ? List.of(resolveLocation(name))
        : RecordFiles.expand(name).stream().map(Location::of).toList();
  }

  /** Returns the path of this process's log file; empty until a project is opened. */
  public static Optional<String> findLogFile() {
    return Optional.ofNullable(System.getProperty(LOG_FILE_PROPERTY));
  }

  /**
   * Returns the Kafka at {@code servers}, with {@code clientSettings} and the configured registry.
   */
  KafkaClientFactory createKafkaClientFactory(String servers, Map<String, String> clientSettings) {
    SchemaRegistryClient registry =
        settings
            .findUri("registry")
            .map(address ->
                new SchemaRegistryClient(
                    address,
                    settings
                        .find("registry.user")
                        .map(user -> user + ":" + settings.find("registry.password").orElse(""))
                        .orElse(null)))
            .orElse(null);
    return new KafkaClientFactory(servers, clientSettings, registry);
  }

  /**
   * Returns a new connection to the configured Redis, which the caller closes; empty if none is
   * set.
   */
  Optional<RedisStore> openRedisStore(Project project) {
    return settings
        .findUri("store")
        .map(address ->
            new RedisStore(
                address, settings.find("store.password").orElse(null), project.getNamespace()));
  }

  private void redirectLogToFile() {
    StateDirectory.prepare(getStateDirectory());
    System.setProperty(
        LOG_FILE_PROPERTY,
        getStateDirectory().resolve("logs").resolve(command + ".log").toString());
  }

  private Path resolvePath(String setting) {
    return getDirectory().resolve(setting).normalize();
  }

  private static boolean isUri(String name) {
    return name.matches("[a-z][a-z0-9+.-]*://.*");
  }
}

package dev.tandem.storage;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.error.UsageException;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.StorageId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a lake's ids, and of the environment that it is bound to. Each binding is a
 * write-once file with a random name, so processes that start together need no lock. A copy of the
 * lake has the same ids, but no binding matches its storage.
 */
public final class LakeIdentity {
  /**
   * One file of the identity directory.
   *
   * @param environment null for the default environment
   * @param brokerDirectory the embedded broker's data directory; null for another Kafka, and for a
   *     lake that is in the state directory
   */
  @StoredDocument(StoredFormat.LAKE_IDENTITY)
  record Binding(
      @JsonProperty("id") String id,
      @JsonProperty("storage") StorageId storage,
      @JsonProperty("environment") @Nullable String environment,
      @JsonProperty("brokerDirectory") @Nullable String brokerDirectory) {}

  private final Project project;
  private final Location directory;
  private final StorageId storage;
  private final Map<Location, Binding> bindings = new LinkedHashMap<>();

  /** Reads the identity of {@code project}'s lake, and writes nothing. */
  public LakeIdentity(Project project) {
    this.project = project;
    this.directory = project.lake().getLayout().getIdentityDirectory();
    for (Location file : directory.list()) {
      if (file.getName().matches("[0-9a-f-]+\\.json")) {
        JsonDocuments.find(file, Binding.class).ifPresent(binding -> bindings.put(file, binding));
      }
    }
    this.storage = StorageId.of(directory);
  }

  /** Returns the lake's ids: none before its first binding, several if processes raced for it. */
  public List<String> getIds() {
    return bindings.values().stream().map(Binding::id).distinct().sorted().toList();
  }

  /** Returns the storage id of the identity directory, as of construction. */
  public StorageId getStorage() {
    return storage;
  }

  /** Returns the project in the environment that the lake is bound to, if that is another one. */
  public Optional<Project> findOtherEnvironment() {
    return listMatchingBindings().stream()
        .filter(binding -> !Objects.equals(binding.environment, project.environment()))
        .findFirst()
        .map(binding -> project.withEnvironment(binding.environment));
  }

  /**
   * Checks that the project may write to the lake.
   *
   * @throws UsageException if the lake is bound to another environment
   */
  public void checkEnvironment() {
    findOtherEnvironment()
        .ifPresent(other -> {
          throw new UsageException(
              "The lake "
                  + project.lake().root()
                  + " belongs to "
                  + describeEnvironment(other)
                  + ", and this command runs in "
                  + describeEnvironment(project)
                  + ". Each environment needs its own lake: correct the setting 'environment' or"
                  + " 'lake'. To move the lake to this environment, run 'tandem claim'.");
        });
  }

  /**
   * Checks that no other embedded broker than that in {@code brokerDirectory} feeds the lake.
   *
   * @throws UsageException if the lake is bound to another one that still exists
   */
  public void checkBroker(Path brokerDirectory) {
    for (Binding binding : listMatchingBindings()) {
      String boundDirectory = binding.brokerDirectory;
      if (boundDirectory != null
          && !boundDirectory.equals(LocalFiles.getRealPath(brokerDirectory).toString())
          && Files.exists(Path.of(boundDirectory))) {
        throw new UsageException(
            "The lake "
                + project.lake().root()
                + " is fed by the embedded Kafka in "
                + boundDirectory
                + ", and this project's is in "
                + brokerDirectory
                + ". Give a copied project its"
                + " own copy of the lake, or run 'tandem claim' if it replaces the original.");
      }
    }
  }

  /**
   * Binds the lake to the project's environment, in place of any other.
   *
   * @param brokerDirectory the embedded broker's data directory; null for another Kafka
   * @return the new identity
   */
  public LakeIdentity bind(@Nullable Path brokerDirectory) {
    Optional<Path> local =
        directory.findLocalPath().map(LocalFiles::createDirectories).map(LocalFiles::getRealPath);
    String broker =
        brokerDirectory == null
                || local
                    .filter(
                        path -> path.startsWith(LocalFiles.getRealPath(project.stateDirectory())))
                    .isPresent()
            ? null
            : LocalFiles.getRealPath(brokerDirectory).toString();
    List<Binding> outdated =
        listMatchingBindings().stream()
            .filter(binding ->
                !Objects.equals(binding.environment, project.environment())
                    || !Objects.equals(binding.brokerDirectory, broker))
            .toList();
    if (outdated.isEmpty() && !listMatchingBindings().isEmpty()) {
      return this;
    }
    for (String id : bindings.isEmpty() ? List.of(UUID.randomUUID().toString()) : getIds()) {
      JsonDocuments.create(
          directory.resolve(UUID.randomUUID() + ".json"),
          new Binding(id, StorageId.of(directory), project.environment(), broker));
    }
    bindings.forEach((file, binding) -> {
      if (outdated.contains(binding)) {
        file.delete();
      }
    });
    return new LakeIdentity(project);
  }

  private List<Binding> listMatchingBindings() {
    return bindings.values().stream().filter(binding -> storage.matches(binding.storage)).toList();
  }

  private static String describeEnvironment(Project project) {
    return project.environment() == null
        ? "the default environment"
        : "the environment '" + project.environment() + "'";
  }
}

package dev.tandem.kafka;

import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.kafka.OwnerTopic.Claim;
import dev.tandem.storage.LakeIdentity;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.StorageId;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets one lake use a {@linkplain Project#getNamespace namespace}'s topics. The speed layer trims
 * them by its lake's batch views, so a second lake would drop events that the first still needs.
 */
public final class NamespaceOwnership implements AutoCloseable {
  private final Project project;
  private final KafkaClientFactory kafka;
  private final @Nullable Path brokerDirectory;
  private final TopicAdmin topics;
  private final OwnerTopic ownerTopic;

  /** {@code brokerDirectory} is the data directory if {@code kafka} is embedded, and else null. */
  public NamespaceOwnership(
      Project project, KafkaClientFactory kafka, @Nullable Path brokerDirectory) {
    this.project = project;
    this.kafka = kafka;
    this.brokerDirectory = brokerDirectory;
    this.topics = kafka.createTopicAdmin();
    this.ownerTopic = new OwnerTopic(kafka, topics, project);
  }

  /**
   * Checks that the project's lake owns the namespace, and records it as the owner if there is
   * none. The record is provisional until a process can write the lake's identity.
   *
   * @throws UsageException if another lake owns the namespace, or the lake is bound to another
   *     environment or embedded broker
   */
  public void claim() {
    // A starting process writes the identity, the claim and the speed topics in that order. Reading
    // them in reverse never shows one without those before it.
    SpeedTopicInventory inventory = new SpeedTopicInventory(topics, project);
    Optional<Claim> owner = ownerTopic.readOwner();
    LakeIdentity identity = new LakeIdentity(project);
    identity.checkEnvironment();
    if (brokerDirectory != null) {
      identity.checkBroker(brokerDirectory);
    }
    if (owner.isPresent()) {
      checkOwner(owner.get(), identity);
    } else {
      checkUnclaimedTopics(inventory, identity);
    }
    Claim claim;
    try {
      claim = createClaim(identity.bind(brokerDirectory), false, owner.isPresent());
    } catch (UncheckedIOException | TandemException e) {
      // The speed layer and the servers may have read-only access.
      LoggerFactory.getLogger(NamespaceOwnership.class).warn("Cannot write the lake's identity", e);
      claim = createProvisionalClaim();
    }
    if (owner.isEmpty() || (owner.get().lakeId() == null && claim.lakeId() != null)) {
      ownerTopic.append(claim);
      checkOwner(ownerTopic.readOwner().orElseThrow(), new LakeIdentity(project));
    }
  }

  /**
   * Makes the project's lake the owner. The speed layer's topics and groups are deleted if {@code
   * forceRebuild} is set or they do not continue the lake's latest batch view.
   *
   * @return whether they were deleted
   * @throws TandemException if a speed layer or a server is using the namespace or the lake
   */
  public boolean transferOwnership(boolean forceRebuild) {
    LakeIdentity identity = new LakeIdentity(project);
    checkStopped(project);
    identity.findOtherEnvironment().ifPresent(this::checkStopped);
    boolean rebuild =
        forceRebuild
            || !new SpeedTopicInventory(topics, project).isConsistentWithLake()
            || ownerTopic
                .readOwner()
                .filter(owner ->
                    owner.lakeId() == null
                        ? !hasSameStorage(owner, identity)
                        : !identity.getIds().contains(owner.lakeId()))
                .isPresent();
    if (rebuild) {
      DeploymentResourceAdmin deployments = topics.getDeploymentAdmin();
      Polling.waitUntil(
          () -> deployments.deleteUnused(deployments.listAll(project)),
          KafkaClientFactory.TIMEOUT,
          () ->
              "A speed layer or a server of " + project.getNamespace() + " has started. Stop it.");
    }
    ownerTopic.append(createClaim(identity.bind(brokerDirectory), true, false));
    return rebuild;
  }

  @Override
  public void close() {
    topics.close();
  }

  private void checkOwner(Claim owner, LakeIdentity identity) {
    if (owner.lakeId() != null && !identity.getIds().contains(owner.lakeId())) {
      throw createRefusal(owner, "has another id");
    }
    if (!hasSameStorage(owner, identity)) {
      throw createRefusal(
          owner, owner.lakeId() == null ? "is another directory" : "is a copy of it");
    }
  }

  private boolean hasSameStorage(Claim owner, LakeIdentity identity) {
    StorageId storage =
        owner.lakeId() == null ? StorageId.of(project.lake().root()) : identity.getStorage();
    return storage.matches(owner.storage())
        || (owner.relativePath() != null && owner.relativePath().equals(findRelativePath()));
  }

  /** Topics with no claim are those of a deployment from before claims were recorded. */
  private void checkUnclaimedTopics(SpeedTopicInventory inventory, LakeIdentity identity) {
    boolean besideBroker = "lake".equals(findRelativePath());
    if (!besideBroker && inventory.hasRecords() && !inventory.belongsToLake()) {
      throw createRefusal(
          ". No owner is recorded, but they do not match the lake " + project.lake().root());
    }
    Project original = project.withEnvironment(null);
    if (project.environment() != null
        && identity.getIds().isEmpty()
        && new SpeedTopicInventory(topics, original).belongsToLake()
        && new OwnerTopic(kafka, topics, original).readOwner().map(Claim::lakeId).isEmpty()) {
      throw new UsageException(
          "The lake "
              + project.lake().root()
              + " is that of the default environment, or a copy of"
              + " it. Each environment needs its own lake. If this is a copy, run 'tandem claim'"
              + " once.");
    }
  }

  private void checkStopped(Project owner) {
    DeploymentResourceAdmin deployments = topics.getDeploymentAdmin();
    deployments.listAll(owner).keySet().stream()
        .flatMap(
            speedName -> Stream.of(speedName, DeploymentResourceAdmin.getServerGroup(speedName)))
        .filter(group -> deployments.countMembers(group) > 0)
        .findFirst()
        .ifPresent(group -> {
          throw new TandemException(
              ErrorCode.FAILED_PRECONDITION,
              "The consumer group "
                  + group
                  + " has members, so a speed layer or a server of "
                  + owner.getNamespace()
                  + " is running. Stop them first, or set 'environment' to"
                  + " run beside them with another lake.");
        });
  }

  private Claim createClaim(LakeIdentity identity, boolean takeover, boolean completion) {
    return new Claim(
        identity.getIds().getFirst(),
        project.lake().root().toString(),
        identity.getStorage(),
        findRelativePath(),
        takeover,
        completion);
  }

  /** The identity directory may not exist yet, so the lake's root identifies the storage. */
  private Claim createProvisionalClaim() {
    return new Claim(
        null,
        project.lake().root().toString(),
        StorageId.of(project.lake().root()),
        findRelativePath(),
        false,
        false);
  }

  private @Nullable String findRelativePath() {
    return project
        .lake()
        .root()
        .findLocalPath()
        .filter(_ -> brokerDirectory != null)
        .map(lake -> project.stateDirectory().toAbsolutePath().relativize(lake).toString())
        .orElse(null);
  }

  private UsageException createRefusal(Claim owner, String difference) {
    return createRefusal(
        ", at " + owner.lake() + ". The lake " + project.lake().root() + " " + difference);
  }

  private UsageException createRefusal(String detail) {
    return new UsageException(
        "The topics of '"
            + project.getNamespace()
            + "' in "
            + kafka
            + " belong to another lake"
            + detail
            + ". Two lakes cannot share them. To run beside the other, set 'environment'"
            + " to a new name. If this lake replaces it, as after a move or a restore, run 'tandem"
            + " claim'.");
  }
}

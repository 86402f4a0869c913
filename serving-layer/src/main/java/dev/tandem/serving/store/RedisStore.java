package dev.tandem.serving.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.StorageId;
import io.lettuce.core.KeyValue;
import io.lettuce.core.ScriptOutputType;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Keeps batch views in Redis or Valkey, one copy for all servers. Each server has a lease on the
 * file groups that it uses, and a file group is deleted once all its leases have expired.
 * Thread-safe.
 */
public final class RedisStore implements OnlineStore {
  /** A lease expires unless it is renewed within this time. */
  private static final long LEASE_SECONDS = 60;

  /**
   * Sets a lease's expiry time by Redis's clock. A lease is a hash field whose name has the file
   * group's name, its hash count, the holder's id and a tag of the holder's lake.
   *
   * <p>Above {@code maxmemory} Redis refuses HSET, unless the script has already run a write that
   * needs no memory. The HDEL therefore lets a full Redis renew and release leases.
   */
  private static final String SET_LEASE_SCRIPT =
      "redis.call('hdel', KEYS[1], ARGV[1]) return redis.call('hset', KEYS[1], ARGV[1],"
          + " redis.call('time')[1] + ARGV[2])";

  /** Returns each lease's field and expiry time, followed by Redis's current time. */
  private static final String LIST_LEASES_SCRIPT =
      "local all = redis.call('hgetall', KEYS[1]) table.insert(all, redis.call('time')[1]) return"
          + " all";

  private static final String INODE_TAG_PREFIX = "inode:";

  private static final String DATA_LOSS_MESSAGE =
      "The online store has lost some of the batch view, which is being loaded again. Try again"
          + " shortly.";

  private final RedisConnection redis;
  private final String prefix;
  private final byte[][] leaseKeys;
  private final Set<LeasedBatchView> openViews = ConcurrentHashMap.newKeySet();
  private final PeriodicTask leaseTask;

  /** The {@link System#nanoTime} before which this server deletes no expired file group. */
  private volatile long nextCleanupNanos = System.nanoTime();

  /**
   * Connects, and starts a thread that renews leases.
   *
   * @param address a {@code redis://} or {@code rediss://} URI of a server or any cluster node
   * @param password null if Redis requires none
   * @param projectName the name that prefixes this project's Redis keys
   * @throws TandemException with {@link ErrorCode#UNAVAILABLE} if the connection fails
   */
  public RedisStore(URI address, @Nullable String password, String projectName) {
    this.redis = RedisConnection.connect(address, password);
    this.prefix = "tandem:" + StoredFormat.REDIS_STORE.getVersion() + ":" + projectName + ":";
    this.leaseKeys = new byte[][] {(prefix + "holds").getBytes(UTF_8)};
    this.leaseTask =
        new PeriodicTask(
            "redis-holds", Duration.ofSeconds(2), this::renewLeasesAndDeleteExpiredGroups);
  }

  private void renewLeasesAndDeleteExpiredGroups() {
    boolean renewed = true;
    for (LeasedBatchView view : openViews) {
      renewed &= view.renewLeases();
    }
    if (!renewed) {
      // Other servers' leases may have expired in the same outage, so they get time to renew.
      nextCleanupNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(LEASE_SECONDS);
    }
    redis.reconnectIfBroken();
    deleteExpiredGroupsIfAllowed();
  }

  /** Deletes expired file groups, except in the grace period after a failed renewal. */
  private void deleteExpiredGroupsIfAllowed() {
    // A server that is starting has no lease yet on the batch view that it needs.
    if (!openViews.isEmpty() && System.nanoTime() - nextCleanupNanos >= 0) {
      deleteExpiredGroups(Set.of());
    }
  }

  @Override
  public BatchView open(Lake lake, List<Manifest.FileGroup> fileGroups, Path directory) {
    LeasedBatchView view = new LeasedBatchView(lake, fileGroups);
    view.setLeaseDuration(LEASE_SECONDS);
    openViews.add(view);
    return view;
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  @Override
  public void close() {
    leaseTask.close();
    redis.close();
  }

  /**
   * Deletes the file groups whose leases have expired, except {@code fileGroups}.
   *
   * @return whether the servers of {@code lake} have leases only on {@code fileGroups}; those of
   *     another lake with the same project name do not count
   * @throws TandemException with {@link ErrorCode#UNAVAILABLE} if Redis fails
   */
  public boolean retainOnly(Lake lake, List<Manifest.FileGroup> fileGroups) {
    Set<RedisFileGroup> expected =
        fileGroups.stream()
            .map(fileGroup -> RedisFileGroup.of(redis, prefix, fileGroup))
            .collect(Collectors.toSet());
    String lakeTag = getLakeTag(lake);
    return deleteExpiredGroups(expected).stream()
        .filter(lease -> !isOtherLake(lease.lakeTag(), lakeTag))
        .allMatch(lease -> expected.contains(lease.fileGroup()));
  }

  private static String getLakeTag(Lake lake) {
    StorageId storage = StorageId.of(lake.root());
    return storage.inode() != null
        ? INODE_TAG_PREFIX + Long.toHexString(storage.inode())
        : "location:" + Integer.toHexString(storage.location().hashCode());
  }

  /**
   * Only tags of one kind are comparable: one host may see inode numbers where another does not.
   */
  private static boolean isOtherLake(@Nullable String holderTag, String localTag) {
    return holderTag != null
        && holderTag.startsWith(INODE_TAG_PREFIX) == localTag.startsWith(INODE_TAG_PREFIX)
        && !holderTag.equals(localTag);
  }

  /**
   * Deletes the file groups whose leases have all expired, except {@code retainedGroups} and those
   * that this process has open.
   *
   * @return the leases that have not expired
   */
  private synchronized List<FileGroupLease> deleteExpiredGroups(
      Set<RedisFileGroup> retainedGroups) {
    List<byte[]> reply =
        redis.awaitReply(
            redis
                .getCommands()
                .<List<byte[]>>eval(LIST_LEASES_SCRIPT, ScriptOutputType.MULTI, leaseKeys));
    List<String> elements = reply.stream().map(element -> new String(element, UTF_8)).toList();
    List<FileGroupLease> leases = new ArrayList<>();
    for (int index = 0; index + 1 < elements.size(); index += 2) {
      String[] tokens = elements.get(index).split(" ", -1);
      leases.add(
          new FileGroupLease(
              elements.get(index),
              new RedisFileGroup(redis, tokens[0], Integer.parseInt(tokens[1])),
              tokens.length > 3 ? tokens[3] : null,
              Long.parseLong(elements.get(index + 1)) <= Long.parseLong(elements.getLast())));
    }
    leases.stream()
        .collect(Collectors.groupingBy(FileGroupLease::fileGroup))
        .forEach((fileGroup, groupLeases) -> {
          if (!retainedGroups.contains(fileGroup)
              && openViews.stream().noneMatch(view -> view.fileGroups.contains(fileGroup))
              && groupLeases.stream().allMatch(FileGroupLease::expired)) {
            fileGroup.delete();
            redis.awaitReply(
                redis
                    .getCommands()
                    .hdel(
                        leaseKeys[0],
                        groupLeases.stream()
                            .map(lease -> lease.field().getBytes(UTF_8))
                            .toArray(byte[][]::new)));
          }
        });
    return leases.stream().filter(lease -> !lease.expired()).toList();
  }

  /** One field of the hash of leases. {@code lakeTag} is null if the holder wrote none. */
  private record FileGroupLease(
      String field, RedisFileGroup fileGroup, @Nullable String lakeTag, boolean expired) {}

  /** A batch view on whose file groups this server has leases. */
  private final class LeasedBatchView implements BatchView {
    private final String holderId;
    private final Lake lake;
    private final List<Manifest.FileGroup> lakeFileGroups;
    private final List<RedisFileGroup> fileGroups;
    private volatile boolean isLoaded;
    private volatile boolean isDamaged;
    private volatile @Nullable String connectionProblem;

    LeasedBatchView(Lake lake, List<Manifest.FileGroup> lakeFileGroups) {
      this.holderId = UUID.randomUUID() + " " + getLakeTag(lake);
      this.lake = lake;
      this.lakeFileGroups = lakeFileGroups;
      this.fileGroups =
          lakeFileGroups.stream()
              .map(fileGroup -> RedisFileGroup.of(redis, prefix, fileGroup))
              .toList();
    }

    @Override
    public void load() {
      setLeaseDuration(LEASE_SECONDS);
      IntStream.range(0, fileGroups.size())
          .forEach(index -> fileGroups.get(index).load(lake, lakeFileGroups.get(index)));
      isDamaged = false;
      isLoaded = true;
    }

    @Override
    public boolean isDamaged() {
      return isDamaged;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
      return fileGroups.isEmpty()
          ? null
          : RedisFileGroup.extractValue(redis.awaitReply(sendRead(key)), this::reportDataLoss);
    }

    /** Pipelines the reads, because the keys lie in different hashes and cluster slots. */
    @Override
    public List<byte @Nullable []> multiGet(List<byte[]> keys) {
      if (fileGroups.isEmpty()) {
        return Collections.nCopies(keys.size(), null);
      }
      List<byte @Nullable []> values = new ArrayList<>(keys.size());
      redis
          .sendPipelined(keys.stream(), this::sendRead)
          .forEachOrdered(
              reply -> values.add(RedisFileGroup.extractValue(reply, this::reportDataLoss)));
      return values;
    }

    private Future<List<KeyValue<byte[], byte[]>>> sendRead(byte[] key) {
      return fileGroups.get(StoreKeys.getOrdinal(key)).sendRead(key);
    }

    private TandemException reportDataLoss() {
      isDamaged = true;
      return new TandemException(ErrorCode.UNAVAILABLE, DATA_LOSS_MESSAGE);
    }

    @Override
    public void scan(byte kind, Predicate<byte[]> visitor) {
      IntStream.range(0, fileGroups.size())
          .boxed()
          .flatMap(index -> fileGroups.get(index).streamKeys(kind, index, this::reportDataLoss))
          .takeWhile(visitor)
          .forEach(_ -> {});
    }

    @Override
    public void close() {
      try {
        synchronized (this) {
          openViews.remove(this);
          setLeaseDuration(0);
        }
        deleteExpiredGroupsIfAllowed();
      } catch (TandemException e) {
        LoggerFactory.getLogger(RedisStore.class)
            .warn("A batch view stays in the online store until its lease expires", e);
      }
    }

    @Override
    public @Nullable String getProblem() {
      return connectionProblem == null && isDamaged ? DATA_LOSS_MESSAGE : connectionProblem;
    }

    /**
     * Checks that the batch view is readable, and renews its leases. Lookups only read, so a
     * refused renewal is no {@link #getProblem}.
     *
     * @return false if Redis was unreachable or refused the renewal
     */
    synchronized boolean renewLeases() {
      if (!openViews.contains(this)) {
        return true;
      }
      try {
        if (isLoaded && !fileGroups.stream().allMatch(RedisFileGroup::isFirstHashComplete)) {
          isDamaged = true;
        }
        connectionProblem = null;
      } catch (TandemException e) {
        connectionProblem = e.getMessage();
        return false;
      }
      try {
        setLeaseDuration(LEASE_SECONDS);
        return true;
      } catch (TandemException e) {
        LoggerFactory.getLogger(RedisStore.class)
            .warn("Cannot renew the leases on a batch view: {}", e.getMessage());
        return false;
      }
    }

    /** Sets all leases to expire after {@code seconds}; 0 releases them. */
    void setLeaseDuration(long seconds) {
      redis
          .sendPipelined(
              fileGroups.stream(),
              fileGroup ->
                  redis
                      .getCommands()
                      .<Long>eval(
                          SET_LEASE_SCRIPT,
                          ScriptOutputType.INTEGER,
                          leaseKeys,
                          (fileGroup.name() + " " + fileGroup.hashCount() + " " + holderId)
                              .getBytes(UTF_8),
                          String.valueOf(seconds).getBytes(UTF_8)))
          .forEach(_ -> {});
    }
  }
}

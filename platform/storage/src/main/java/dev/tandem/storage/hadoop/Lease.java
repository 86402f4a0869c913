package dev.tandem.storage.hadoop;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.FatalErrors;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.ProcessLock;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A lock for file systems that have no locks, built on exclusive file creation.
 *
 * <p>The lock directory holds {@code <epoch>}, whose creator holds the lease; {@code
 * <epoch>.<count>}, the holder's last heartbeat; and {@code <epoch>.done} once it is released. A
 * contender creates the next epoch file after a release, or when the listing has not changed for
 * the lease duration, so no two clocks are compared. {@link FencedWriter} keeps a former holder
 * from changing the lake.
 */
final class Lease implements ProcessLock {
  /** A holder that writes no heartbeat for this long loses the lease. */
  static final Duration DEFAULT_DURATION = Duration.ofMinutes(1);

  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final Set<Lease> HELD_LEASES = ConcurrentHashMap.newKeySet();
  private static final String RELEASED_SUFFIX = ".done";

  private final Location directory;
  private final long epoch;
  private final Duration duration;
  private final ScheduledExecutorService heartbeatExecutor =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().name("lake-lease").daemon().factory());
  private volatile long lastHeartbeatNanos = System.nanoTime();
  private long heartbeatCount;

  @SuppressWarnings("FutureReturnValueIgnored") // The task catches its own failures.
  private Lease(Location directory, long epoch, Duration duration) {
    this.directory = directory;
    this.epoch = epoch;
    this.duration = duration;
    heartbeatExecutor.scheduleWithFixedDelay(
        this::writeHeartbeat, 0, duration.toMillis() / 10, TimeUnit.MILLISECONDS);
  }

  /** Blocks until this process holds the lease; see {@link ProcessLock#acquire}. */
  static ProcessLock acquire(Location directory, Duration duration, Runnable onWait) {
    return ProcessLock.acquire(new Contender(directory, duration)::tryAcquire, onWait);
  }

  /** Watches the lock directory across attempts, to detect a holder whose heartbeats stopped. */
  private static final class Contender {
    private final Location directory;
    private final Duration duration;
    private List<String> lastListing = List.of();
    private long lastChangeNanos;

    Contender(Location directory, Duration duration) {
      this.directory = directory;
      this.duration = duration;
    }

    Optional<ProcessLock> tryAcquire() {
      List<String> listing = listNames(directory);
      if (!listing.equals(lastListing)) {
        lastListing = listing;
        lastChangeNanos = System.nanoTime();
      }
      long highestEpoch = getHighestEpoch(listing);
      boolean free =
          highestEpoch == 0
              || listing.contains(highestEpoch + RELEASED_SUFFIX)
              || System.nanoTime() - lastChangeNanos > duration.toNanos();
      long epoch = highestEpoch + 1;
      if (!free || !createMarker(directory, String.valueOf(epoch))) {
        return Optional.empty();
      }
      // This listing follows the creation of the epoch file, so it has the staging directory of
      // every change that an earlier holder has verified and not yet completed.
      List<String> laterListing = listNames(directory);
      // A paused contender can recreate a deleted epoch file, so verify that epoch is the highest.
      if (getHighestEpoch(laterListing) != epoch) {
        return Optional.empty();
      }
      laterListing.stream()
          .filter(name -> !name.equals(String.valueOf(epoch)))
          .forEach(name -> deleteEntry(directory, name));
      Lease lease = new Lease(directory, epoch, duration);
      HELD_LEASES.add(lease);
      return Optional.of(lease);
    }
  }

  /**
   * Returns this process's lease on the lake that contains {@code path}. If it has two, the earlier
   * holder must fail, so the lease with the lower epoch is returned.
   */
  static Optional<Lease> findCovering(String path) {
    return HELD_LEASES.stream()
        .filter(lease -> {
          String lockPath = lease.directory.path();
          return path.startsWith(lockPath.substring(0, lockPath.lastIndexOf('/') + 1));
        })
        .min(Comparator.comparingLong(lease -> lease.epoch));
  }

  /** Returns an unused path in the lock directory, which the next holder deletes. */
  Path allocateStagingPath() {
    return new Path(directory.resolve(epoch + "." + UUID.randomUUID()).path());
  }

  /**
   * Checks in the file system that no later epoch exists. A suspended machine's clock does not show
   * that its lease has expired.
   *
   * @throws TandemException if another process has the lease, or may have it
   */
  void verify() {
    requireRenewed();
    if (getHighestEpoch(listNames(directory)) != epoch) {
      throw createLostException();
    }
  }

  /** Throws a {@link TandemException} if the last heartbeat is too old. It does no I/O. */
  void requireRenewed() {
    if (isExpired()) {
      throw createLostException();
    }
  }

  @Override
  public void close() {
    heartbeatExecutor.close();
    HELD_LEASES.remove(this);
    createMarker(directory, epoch + RELEASED_SUFFIX);
  }

  private TandemException createLostException() {
    return new TandemException(
        ErrorCode.CONFLICT,
        "This run could not renew its lock in "
            + directory
            + " in time, so another may have it. Run the command again.");
  }

  /** The holder stops at 3/4 of the duration, before a contender can take the lease. */
  private boolean isExpired() {
    return System.nanoTime() - lastHeartbeatNanos > duration.toNanos() * 3 / 4;
  }

  private void writeHeartbeat() {
    long startNanos = System.nanoTime();
    try {
      if (!isExpired()) {
        createMarker(directory, epoch + "." + ++heartbeatCount);
        lastHeartbeatNanos = startNanos;
        deleteEntry(directory, epoch + "." + (heartbeatCount - 1));
      }
    } catch (RuntimeException e) {
      LOG.warn("Cannot renew the lock on the lake", e);
    } catch (Error e) {
      FatalErrors.report(e);
    }
  }

  /** Creates the empty file {@code name} in {@code directory}; returns false if it exists. */
  static boolean createMarker(Location directory, String name) {
    return new HadoopFileIO(directory.getHadoopSettings())
        .createMarker(directory.resolve(name).path());
  }

  private static void deleteEntry(Location directory, String name) {
    new HadoopFileIO(directory.getHadoopSettings()).deleteUnfenced(directory.resolve(name).path());
  }

  private static List<String> listNames(Location directory) {
    return directory.io().listNames(directory.path());
  }

  private static long getHighestEpoch(List<String> names) {
    return names.stream()
        .filter(name -> name.matches("\\d{1,18}"))
        .mapToLong(Long::parseLong)
        .max()
        .orElse(0);
  }
}

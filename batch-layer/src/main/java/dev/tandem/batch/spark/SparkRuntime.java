package dev.tandem.batch.spark;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.TaskMemory;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.ProcessLock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Owns the Spark context and the scratch directories of a batch operation. Spark starts on first
 * use, since that takes seconds. Not thread-safe.
 */
public final class SparkRuntime implements AutoCloseable {
  private static final String LOCAL_MASTER = "local[*]";
  private static final Duration TASK_EXIT_TIMEOUT = Duration.ofSeconds(10);

  private final Project project;
  private final Map<String, String> configuredSettings;
  private final Consumer<String> progress;
  private final List<Location> issuedDirectories = new CopyOnWriteArrayList<>();
  private final RunningTaskCounter runningTasks = new RunningTaskCounter();
  private @Nullable CompletableFuture<JavaSparkContext> context;
  private @Nullable SparkSession session;
  private @Nullable Path localDirectory;
  private boolean progressSuppressed;

  /**
   * Creates a runtime without starting Spark.
   *
   * @param settings Spark settings without the {@code spark.} prefix. They override those of {@code
   *     spark-submit}
   * @param progress receives progress messages for the user
   */
  public SparkRuntime(Project project, Map<String, String> settings, Consumer<String> progress) {
    this.project = project;
    this.configuredSettings = new HashMap<>(settings);
    this.progress = progress;
    configuredSettings.putIfAbsent("master", System.getProperty("spark.master", LOCAL_MASTER));
  }

  /** Creates a runtime in local mode, on all cores of this machine. */
  public static SparkRuntime createLocal(Project project, Consumer<String> progress) {
    return new SparkRuntime(project, Map.of("master", LOCAL_MASTER), progress);
  }

  /**
   * Returns a new directory for temporary files that both the driver and the tasks can access. The
   * caller deletes it as soon as it can, and {@link #close} deletes it in any case.
   */
  public Location createScratchDirectory() {
    Location directory =
        isLocal()
            ? Location.of(project.createScratchDirectory())
            : project
                .lake()
                .getLayout()
                .getScratchDirectory()
                .resolve(Micros.now() + "-" + UUID.randomUUID());
    issuedDirectories.add(directory);
    return directory;
  }

  /**
   * Deletes the scratch directories that cluster runs left in the lake, if they were created
   * earlier than {@code before}, in epoch microseconds.
   */
  public void deleteClusterScratchBefore(long before) {
    project.lake().getLayout().getScratchDirectory().list().stream()
        .filter(directory ->
            directory.getName().matches("\\d{1,18}-.*")
                && Long.parseLong(directory.getName().replaceFirst("-.*", "")) < before)
        .forEach(Location::delete);
  }

  private boolean isLocal() {
    return requireNonNull(configuredSettings.get("master")).matches("local(\\[.*])?");
  }

  /** Sends {@code message} to the progress listener, unless progress is suppressed. */
  public void reportProgress(String message) {
    if (!progressSuppressed) {
      progress.accept(message);
    }
  }

  /** Returns the result of {@code action}, and suppresses its progress messages. */
  public <T> T runWithoutProgress(Supplier<T> action) {
    progressSuppressed = true;
    try {
      return action.get();
    } finally {
      progressSuppressed = false;
    }
  }

  /** Starts Spark on a background thread, unless it was already started, and returns at once. */
  public void start() {
    if (context == null) {
      reportProgress("Starting Spark");
      // SLF4J prints a warning if a second thread requests a logger during its initialization.
      var _ = LoggerFactory.getILoggerFactory();
      localDirectory = isLocal() ? project.createScratchDirectory() : null;
      context =
          CompletableFuture.supplyAsync(
              () -> {
                SparkContext started = SparkContext.getOrCreate(buildSparkConf());
                started.addSparkListener(runningTasks);
                return JavaSparkContext.fromSparkContext(started);
              },
              Thread.ofPlatform().name("spark-start").daemon()::start);
    }
  }

  /**
   * Returns the context for RDD jobs, and blocks until Spark has started.
   *
   * @throws java.util.concurrent.CompletionException if Spark fails to start
   */
  public JavaSparkContext getContext() {
    start();
    return requireNonNull(context).join();
  }

  /**
   * Returns the SQL session, which reads and writes user tables. It takes several seconds longer to
   * start than the context.
   */
  public SparkSession getSession() {
    if (session == null) {
      session = SparkSession.builder().config(getContext().getConf()).getOrCreate();
    }
    return session;
  }

  /**
   * Acquires the exclusive lock of {@code lake}, and blocks while another run has it. The caller
   * closes the lock.
   */
  public ProcessLock lockLake(Lake lake) {
    return lake.acquireLock(
        () -> reportProgress("Waiting for another run to finish with the lake"));
  }

  /** Stops Spark if it was started, and then deletes every scratch directory of this runtime. */
  @Override
  public void close() {
    if (context != null && context.handle((started, _) -> started != null).join()) {
      // The tasks of a failed job keep running, even after Spark stops, and can recreate a scratch
      // directory that their caller has deleted.
      runningTasks.awaitIdle(getContext().sc(), TASK_EXIT_TIMEOUT);
      getContext().stop();
    }
    issuedDirectories.forEach(Location::delete);
    if (localDirectory != null) {
      LocalFiles.delete(localDirectory);
    }
  }

  private SparkConf buildSparkConf() {
    SparkConf settings =
        new SparkConf()
            .setAppName("tandem " + project.plan().name())
            .set("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
            .set(
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog")
            // A Java stream retains every object since its last reset, and a shuffle merges many
            // streams.
            .set("spark.serializer.objectStreamReset", "2")
            .set("spark.sql.session.timeZone", "UTC")
            .set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
            .set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
    if (localDirectory != null) {
      settings
          .set("spark.ui.enabled", "false")
          // A local executor shares this JVM. By default it calls System.exit on an Error such as
          // OutOfMemoryError; this makes the job fail with that error as its cause instead.
          .set("spark.executor.killOnFatalError.depth", "0")
          .set("spark.driver.host", "127.0.0.1")
          .set("spark.driver.bindAddress", "127.0.0.1")
          .set("spark.local.dir", localDirectory.toString())
          // Local shuffle data crosses no network, so compression and checksums only cost time.
          .set("spark.shuffle.compress", "false")
          .set("spark.shuffle.spill.compress", "false")
          .set("spark.shuffle.checksum.enabled", "false")
          .set("spark.broadcast.compress", "false")
          // Spark otherwise checks a sorter's size every 32 blocks, and a block can have megabytes.
          .set(
              "spark.shuffle.spill.maxSizeInBytesForSpillThreshold",
              String.valueOf(TaskMemory.HEAP_BYTES_PER_CORE / 4))
          .set("spark.sql.warehouse.dir", localDirectory.resolve("warehouse").toString())
          .set("spark.sql.artifact.isolation.enabled", "false")
          .set("spark.sql.adaptive.enabled", "false")
          .set(
              "spark.sql.shuffle.partitions",
              String.valueOf(Runtime.getRuntime().availableProcessors()))
          .set("spark.databricks.delta.snapshotPartitions", "1");
    }
    configuredSettings.forEach((name, value) -> settings.set("spark." + name, value));
    // Libraries on the executors convert case in the default locale, as they do in the driver.
    String executorOptions = "spark.executor.defaultJavaOptions";
    settings.set(
        executorOptions,
        (settings.get(executorOptions, "") + " -Duser.language=en -Duser.country=US").strip());
    // Task results are records, which Spark's Kryo 4 cannot serialize. Shuffled data is already
    // encoded as byte arrays, so Kryo would not make a job faster.
    return settings
        .set("spark.serializer", JavaSerializer.class.getName())
        .set("spark.kryo.registrationRequired", "false");
  }
}

package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.alerting.AlertTopics;
import dev.tandem.batch.BatchRun;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.broker.BrokerPassword;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.codec.Json;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.serving.ServerStatus;
import dev.tandem.serving.ServingLayer;
import dev.tandem.speed.SpeedLayer;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A temporary Tandem installation in this process, with its own broker and lake.
 *
 * <p>One speed layer and one server follow the lake's batch views as in production, so the speed
 * topic is trimmed and ids are pruned. Values without any batch view need the untrimmed topic, so
 * {@link #getSpeedOnlyServer} starts a second speed layer and server, in another environment on the
 * same source topics. Tests override methods to plant faults.
 */
class EmbeddedCluster implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(5);
  private static final String SPEED_ONLY_ENVIRONMENT = "speed-only";

  private final Deque<Runnable> closers = new ArrayDeque<>();
  private final List<String> alarms = new CopyOnWriteArrayList<>();
  private final List<SpeedLayer> speedLayers = new CopyOnWriteArrayList<>();

  /** For each source and partition, the end offset of the records that were sent. */
  private final Map<String, Map<Integer, Long>> endOffsets = new ConcurrentHashMap<>();

  private final Project project;
  private final KafkaClientFactory kafka;
  private final SpeedLayer speedLayer;
  private final ServingLayer mergedServer;
  private final EventProducer producer;
  private @Nullable ServingLayer speedOnlyServer;

  /** Starts the cluster in {@code directory}, which {@link #close} deletes. */
  EmbeddedCluster(Plan plan, Path directory) {
    this(plan, directory, Project.createLocal(plan, directory).lake());
  }

  /** Starts a cluster whose speed layer reads its retention boundary from {@code speedLake}. */
  EmbeddedCluster(Plan plan, Path directory, Lake speedLake) {
    closers.push(() -> LocalFiles.delete(directory));
    try {
      project = Project.createLocal(plan, directory);
      BrokerPassword password = BrokerPassword.generate();
      EmbeddedKafka broker =
          EmbeddedKafka.start(directory.resolve("kafka"), 0, password.getBrokerSettings());
      closers.push(broker::close);
      kafka = new KafkaClientFactory(broker.getAddress(), password.getClientSettings(), null);
      speedLayer = startSpeedLayer(new Project(plan, directory, speedLake));
      mergedServer = new ServingLayer(project, kafka, alarms::add);
      closers.push(mergedServer::close);
      producer = new EventProducer(kafka);
      closers.push(producer::close);
    } catch (RuntimeException e) {
      closers.forEach(Runnable::run);
      throw e;
    }
  }

  Project getProject() {
    return project;
  }

  KafkaClientFactory getKafka() {
    return kafka;
  }

  /** Returns the alarms that the merged server has raised. */
  List<String> getAlarms() {
    return List.copyOf(alarms);
  }

  /** Returns the server that follows the batch views. */
  ServingLayer getMergedServer() {
    return mergedServer;
  }

  /**
   * Returns a server that has no batch view, once it shows every record that was sent. The first
   * call starts the server and its speed layer.
   */
  ServingLayer getSpeedOnlyServer() {
    ServingLayer server = startSpeedOnlyPath();
    waitUntilAllVisible(server);
    return server;
  }

  /** Starts the speed-only server and its speed layer, unless they run, and returns the server. */
  final ServingLayer startSpeedOnlyPath() {
    if (speedOnlyServer == null) {
      Lake emptyLake = new Lake(Location.of(project.stateDirectory().resolve("no-lake")));
      Project speedOnly =
          new Project(project.plan(), project.stateDirectory(), emptyLake)
              .withEnvironment(SPEED_ONLY_ENVIRONMENT);
      startSpeedLayer(speedOnly);
      speedOnlyServer = new ServingLayer(speedOnly, kafka, _ -> {});
      closers.push(speedOnlyServer::close);
    }
    return speedOnlyServer;
  }

  /** Sends each source's records as history, and returns once the merged server shows them. */
  void sendRecords(Map<String, List<byte[]>> records) {
    records.forEach((source, payloads) -> {
      EventProducer.Delivery delivery =
          producer.startDelivery(project.plan().getSource(source), true);
      RecordFormat.Writer writer =
          kafka.getRecordFormat(project.plan().getSource(source)).createWriter();
      payloads.forEach(json -> delivery.send(writer.fromJson(json)));
      endOffsets.computeIfAbsent(source, _ -> new ConcurrentHashMap<>()).putAll(delivery.finish());
    });
    waitUntilAllVisible(mergedServer);
  }

  /**
   * Runs the batch job, and returns once its batch view is active. The quality gate does not block
   * the run, because its limits apply to real batches and not to samples.
   */
  BatchRun.Result runBatch(SparkRuntime spark, long asOf, boolean isFull) {
    BatchRun.Result outcome =
        BatchRun.run(spark, project, kafka, new BatchRun.Options(asOf, isFull, false, true));
    waitForStatus(
        mergedServer, status -> status.batchViewVersion() == outcome.manifest().version());
    return outcome;
  }

  /**
   * Restores the previous batch view, and returns once the merged server has rebuilt its real-time
   * view from the trimmed speed topic.
   */
  void rollBack() {
    long version = project.lake().getCatalog().rollBack().version();
    waitForStatus(mergedServer, status -> status.batchViewVersion() == version);
    waitUntilAllVisible(mergedServer);
  }

  /** Returns once the speed topic is trimmed, and ids are pruned, to the retention boundary. */
  void waitForRetention() {
    waitForStatus(mergedServer, _ -> speedLayer.isRetentionApplied());
  }

  /** Returns the transitions in the alerts topic, without those that were retracted. */
  Set<AlertTransition> readAlertTransitions() {
    Set<AlertTransition> transitions = new HashSet<>();
    for (String message : AlertTopics.readMessages(project, kafka)) {
      AlertTransition transition = AlertTransition.read(message.getBytes(UTF_8));
      if ("\"retracted\"".equals(Json.parseFields(message.getBytes(UTF_8)).get("state"))) {
        Stream.of(true, false)
            .forEach(firing ->
                transitions.remove(
                    new AlertTransition(
                        transition.alert(), transition.key(), firing, transition.at())));
      } else if (!transitions.add(transition)) {
        throw new TandemException(
            ErrorCode.CHECK_FAILED, "The alerts topic has a duplicate transition: " + message);
      }
    }
    return transitions;
  }

  /**
   * Builds a training set of every feature, and returns its JSON lines.
   *
   * @param rows the request columns of {@link ParityTestCase#createQuery}
   * @param includesLateEvents whether to include events that arrived after a row's time
   */
  List<String> buildTrainingSet(
      SparkRuntime spark, List<@Nullable Object[]> rows, boolean includesLateEvents) {
    Path outputFile = project.stateDirectory().resolve("training.jsonl");
    List<String> features = List.copyOf(project.plan().features().keySet());
    try (TrainingSetJob job =
        new TrainingSetJob(
            spark,
            project,
            new TrainingSetJob.Request(
                new TrainingRows.Typed(rows),
                features,
                Location.of(outputFile),
                includesLateEvents))) {
      job.build(kafka);
      return Files.readAllLines(outputFile);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }

  /**
   * Waits until the status of {@code server} satisfies {@code condition}.
   *
   * @throws TandemException on a timeout, or if the server refuses a batch view
   */
  void waitForStatus(ServingLayer server, Predicate<ServerStatus> condition) {
    Polling.waitUntil(
        () -> {
          speedLayers.forEach(layer -> layer.getFailure().getNow(null));
          ServerStatus status = server.getStatus();
          if (status.refusalReason() != null) {
            throw new TandemException(
                ErrorCode.CHECK_FAILED,
                "The server under comparison refused its batch view: " + status.refusalReason());
          }
          return condition.test(status);
        },
        TIMEOUT,
        () -> "The layers under comparison did not catch up: " + server.getStatus());
  }

  private void waitUntilAllVisible(ServingLayer server) {
    endOffsets.forEach((source, offsets) -> {
      for (String reader : SharedTopics.findReaders(project.plan(), source)) {
        waitForStatus(server, status -> status.isVisible(reader, offsets));
      }
    });
  }

  private SpeedLayer startSpeedLayer(Project speedProject) {
    SpeedLayer layer = new SpeedLayer(speedProject, kafka, _ -> {});
    speedLayers.add(layer);
    closers.push(layer::close);
    return layer;
  }
}

package dev.tandem.speed;

import dev.tandem.features.concurrent.PeriodicTask;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.ClockStepDetector;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.kafka.wire.RecordSizes;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the {@link SpeedTopology} of one deployment in Kafka Streams, and deletes its state as batch
 * views cover it. Events are deduplicated in {@link DeduplicationProcessor}. Thread-safe.
 */
public final class SpeedLayer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SpeedLayer.class);
  private static final Duration MIN_ALARM_INTERVAL = Duration.ofMinutes(1);

  private static final int MAX_THREADS = 6;

  private final Project project;
  private final Consumer<String> alarm;
  private final TopicAdmin topics;
  private final RetentionManager retention;
  private final int partitionCount;
  private final Supplier<KafkaStreams> streamsFactory;
  private final ClockStepDetector clock = new ClockStepDetector();
  private final PeriodicTask clockTask;
  private final PeriodicTask retentionTask;
  private final Map<String, Long> lastAlarmNanos = new ConcurrentHashMap<>();
  private final CompletableFuture<Void> failure = new CompletableFuture<>();

  private KafkaStreams streams;
  private boolean isClosed;

  /**
   * Creates the missing topics and starts the layer. It does not wait for a partition assignment.
   *
   * @param project the deployment to run; its lake supplies the retention boundary
   * @param kafka the cluster that has the source topics
   * @param alarm receives a message, on a stream thread, when a record fails a blocking check; each
   *     message at most once a minute
   * @throws TandemException if Kafka is unavailable, or a topic cannot be created
   */
  public SpeedLayer(Project project, KafkaClientFactory kafka, Consumer<String> alarm) {
    this(project, kafka, project.getSpeedStateDirectory(), alarm);
  }

  SpeedLayer(Project project, KafkaClientFactory kafka, Path directory, Consumer<String> alarm) {
    this.project = project;
    this.alarm = alarm;

    this.topics = kafka.createTopicAdmin();
    try {
      retention = new RetentionManager(project, topics);
      topics.createTopics(project);
      partitionCount = topics.getLastStableOffsets(project.getSpeedName()).offsets().size();
      topics
          .getDeploymentAdmin()
          .initializeOffsets(
              project.getSpeedName(), retention.getBoundary().getStartOffsets(project.plan()));
      OffsetResets resets = new OffsetResets();
      Topology topology =
          SpeedTopology.build(
              project,
              kafka,
              partitionCount,
              source -> topics.getLogStartOffsets(source.topic()).getOffset(source.partition()),
              resets,
              retention::getBoundary,
              retention::onIdsPruned,
              this::reportBlockingFailure);
      Properties properties =
          createStreamsConfig(project, kafka, directory, topics.getStreamsTopicSettings(project));
      streamsFactory =
          () -> new KafkaStreams(topology, properties, new StreamsClientSupplier(resets));
      streams = streamsFactory.get();
    } catch (RuntimeException e) {
      topics.close();
      throw e;
    }
    startStreams();
    clockTask =
        new PeriodicTask("speed-clock", Duration.ofMillis(200), this::restartAfterClockStep);
    retentionTask =
        new PeriodicTask("speed-floor", Duration.ofMillis(500), retention::advanceBoundary);
  }

  /**
   * Returns a future that fails with a {@link TandemException} if the layer stops on an error. It
   * never completes normally.
   */
  public CompletableFuture<Void> getFailure() {
    return failure;
  }

  /**
   * Returns whether the speed topic is trimmed, and the ids of every partition are pruned, to the
   * retention boundary of the latest batch view. It reads the lake. It can only become true for a
   * boundary if this instance runs all tasks.
   */
  public boolean isRetentionApplied() {
    return retention.isApplied(partitionCount);
  }

  @Override
  public synchronized void close() {
    retentionTask.stop();
    clockTask.stop();
    isClosed = true;
    stopStreams();
    topics.close();
  }

  private void startStreams() {
    streams.setUncaughtExceptionHandler(cause -> {
      failure.completeExceptionally(
          new TandemException(
              ErrorCode.INTERNAL, "The speed layer stopped: " + cause.getMessage(), cause));
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
    streams.start();
  }

  private void stopStreams() {
    streams.close(
        CloseOptions.timeout(Duration.ofSeconds(30))
            .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
  }

  /**
   * Restarts Kafka Streams after a backward step of the wall clock. Otherwise it would not commit,
   * punctuate or send heartbeats until the clock had caught up.
   */
  private synchronized void restartAfterClockStep() {
    if (isClosed || !clock.pollBackwardStep()) {
      return;
    }
    LOG.warn("The wall clock was set back, so Kafka Streams restarts");
    try {
      stopStreams();
      streams = streamsFactory.get();
      startStreams();
    } catch (RuntimeException e) {
      failure.completeExceptionally(
          new TandemException(
              ErrorCode.INTERNAL,
              "The speed layer could not restart after the clock was set back: " + e.getMessage(),
              e));
    }
  }

  private void reportBlockingFailure(Source source, RowCheck check) {
    String message =
        "Records of "
            + source.name()
            + " fail the blocking "
            + check
            + ". They are in the topic "
            + project.getQuarantineTopic()
            + ", and batch runs will fail until the check is fixed.";
    long nowNanos = System.nanoTime();
    Long lastNanos = lastAlarmNanos.get(message);
    if (lastNanos == null || nowNanos - lastNanos > MIN_ALARM_INTERVAL.toNanos()) {
      lastAlarmNanos.put(message, nowNanos);
      LOG.error(message);
      alarm.accept(message);
    }
  }

  private static Properties createStreamsConfig(
      Project project,
      KafkaClientFactory kafka,
      Path directory,
      Map<String, String> topicSettings) {
    Properties settings = new Properties();
    settings.setProperty(StreamsConfig.APPLICATION_ID_CONFIG, project.getSpeedName());

    settings.setProperty(StreamsConfig.STATE_DIR_CONFIG, directory.toString());
    settings.setProperty(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    // The other half of the cores is for the broker and the server, which may run beside it.
    settings.setProperty(
        StreamsConfig.NUM_STREAM_THREADS_CONFIG,
        String.valueOf(Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, MAX_THREADS)));

    settings.setProperty(
        StreamsConfig.COMMIT_INTERVAL_MS_CONFIG,
        String.valueOf(CommitScheduler.BACKLOG_COMMIT_INTERVAL.toMillis()));
    settings.setProperty(StreamsConfig.POLL_MS_CONFIG, "5");
    settings.setProperty(
        StreamsConfig.mainConsumerPrefix(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG),
        FullPollInterceptor.class.getName());
    settings.setProperty(
        StreamsConfig.mainConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG),
        String.valueOf(FullPollInterceptor.MAX_POLL_RECORDS));
    // The order between topics is irrelevant, so a task need not wait for an idle partition.
    settings.setProperty(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, "-1");
    // This bounds the delay until a new partition of a source topic is discovered.
    settings.setProperty(StreamsConfig.METADATA_MAX_AGE_CONFIG, "3000");
    // Repartition records are large, so limit the bytes that are buffered.
    settings.setProperty(
        StreamsConfig.consumerPrefix(ConsumerConfig.FETCH_MAX_BYTES_CONFIG),
        String.valueOf(4 << 20));
    settings.setProperty(
        StreamsConfig.consumerPrefix(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG),
        String.valueOf(4 << 20));
    settings.setProperty(
        StreamsConfig.consumerPrefix(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG), "100");
    settings.setProperty(
        StreamsConfig.consumerPrefix(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG), "10000");
    settings.setProperty(
        StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), "30000");
    settings.setProperty(StreamsConfig.producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), "5");
    settings.setProperty(
        StreamsConfig.producerPrefix(ProducerConfig.BATCH_SIZE_CONFIG), String.valueOf(256 << 10));
    settings.setProperty(
        StreamsConfig.producerPrefix(ProducerConfig.MAX_REQUEST_SIZE_CONFIG),
        String.valueOf(RecordSizes.MAX_REQUEST_BYTES));
    topicSettings.forEach(
        (name, value) -> settings.setProperty(StreamsConfig.topicPrefix(name), value));
    settings.putAll(kafka.mergeClientConfig(Map.of()));
    return settings;
  }
}

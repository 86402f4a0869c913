package dev.tandem.kafka;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.avro.AvroFormat;
import dev.tandem.kafka.avro.SchemaRegistryClient;
import java.io.Serializable;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Creates clients for one cluster, with the settings that Tandem's guarantees depend on. It is
 * immutable, and Spark tasks can serialize it. The caller closes each client. The constructor and
 * the factory methods throw a {@link UsageException} for a reserved or invalid setting.
 *
 * @param servers the bootstrap servers
 * @param settings the user's {@code kafka.*} settings without that prefix, for every client
 * @param registry the schema registry for Avro records; null if none is configured
 */
public record KafkaClientFactory(
    String servers, Map<String, String> settings, @Nullable SchemaRegistryClient registry)
    implements Serializable {
  /** A producer checks a record before compression, and a source record can have 1 MiB. */
  private static final int MAX_REQUEST_BYTES = RecordDecoder.MAX_BYTES + (64 << 10);

  static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static final Pattern RESERVED_SETTINGS =
      Pattern.compile(
          "(.*\\.)?(bootstrap\\.servers|isolation\\.level|auto\\.offset\\.reset|enable\\.(auto\\.commit|idempotence)|acks|processing\\.guarantee"
              + "|(application|group|transactional)\\.id|state\\.dir|interceptor\\.classes|max\\.poll\\.records|(key|value)\\.(de)?serializer)");

  public KafkaClientFactory {
    settings = Map.copyOf(settings);
    for (String name : settings.keySet()) {
      if (RESERVED_SETTINGS.matcher(name).matches()) {
        throw new UsageException(
            "Tandem sets kafka."
                + name
                + " itself, since counting each event once rests on it. Remove that setting.");
      }
    }
    new TopicSettings(settings).validate();
  }

  /** Creates a factory with no user settings and no schema registry. */
  public KafkaClientFactory(String servers) {
    this(servers, Map.of(), null);
  }

  /**
   * Returns a new, mutable client configuration: {@code defaults}, overridden by the user's
   * settings.
   */
  public Map<String, Object> mergeClientConfig(Map<String, ?> defaults) {
    Map<String, Object> config = new HashMap<>(defaults);
    config.putAll(settings);
    config.keySet().removeIf(name -> name.startsWith(TopicSettings.PREFIX));
    config.put("bootstrap.servers", servers);
    return config;
  }

  /** Creates a topic admin with its own admin client. */
  public TopicAdmin createTopicAdmin() {
    return new TopicAdmin(
        this,
        createClient(
            Admin::create,
            Map.of("default.api.timeout.ms", (int) TIMEOUT.toMillis(), "retry.backoff.ms", 20)));
  }

  /**
   * Creates a consumer with no group. It reads only committed records, and fails instead of
   * skipping an offset that Kafka has deleted.
   */
  public KafkaConsumer<byte[], byte[]> createConsumer() {
    return createConsumer(Map.of());
  }

  /**
   * Creates a consumer in {@code group}, which starts at the earliest offset and never
   * auto-commits.
   */
  public KafkaConsumer<byte[], byte[]> createConsumer(String group) {
    return createConsumer(
        Map.of(
            ConsumerConfig.GROUP_ID_CONFIG,
            group,
            ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG,
            false,
            ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
            "earliest",
            ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
            10_000,
            ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
            1_000));
  }

  /**
   * As {@link #createConsumer()}, with the properties in {@code overrides} replacing its defaults.
   */
  public KafkaConsumer<byte[], byte[]> createConsumer(Map<String, Object> overrides) {
    Map<String, Object> config =
        new HashMap<>(
            Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                "read_committed",
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "none",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
                false,
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                5_000,
                ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                4 << 20,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                100));
    config.putAll(overrides);
    return createClient(BoundedConsumer::new, config);
  }

  /** Creates a producer that compresses with LZ4 and accepts the largest source record. */
  public KafkaProducer<byte[], byte[]> createProducer() {
    return createProducer(Map.of());
  }

  /**
   * As {@link #createProducer()}, with the properties in {@code overrides} replacing its defaults.
   */
  public KafkaProducer<byte[], byte[]> createProducer(Map<String, Object> overrides) {
    Map<String, Object> config =
        new HashMap<>(
            Map.of(
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "lz4",
                ProducerConfig.BATCH_SIZE_CONFIG,
                256 << 10,
                ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                MAX_REQUEST_BYTES,
                ProducerConfig.MAX_BLOCK_MS_CONFIG,
                TIMEOUT.toMillis()));
    config.putAll(overrides);
    return createClient(
        clientConfig ->
            new KafkaProducer<>(clientConfig, new ByteArraySerializer(), new ByteArraySerializer()),
        config);
  }

  /** Returns the wire format of the topic of {@code source}. It contacts no server. */
  public RecordFormat getRecordFormat(Source source) {
    return switch (source.format()) {
      case Source.JSON_FORMAT -> RecordFormat.JSON;
      case Source.AVRO_FORMAT -> new AvroFormat(source, registry);
      default -> throw new IllegalArgumentException("Unknown record format: " + source.format());
    };
  }

  @Override
  public String toString() {
    return "Kafka at " + servers;
  }

  /**
   * Returns an exception for a failed request, with a suggested fix.
   *
   * @param operation describes the request, as in "creating t"
   */
  public TandemException wrapFailure(String operation, Throwable cause) {
    return new TandemException(
        classifyFailure(cause),
        this + " failed while " + operation + ": " + cause.getMessage() + " " + suggestFix(cause),
        cause);
  }

  private static ErrorCode classifyFailure(Throwable cause) {
    return switch (cause) {
      case InterruptedException _ -> ErrorCode.INTERRUPTED;
      case AuthorizationException _, PolicyViolationException _, InvalidConfigurationException _ ->
          ErrorCode.FAILED_PRECONDITION;
      default -> ErrorCode.UNAVAILABLE;
    };
  }

  private static String suggestFix(Throwable cause) {
    return switch (cause) {
      case AuthorizationException _ -> "Grant the ACLs that docs/kafka.md lists.";
      case PolicyViolationException _, InvalidConfigurationException _ ->
          "Set kafka.replication.factor or kafka.topic.* to what the cluster allows; see"
              + " docs/kafka.md.";
      default -> "Check that it is running, and the settings that start with 'kafka.'.";
    };
  }

  private <T> T createClient(
      Function<Map<String, Object>, T> constructor, Map<String, ?> defaults) {
    try {
      T client = constructor.apply(mergeClientConfig(defaults));
      NetworkThreads.useDefaultExceptionHandler();
      return client;
    } catch (KafkaException e) {
      // A JAAS parse error quotes parts of the setting, which can be secrets, so neither its
      // message nor the cause is included.
      boolean isJaasError =
          TandemException.streamCauses(e)
              .flatMap(cause -> Arrays.stream(cause.getStackTrace()))
              .anyMatch(frame -> frame.getClassName().contains(".Jaas"));
      throw new UsageException(
          "Cannot create a client for "
              + this
              + ": "
              + (isJaasError
                  ? "kafka.sasl.jaas.config is not a login module, a flag and quoted options that"
                      + " end in a semicolon"
                  : TandemException.streamCauses(e).reduce(e, (_, cause) -> cause).toString())
              + ". Check the settings that start with 'kafka'.");
    }
  }
}

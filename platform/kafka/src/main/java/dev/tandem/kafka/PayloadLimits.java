package dev.tandem.kafka;

import dev.tandem.features.error.TandemException;
import dev.tandem.kafka.wire.RecordSizes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.GZIPOutputStream;

/** Checks payloads against the size limits of their topic and of the producer. Thread-safe. */
public final class PayloadLimits {
  /** Payloads up to this size are assumed to fit, so that typical events cost no request. */
  public static final int MAX_UNCHECKED_BYTES = 8 << 10;

  /** Covers the batch header, the record header and the framing of compression. */
  private static final int OVERHEAD_BYTES = 1 << 10;

  private static final Duration CACHE_TIME = Duration.ofSeconds(10);

  private record CachedSettings(Map<String, String> settings, long readAtNanos) {}

  private final KafkaClientFactory kafka;
  private final Map<String, CachedSettings> cache = new ConcurrentHashMap<>();

  PayloadLimits(KafkaClientFactory kafka) {
    this.kafka = kafka;
  }

  /**
   * Returns why Kafka would refuse {@code payload} in {@code topic}, as the predicate of a sentence
   * about the record; empty if it fits.
   *
   * @throws TandemException if the topic's settings cannot be read
   */
  public Optional<String> findViolation(String topic, byte[] payload) {
    if (payload.length <= MAX_UNCHECKED_BYTES) {
      return Optional.empty();
    }
    Map<String, String> settings = getTopicSettings(topic);
    boolean storedAsGzip =
        payload.length > RecordSizes.MAX_VALUE_BYTES
            && !kafka.settings().containsKey("compression.type")
            && Set.of("producer", "gzip").contains(settings.getOrDefault("compression.type", ""));
    return checkSize(payload.length, kafka.settings(), "max.request.size", "the producer")
        .or(() ->
            checkSize(
                storedAsGzip ? measureGzipBytes(payload) : payload.length,
                settings,
                TopicSettings.MAX_MESSAGE_BYTES,
                "the topic " + topic));
  }

  private static Optional<String> checkSize(
      int payloadBytes, Map<String, String> settings, String limitName, String owner) {
    int requiredBytes = payloadBytes + OVERHEAD_BYTES;
    return Optional.ofNullable(settings.get(limitName))
        .filter(limit -> requiredBytes > Long.parseLong(limit))
        .map(limit ->
            "needs up to "
                + requiredBytes
                + " bytes in Kafka, and "
                + owner
                + " has "
                + limitName
                + "="
                + limit);
  }

  private Map<String, String> getTopicSettings(String topic) {
    CachedSettings cached = cache.get(topic);
    if (cached == null || System.nanoTime() - cached.readAtNanos() > CACHE_TIME.toNanos()) {
      try (TopicAdmin topics = kafka.createTopicAdmin()) {
        cached = new CachedSettings(topics.getProvisioner().readSettings(topic), System.nanoTime());
      }
      cache.put(topic, cached);
    }
    return cached.settings();
  }

  private static int measureGzipBytes(byte[] payload) {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(compressed)) {
      out.write(payload);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return compressed.size();
  }
}

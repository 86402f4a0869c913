package dev.tandem.kafka.wire;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One sampled lookup: a key's values, and exactly which records they were computed from.
 *
 * @param plan the fingerprint of the definition
 * @param batchViewVersion the version of the batch view
 * @param key the aggregation's key, in hexadecimal
 * @param time the lookup time, or for refreshed values the refresh time, in microseconds
 * @param values JSON values by the feature's index in its aggregation
 * @param lastIngestBatch the last ingest batch that the batch view covers
 * @param firstIdBatch the first ingest batch whose event ids the batch view retains
 * @param endOffsets for each partition of the speed topic, the exclusive end offsets by source
 *     partition that the server had consumed
 */
@StoredDocument(StoredFormat.LOGGED_LOOKUP)
public record LoggedLookup(
    @JsonProperty("plan") String plan,
    @JsonProperty("view") long batchViewVersion,
    @JsonProperty("key") String key,
    @JsonProperty("at") long time,
    @JsonProperty("values") Map<Integer, String> values,
    @JsonProperty("load") long lastIngestBatch,
    @JsonProperty("idsFrom") long firstIdBatch,
    @JsonProperty("through") List<Map<Integer, Long>> endOffsets) {
  /**
   * Parses a record of the logged lookup topic.
   *
   * @throws dev.tandem.features.error.TandemException if it is damaged or has a later format
   */
  public static LoggedLookup read(byte[] bytes) {
    return JsonDocuments.parse(bytes, LoggedLookup.class, "The log of sampled lookups");
  }

  /** Returns {@link #key} as bytes. */
  public byte[] getKeyBytes() {
    return HexFormat.of().parseHex(key);
  }

  /**
   * Returns whether the server had consumed the speed layer's output for the source record at
   * {@code offset} of {@code partition}.
   *
   * @param id the record's event id; null if it has none
   */
  public boolean includesRecord(int partition, long offset, byte @Nullable [] id) {
    return offset
        < endOffsets
            .get(EventBatch.getSpeedPartition(id, partition, endOffsets.size()))
            .getOrDefault(partition, 0L);
  }
}

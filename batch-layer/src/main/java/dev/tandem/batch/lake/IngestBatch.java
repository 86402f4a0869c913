package dev.tandem.batch.lake;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One append to a raw table: an offset range of a topic, or a set of files. Stored data calls it a
 * "load".
 *
 * @param deltaVersion the commit that holds it; {@link #PENDING} until that is known to exist
 * @param recordCount the number of records read for it, an upper bound on its rows
 * @param topic empty for an import
 * @param endOffsets the end offsets in {@code topic}
 * @param overlapAccepted whether an import's events are distinct from equal events in the topic
 * @param moves the new paths of moved Parquet files, by the path of their entry; null in format 1
 */
@StoredDocument(StoredFormat.INGEST_BATCH)
public record IngestBatch(
    @JsonProperty("number") long number,
    @JsonProperty("deltaVersion") long deltaVersion,
    @JsonProperty("receivedAt") long receivedAt,
    @JsonProperty("records") long recordCount,
    @JsonProperty("topic") String topic,
    @JsonProperty("end") LogPosition endOffsets,
    @JsonProperty("files") List<ImportedFile> files,
    @JsonProperty("overlapAccepted") boolean overlapAccepted,
    @JsonProperty("moves") @Nullable Map<String, String> moves) {
  public static final long PENDING = -1;

  /** Creates an ingest batch with no accepted overlap and no moves. */
  IngestBatch(
      long number,
      long deltaVersion,
      long receivedAt,
      long recordCount,
      String topic,
      LogPosition endOffsets,
      List<ImportedFile> files) {
    this(number, deltaVersion, receivedAt, recordCount, topic, endOffsets, files, false, Map.of());
  }

  /**
   * An imported file, identified by its digest. A later entry for its path replaces it.
   *
   * @param digest of the file's text; empty in a tombstone, which only removes the earlier entry
   * @param until the exclusive upper bound on its event times, in microseconds
   * @param fileHash of a Parquet file's bytes and partition; null for any other file, for a
   *     directory, and in ingest-batch format 1
   */
  public record ImportedFile(
      @JsonProperty("path") String path,
      @JsonProperty("digest") String digest,
      @JsonProperty("until") long until,
      @JsonProperty("fileHash") @Nullable String fileHash) {
    public static ImportedFile createTombstone(String path) {
      return new ImportedFile(path, "", Long.MAX_VALUE, null);
    }

    public boolean isTombstone() {
      return digest.isEmpty();
    }
  }

  IngestBatch withDeltaVersion(long version) {
    return new IngestBatch(
        number, version, receivedAt, recordCount, topic, endOffsets, files, overlapAccepted, moves);
  }
}

package dev.tandem.batch.lake;

import dev.tandem.features.annotation.Internal;
import java.io.Serializable;
import java.util.Arrays;

/**
 * States which ingest batches of a raw table are imports, in a form that tasks can use. Immutable.
 */
@Internal
public final class IngestBatchSummary implements Serializable {
  private final long[] importBatches;
  private final long[] acceptedBatches;
  private final long topicRecordCount;

  public IngestBatchSummary(RawTable raw) {
    importBatches =
        raw.getIngestBatches().stream()
            .filter(ingestBatch -> !ingestBatch.files().isEmpty())
            .mapToLong(IngestBatch::number)
            .toArray();
    acceptedBatches =
        raw.getIngestBatches().stream()
            .filter(IngestBatch::overlapAccepted)
            .mapToLong(IngestBatch::number)
            .toArray();
    topicRecordCount =
        raw.getIngestBatches().stream()
            .filter(ingestBatch -> ingestBatch.files().isEmpty())
            .mapToLong(IngestBatch::recordCount)
            .sum();
  }

  public boolean hasUnacceptedImports() {
    return Arrays.stream(importBatches).anyMatch(ingestBatch -> !isOverlapAccepted(ingestBatch));
  }

  public boolean isOverlapAccepted(long ingestBatch) {
    return Arrays.binarySearch(acceptedBatches, ingestBatch) >= 0;
  }

  public boolean isImport(long ingestBatch) {
    return Arrays.binarySearch(importBatches, ingestBatch) >= 0;
  }

  /** Returns an upper bound on the number of records that came from topics. */
  public long getTopicRecordCount() {
    return topicRecordCount;
  }
}

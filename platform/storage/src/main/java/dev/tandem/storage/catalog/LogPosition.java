package dev.tandem.storage.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * A position in a topic: an exclusive end offset for each partition. Immutable.
 *
 * @param topicId distinguishes a topic from a later one with the same name; empty if the topic did
 *     not exist
 */
public record LogPosition(
    @JsonProperty("topicId") String topicId, @JsonProperty("offsets") List<Long> offsets) {
  /** Offset 0 in every partition of any topic. */
  public static final LogPosition START = new LogPosition("", List.of());

  public LogPosition {
    offsets = List.copyOf(offsets);
  }

  /** Returns the offset in {@code partition}, or 0 if that partition was added later. */
  public long getOffset(int partition) {
    return partition < offsets.size() ? offsets.get(partition) : 0;
  }

  /** Returns whether these offsets are valid in the topic whose id is {@code otherTopicId}. */
  public boolean appliesTo(String otherTopicId) {
    return topicId.isEmpty() || topicId.equals(otherTopicId);
  }
}

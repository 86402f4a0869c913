package dev.tandem.kafka;

import dev.tandem.storage.catalog.LogPosition;
import java.util.stream.IntStream;

/**
 * The records of one entity in a source topic.
 *
 * @param end for each partition the offset after the last of them, or 0 if it has none
 * @param archived the furthest position to which any source has archived the topic
 */
public record TopicRecords(String topic, long count, LogPosition end, LogPosition archived) {
  /** Returns whether all the records lie before {@code position}. */
  public boolean areBefore(LogPosition position) {
    return position.appliesTo(end.topicId())
        && IntStream.range(0, end.offsets().size())
            .allMatch(partition -> end.getOffset(partition) <= position.getOffset(partition));
  }
}

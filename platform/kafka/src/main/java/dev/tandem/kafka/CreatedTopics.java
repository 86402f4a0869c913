package dev.tandem.kafka;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.Location;
import org.slf4j.LoggerFactory;

/**
 * The source topics that Tandem created for a lake. They are recorded by topic id, so a topic that
 * someone recreates under the same name is not among them.
 */
record CreatedTopics(Lake lake) {
  @StoredDocument(StoredFormat.CREATED_TOPIC)
  record Entry(@JsonProperty("topic") String topic) {}

  /** Records a topic. A failure is only logged, since a sender may have read access alone. */
  void add(String topic, String topicId) {
    try {
      JsonDocuments.create(getFile(topicId), new Entry(topic));
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(CreatedTopics.class)
          .warn("Cannot record the creation of {}, so 'forget' will not delete from it", topic, e);
    }
  }

  boolean contains(String topicId) {
    return JsonDocuments.find(getFile(topicId), Entry.class).isPresent();
  }

  private Location getFile(String topicId) {
    return lake.getLayout().getCreatedTopicDirectory().resolve("id-" + topicId + ".json");
  }
}

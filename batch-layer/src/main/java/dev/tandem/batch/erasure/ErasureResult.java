package dev.tandem.batch.erasure;

import dev.tandem.kafka.TopicRecords;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What an erasure removed from the raw tables, and where it found the entity's values.
 *
 * @param recordCounts the number of erased records, by source
 * @param importedFiles the files from which erased records were imported
 * @param topicRecords the entity's records in the topics that have any
 * @param unreadableTopics the errors of former source topics that could not be searched, by topic
 * @param sourcesToAdvance the sources whose new records the next batch view must cover, so that the
 *     entity's records can be deleted from their topics
 * @param residuals the number of remaining raw records that contain the values, by location
 */
public record ErasureResult(
    Map<String, Long> recordCounts,
    Set<String> importedFiles,
    List<TopicRecords> topicRecords,
    Map<String, String> unreadableTopics,
    Set<String> sourcesToAdvance,
    Map<ResidualSearch.Residual, Long> residuals) {}

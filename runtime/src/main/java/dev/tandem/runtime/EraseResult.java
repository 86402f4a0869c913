package dev.tandem.runtime;

import java.util.List;
import java.util.Map;

/**
 * The result of {@link Operations#eraseEntity}.
 *
 * @param erasedBySource the number of records erased from the lake, by source name
 * @param deletedByTopic the number of the entity's records deleted from Kafka, by source topic
 * @param remaining the locations that still hold the entity's values, or may, by kind and name
 */
public record EraseResult(
    Map<String, Long> erasedBySource,
    Map<String, Long> deletedByTopic,
    List<RemainingData.Entry> remaining) {}

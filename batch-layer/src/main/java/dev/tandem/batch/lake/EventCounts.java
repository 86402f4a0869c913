package dev.tandem.batch.lake;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * The outcome of decoding and deduplicating raw records.
 *
 * @param counted the events that were added
 * @param quarantined the records that are malformed or rejected by a row check
 * @param warned the accepted records that fail a row check with {@code else: warn}
 * @param duplicates the duplicates: records with the id and the content of a counted event
 * @param conflicting the records with the id of a counted event but other content
 */
public record EventCounts(
    @JsonProperty("counted") long counted,
    @JsonProperty("quarantined") long quarantined,
    @JsonProperty("warned") long warned,
    @JsonProperty("repeated") long duplicates,
    @JsonProperty("conflicting") long conflicting) {
  static final EventCounts NONE = new EventCounts(0, 0, 0, 0, 0);

  EventCounts plus(EventCounts other) {
    return new EventCounts(
        counted + other.counted,
        quarantined + other.quarantined,
        warned + other.warned,
        duplicates + other.duplicates,
        conflicting + other.conflicting);
  }
}

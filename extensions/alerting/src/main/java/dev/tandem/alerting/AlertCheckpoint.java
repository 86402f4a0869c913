package dev.tandem.alerting;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.Map;

/**
 * The progress of alert evaluation, committed in the same transaction as the alert messages.
 *
 * @param definitionHash a hash of the definition's text
 * @param batchViewVersion the batch view that the alerts were evaluated on
 * @param erasureCount how many erasure tombstones have been applied to the key states
 * @param position the offsets consumed from the speed topic
 * @param watermarks by source name
 * @param alerts by alert name
 */
@StoredDocument(StoredFormat.ALERT_CHECKPOINT)
record AlertCheckpoint(
    @JsonProperty("definition") String definitionHash,
    @JsonProperty("view") long batchViewVersion,
    @JsonProperty("erasures") long erasureCount,
    @JsonProperty("position") LogPosition position,
    @JsonProperty("watermarks") Map<String, Watermark> watermarks,
    @JsonProperty("alerts") Map<String, StepRange> alerts) {
  static final AlertCheckpoint NONE =
      new AlertCheckpoint("", -1, 0, LogPosition.START, Map.of(), Map.of());

  /**
   * The range of steps that one alert may still correct. A step is a time on the alert's {@code
   * every} grid, in epoch microseconds.
   *
   * @param firstStep the first step that may be evaluated; earlier ones were evaluated under
   *     another definition, or their key states are deleted
   * @param lastEvaluatedStep {@link Long#MIN_VALUE} before the first evaluation
   */
  record StepRange(
      @JsonProperty("since") long firstStep, @JsonProperty("evaluated") long lastEvaluatedStep) {
    static final StepRange NONE = new StepRange(Long.MIN_VALUE, Long.MIN_VALUE);
  }
}

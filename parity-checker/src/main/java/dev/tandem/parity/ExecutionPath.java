package dev.tandem.parity;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/** One way to compute a feature value from events. {@link #toString} is its name in reports. */
public enum ExecutionPath {
  /** The speed layer alone, without a batch view. */
  @JsonProperty("SPEED")
  SPEED,
  /** A batch view of the earlier parts, merged with the real-time view of the latest part. */
  @JsonProperty("MERGED")
  MERGED,
  /** A batch view of all records, built incrementally on the batch views of the earlier parts. */
  @JsonProperty("BATCH")
  BATCH,
  /** A batch view of all records, built from the raw table in one full run, not incrementally. */
  @JsonProperty("BATCH_AT_ONCE")
  BATCH_AT_ONCE,
  /** A training set that includes late events, as lookups do. */
  @JsonProperty("TRAINING")
  TRAINING,
  /** A training set that includes only the events that had arrived by each row's time. */
  @JsonProperty("TRAINING_BY_ARRIVAL")
  TRAINING_BY_ARRIVAL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}

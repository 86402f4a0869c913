package dev.tandem.features.alert;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;

/**
 * A sequence of consecutive steps at which an alert's condition has no value for a key, as when an
 * aggregate is past its limit. The alert neither fires nor resolves at those steps.
 *
 * @param key a JSON object of the key's columns
 * @param at the first of those steps, in microseconds since the epoch
 * @param reason why the condition had no value at that step
 */
public record AlertError(
    @JsonProperty("alert") String alert,
    @JsonProperty("key") String key,
    @JsonProperty("at") long at,
    @JsonProperty("reason") String reason)
    implements AlertEvent {
  public static final String STATE = "error";

  @Override
  public String state() {
    return STATE;
  }

  @Override
  public String toJson() {
    return Json.toText(
        Json.createObject(
            "alert",
            alert,
            "key",
            new Json.Raw(key),
            "state",
            state(),
            "at",
            Micros.toInstant(at),
            "reason",
            reason));
  }
}

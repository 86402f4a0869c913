package dev.tandem.features.alert;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;
import java.time.Instant;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An alert starts firing, or resolves, for a key.
 *
 * @param key a JSON object of the key's columns
 * @param at the evaluation step, in microseconds since the epoch
 */
public record AlertTransition(
    @JsonProperty("alert") String alert,
    @JsonProperty("key") String key,
    @JsonProperty("firing") boolean firing,
    @JsonProperty("at") long at)
    implements AlertEvent {

  @Override
  public String state() {
    return firing ? "firing" : "resolved";
  }

  @Override
  public String toJson() {
    return toJson(state(), Map.of());
  }

  /**
   * Returns the JSON object with {@code state} as its state, followed by the fields in {@code
   * extraFields}.
   */
  public String toJson(String state, Map<String, @Nullable Object> extraFields) {
    Map<String, @Nullable Object> fields =
        Json.createObject(
            "alert", alert, "key", new Json.Raw(key), "state", state, "at", Micros.toInstant(at));
    fields.putAll(extraFields);
    return Json.toText(fields);
  }

  /** Parses the UTF-8 JSON that {@link #toJson()} returns. */
  public static AlertTransition read(byte[] json) {
    Map<String, String> fields = Json.parseFields(json);
    Function<String, String> getString = name -> requireNonNull(fields.get(name)).replace("\"", "");
    return new AlertTransition(
        getString.apply("alert"),
        requireNonNull(fields.get("key")),
        getString.apply("state").equals("firing"),
        Micros.of(Instant.parse(getString.apply("at"))));
  }
}

package dev.tandem.integration.fault;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;

/** A server's response to a lookup of one key. */
record LookupResponse(
    int key, Instant requestedAt, Instant at, LiveValues live, NightlyValue nightly) {
  /** {@code asOf} is null until the server has caught up. */
  record LiveValues(
      List<Integer> numbers,
      long lifetimeCount,
      long windowCount,
      long windowSum,
      Instant asOf,
      boolean stale) {}

  /** {@code asOf} is null before the first batch. */
  record NightlyValue(long count, Instant asOf, boolean stale) {}

  static LookupResponse parseJson(int key, Instant requestedAt, JsonNode reply) {
    JsonNode values = reply.required("values");
    return new LookupResponse(
        key,
        requestedAt,
        Instant.parse(reply.required("at").asText()),
        new LiveValues(
            values.required("numbers").valueStream().map(JsonNode::intValue).toList(),
            values.required("entries_ever").longValue(),
            values.required("entries_7d").longValue(),
            values.required("total_7d").longValue(),
            parseAsOf(reply, "numbers"),
            isStale(reply, "numbers")),
        new NightlyValue(
            values.required("nightly").longValue(),
            parseAsOf(reply, "nightly"),
            isStale(reply, "nightly")));
  }

  /** Returns whether the response claims to include every event that Kafka had at {@code time}. */
  boolean isCurrentAsOf(Instant time) {
    return !live.stale() && !live.asOf().isBefore(time);
  }

  private static Instant parseAsOf(JsonNode reply, String feature) {
    JsonNode time = reply.required("as_of").required(feature);
    return time.isNull() ? null : Instant.parse(time.asText());
  }

  private static boolean isStale(JsonNode reply, String feature) {
    return reply.required("stale").valueStream().anyMatch(name -> name.asText().equals(feature));
  }
}

package dev.tandem.runtime;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * The result of {@link Operations#findServerReport}.
 *
 * @param document the server's reply to {@code GET /v1/status}, which its OpenAPI document
 *     describes
 */
public record ServerReport(String url, JsonNode document) {
  /** Returns whether the server answers lookups. */
  public boolean isReady() {
    return document.path("ready").asBoolean();
  }

  /** Returns the version of the batch view that the server has loaded; 0 if it has none. */
  public long getBatchViewVersion() {
    return document.path("view").asLong();
  }

  /**
   * Returns whether the server is ready, has refused no batch view and has no stale source, and
   * alerts are evaluated on time and without errors.
   */
  public boolean isHealthy() {
    JsonNode alerts = document.path("alerts");
    return isReady()
        && !alerts.path("behind").asBoolean()
        && alerts.path("errors").isEmpty()
        && document.path("refused_view").asLong() == 0
        && document
            .path("sources")
            .valueStream()
            .noneMatch(source -> source.path("stale").asBoolean());
  }
}

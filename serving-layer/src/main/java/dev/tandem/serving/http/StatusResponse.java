package dev.tandem.serving.http;

import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.AlertStatus;
import dev.tandem.serving.CutoverReport;
import dev.tandem.serving.ServerStatus;
import dev.tandem.serving.ServingLayer;
import dev.tandem.serving.ServingService;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Builds the reply of {@code /v1/status}. */
final class StatusResponse {
  private StatusResponse() {}

  private static Map<String, @Nullable Object> describeAlerts(AlertStatus status) {
    Map<String, Long> errorCounts = new LinkedHashMap<>();
    status
        .alerts()
        .forEach((name, progress) -> {
          if (progress.errorCount() > 0) {
            errorCounts.put(name, progress.errorCount());
          }
        });
    return Json.createObject(
        "leader",
        status.leading(),
        "lag_seconds",
        status.getLag().toSeconds(),
        "behind",
        status.isBehind(),
        "problem",
        status.problem(),
        "errors",
        errorCounts);
  }

  static byte[] serialize(ServingService service, ServingLayer layer) {
    ServerStatus status = service.getStatus();
    CutoverReport lastCutover = layer.getLastCutover();
    Map<String, Object> sources = new LinkedHashMap<>();
    layer
        .getSourceStatuses()
        .forEach((name, source) ->
            sources.put(
                name,
                Json.createObject(
                    "as_of",
                    source.asOf(),
                    "lag",
                    source.lag(),
                    "stale",
                    source.stale(),
                    "records",
                    service.getMetrics().getRecordCounts(name))));
    return Json.toBytes(
        Json.createObject(
            "now",
            Micros.toInstant(Micros.now()),
            "ready",
            status.isReady(),
            "problem",
            status.problem(),
            "name",
            layer.getPlan().name(),
            "environment",
            layer.getProject().environment(),
            "plan",
            status.planFingerprint(),
            "next_definition",
            service.describePendingDeployment(),
            "view",
            status.batchViewVersion(),
            "view_as_of",
            status.batchViewAsOf(),
            "refused_view",
            status.refusedVersion(),
            "refusal",
            status.refusalReason(),
            "visible",
            status.visibleOffsets(),
            "sources",
            sources,
            "alerts",
            describeAlerts(service.getAlertStatus()),
            "state_bytes",
            layer.getBytesOnDisk(),
            "last_switch",
            lastCutover == null
                ? null
                : Json.createObject(
                    "from",
                    lastCutover.fromVersion(),
                    "to",
                    lastCutover.toVersion(),
                    "keys",
                    lastCutover.keyCount(),
                    "gap",
                    Objects.requireNonNullElse(lastCutover.incompleteReason(), ""),
                    "differing",
                    lastCutover.differenceCounts(),
                    "examples",
                    lastCutover.examples())));
  }
}

package dev.tandem.serving.http;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.AlertSnapshotReader;
import dev.tandem.serving.LookupResult;
import dev.tandem.serving.ServingLayer;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.report.QuarantineSummary;
import dev.tandem.storage.report.RunReport;
import dev.tandem.storage.report.SavedReport;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Builds the replies that describe a project, for the console and for scripts. Some block on Kafka
 * or the lake, so they run on worker threads.
 */
final class MetadataHandlers {
  private static final int MAX_RUNS = 30;
  private static final Duration ALERT_CACHE_DURATION = Duration.ofSeconds(1);

  private final LoadingCache<Project, AlertSnapshotReader.Snapshot> alertSnapshots;

  MetadataHandlers(AlertSnapshotReader alertReader) {
    this.alertSnapshots =
        Caffeine.newBuilder()
            .maximumSize(1)
            .expireAfterWrite(ALERT_CACHE_DURATION)
            .build(alertReader::readSnapshot);
  }

  static byte[] describeViews(ServingLayer layer) {
    Plan plan = layer.getPlan();
    return Json.toBytes(
        Json.createObject(
            "stale",
            findStaleFeatures(layer),
            "views",
            plan.views().stream()
                .map(view -> {
                  FeatureQuery viewQuery =
                      new FeatureQuery(
                          plan, requireNonNull(plan.featuresByView().get(view.name())));
                  return Json.createObject(
                      "name",
                      view.name(),
                      "source",
                      view.source().name(),
                      "key",
                      view.getKeyFields().stream().map(Field::name).toList(),
                      "given",
                      viewQuery.getRequestColumns().stream()
                          .sorted(Comparator.comparing(column -> !column.isKey()))
                          .map(column ->
                              Json.createObject("name", column.name(), "key", column.isKey()))
                          .toList(),
                      "features",
                      viewQuery.getOutputs().stream()
                          .map(MetadataHandlers::describeFeature)
                          .toList());
                })
                .toList()));
  }

  byte[] describeAlerts(ServingLayer layer) {
    List<Alert> declared = layer.getPlan().alerts();
    AlertSnapshotReader.Snapshot snapshot =
        declared.isEmpty()
            ? AlertSnapshotReader.Snapshot.EMPTY
            : alertSnapshots.get(layer.getProject());
    return Json.toBytes(
        Json.createObject(
            "declared",
            declared.size(),
            "alerts",
            snapshot.firing().stream().map(alert -> new Json.Raw(alert.toJson())).toList(),
            "errors",
            snapshot.errors().stream().map(error -> new Json.Raw(error.toJson())).toList()));
  }

  static byte[] describeRuns(ServingLayer layer) {
    return Json.toBytes(
        Json.createObject(
            "runs",
            layer
                .getProject()
                .lake()
                .runReports()
                .listNewestFirst()
                .limit(MAX_RUNS)
                .map(RunReport::toJsonObject)
                .toList()));
  }

  static byte[] describeQuarantine(ServingLayer layer) {
    Map<String, Object> sources = new LinkedHashMap<>();
    Lake lake = layer.getProject().lake();
    for (Source source : layer.getPlan().sources()) {
      sources.put(
          source.name(),
          Optional.ofNullable(layer.getManifest())
              .map(manifest -> manifest.sources().get(source.name()))
              .flatMap(cutoff -> lake.getQuarantineDocument(source, cutoff.eventTable()).find())
              .orElse(QuarantineSummary.EMPTY)
              .toJsonObjects());
    }
    return Json.toBytes(Json.createObject("sources", sources));
  }

  static byte[] describeReport(ServingLayer layer, SavedReport.Kind kind) {
    return Json.toBytes(
        JsonDocuments.find(
                layer.getProject().lake().getLayout().getReportFile(kind), SavedReport.class)
            .map(saved ->
                Json.createObject(
                    "saved_at",
                    Micros.toInstant(saved.savedAt()),
                    "report",
                    new Json.Raw(saved.json())))
            .orElse(Json.createObject("saved_at", null, "report", null)));
  }

  private static Map<String, @Nullable Object> describeFeature(FeatureNode node) {
    return Json.createObject(
        "name",
        node.name(),
        "type",
        node.type().toString(),
        "computed",
        node.describeComputation(),
        "live",
        node instanceof FeatureNode.Aggregated feature
            && feature.aggregation().getRefreshPolicy() == null,
        "definition",
        node instanceof FeatureNode.Aggregated feature
            ? feature.aggregation().getSchema().features().get(feature.index()).description()
            : ((FeatureNode.Derived) node).expression().sql());
  }

  /** Returns the stale features. Staleness does not depend on the key, so null keys suffice. */
  private static List<String> findStaleFeatures(ServingLayer layer) {
    List<String> names =
        layer.getPlan().featuresByView().values().stream().flatMap(List::stream).toList();
    FeatureQuery query = new FeatureQuery(layer.getPlan(), names);
    try {
      LookupResult result =
          layer.evaluate(query, new @Nullable Object[query.getRequestColumns().size()]);
      return query.getOutputs().stream()
          .filter(output -> result.isStale(query, output))
          .map(FeatureNode::name)
          .toList();
    } catch (TandemException e) {
      if (e.getCode() == ErrorCode.UNAVAILABLE || e.getCode() == ErrorCode.TIME_OUT_OF_RANGE) {
        return names;
      }
      throw e;
    }
  }
}

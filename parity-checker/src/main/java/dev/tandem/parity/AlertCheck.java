package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.alerting.AlertEvaluator;
import dev.tandem.batch.alert.AlertReplayJob;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.codec.Json;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.serving.ServerStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares the alert transitions of the live {@link AlertEvaluator}, which receives shuffled
 * events, with those of an {@link AlertReplayJob} over the lake.
 */
final class AlertCheck {
  private static final String PATH_NAME = "alerts";
  private static final int MAX_RECORDS = 2_000;
  private static final int MAX_STEPS = 1_000;

  final List<ParityReport.PathResult> results = new ArrayList<>();
  final List<ParityReport.Divergence> divergences = new ArrayList<>();

  /**
   * Returns the alerts that can be compared. One on a refreshed feature is excluded, because it
   * depends on when batch runs took place.
   */
  static List<Alert> listComparableAlerts(Plan plan) {
    return plan.alerts().stream()
        .filter(alert ->
            alert.query().getReads().stream()
                .allMatch(reading -> reading.aggregation().getRefreshPolicy() == null))
        .toList();
  }

  void run(SparkRuntime spark, EmbeddedCluster cluster, RecordSample sample, long seed) {
    Plan plan = cluster.getProject().plan();
    Map<String, List<byte[]>> records = new LinkedHashMap<>();
    plan.alerts().stream()
        .map(alert -> alert.view().source())
        .distinct()
        .forEach(source ->
            records.put(source.name(), selectRecords(plan, source, sample, new Random(seed))));
    Set<AlertTransition> replayed = new HashSet<>();
    Map<String, Long> endTimes;
    try (AlertEvaluator evaluator =
        new AlertEvaluator(cluster.getMergedServer(), cluster.getKafka())) {
      for (int half = 0; half < 2; half++) {
        int part = half;
        records.forEach((source, all) ->
            cluster.sendRecords(
                Map.of(source, all.subList(part * all.size() / 2, (part + 1) * all.size() / 2))));
        cluster.waitForStatus(cluster.getMergedServer(), ServerStatus::isReady);
        evaluator.runRound();
      }
      endTimes =
          AlertReplayJob.run(
              spark,
              cluster.getProject(),
              cluster.getKafka(),
              OptionalLong.empty(),
              event -> {
                // An evaluation error has no alert message to compare. If only one path has the
                // error, the transitions differ.
                if (event instanceof AlertTransition transition) {
                  replayed.add(transition);
                }
              });
      Polling.waitUntil(
          () -> {
            evaluator.runRound();
            return plan.alerts().stream()
                .allMatch(alert ->
                    evaluator.getLastEvaluatedStep(alert)
                        >= endTimes.getOrDefault(alert.name(), Long.MIN_VALUE));
          },
          Duration.ofMinutes(1),
          () -> "Live alert evaluation did not reach the end time of the replay.");
    }
    Set<AlertTransition> live = cluster.readAlertTransitions();
    for (Alert alert : listComparableAlerts(plan)) {
      List<AlertTransition> all =
          Stream.concat(live.stream(), replayed.stream())
              .distinct()
              .sorted(AlertTransition.ORDER)
              .filter(transition ->
                  transition.alert().equals(alert.name())
                      && transition.at() <= endTimes.getOrDefault(alert.name(), Long.MIN_VALUE))
              .toList();
      List<AlertTransition> differing =
          all.stream()
              .filter(transition -> live.contains(transition) != replayed.contains(transition))
              .toList();
      results.add(
          new ParityReport.PathResult(
              "alert " + alert.name(), PATH_NAME, all.size(), differing.size()));
      differing.stream()
          .limit(ParityReport.MAX_DIVERGENCES)
          .forEach(transition -> {
            Map<String, @Nullable Object> key = new LinkedHashMap<>();
            Json.parseFields(transition.key().getBytes(UTF_8))
                .forEach((column, value) -> key.put(column, new Json.Raw(value)));
            divergences.add(
                new ParityReport.Divergence(
                    "alert " + alert.name(),
                    key,
                    Micros.toInstant(transition.at()),
                    new TreeMap<>(
                        Map.of(
                            "live",
                            live.contains(transition) ? transition.state() : "no change",
                            "replay",
                            replayed.contains(transition) ? transition.state() : "no change"))));
          });
    }
  }

  /**
   * Returns, shuffled, the records within {@link #MAX_STEPS} evaluation steps around the median
   * event time. Evaluating the sample's whole time range could take too long.
   */
  private static List<byte[]> selectRecords(
      Plan plan, Source source, RecordSample sample, Random random) {
    RecordDecoder decoder = new RecordDecoder(source);
    TreeMap<Long, List<byte[]>> byTime = new TreeMap<>();
    for (byte[] record : sample.records().getOrDefault(source.name(), List.of())) {
      if (decoder.decode(record) instanceof DecodeResult.Parsed event) {
        byTime.computeIfAbsent(event.time(), _ -> new ArrayList<>()).add(record);
      }
    }
    if (byTime.isEmpty()) {
      return List.of();
    }
    long medianTime = List.copyOf(byTime.keySet()).get(byTime.size() / 2);
    long halfRange =
        MAX_STEPS
            / 2
            * plan.alerts().stream().mapToLong(alert -> alert.every().length()).min().orElseThrow();
    List<byte[]> selected =
        byTime.subMap(medianTime - halfRange, medianTime + halfRange).values().stream()
            .flatMap(List::stream)
            .limit(MAX_RECORDS)
            .collect(Collectors.toCollection(ArrayList::new));
    Collections.shuffle(selected, random);
    return selected;
  }
}

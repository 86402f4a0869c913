package dev.tandem.batch.alert;

import dev.tandem.batch.internal.quality.HistoryOverlap;
import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.lake.LakeSnapshot;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.alert.AlertError;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.alert.LatestEventTimes;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates every alert over all events in the lake. The result equals that of live evaluation once
 * all corrections are applied.
 */
public final class AlertReplayJob {
  private AlertReplayJob() {}

  /**
   * Passes each transition and evaluation error to {@code out}, in time order, on the calling
   * thread.
   *
   * @param kafka also reads the records that are not yet archived; null to read only the lake
   * @param until if present, replaces each source's watermark; in epoch microseconds
   * @return the time of the last evaluated step by alert name; no entry if the source has no
   *     watermark
   * @throws dev.tandem.features.error.TandemException if the lake or a topic cannot be read
   */
  public static Map<String, Long> run(
      SparkRuntime runtime,
      Project project,
      @Nullable KafkaClientFactory kafka,
      OptionalLong until,
      Consumer<AlertEvent> out) {
    Location directory = runtime.createScratchDirectory();
    runtime.start();
    try {
      Result result =
          LakeSnapshot.read(
              runtime,
              project,
              kafka,
              snapshot -> evaluateAlerts(runtime, project, snapshot, until, directory));
      result.transitionFiles().stream()
          .flatMap(file -> file.read(directory))
          .forEach(entry -> out.accept(decodeEvent(entry.value())));
      return result.lastSteps();
    } finally {
      directory.delete();
    }
  }

  private record Result(Map<String, Long> lastSteps, List<KeyValueFile> transitionFiles) {}

  private static Result evaluateAlerts(
      SparkRuntime runtime,
      Project project,
      LakeSnapshot snapshot,
      OptionalLong until,
      Location outputDirectory) {
    List<Alert> alerts = project.plan().alerts();
    HashMap<String, Long> lastSteps = new HashMap<>();
    List<PartitionedInput<ShuffleRecord>> records = new ArrayList<>();
    for (Source source : alerts.stream().map(alert -> alert.view().source()).distinct().toList()) {
      EventTable table = snapshot.buildEventTable(source);
      HistoryOverlap.checkEventTable(
          runtime, table, project.lake().getCatalog().findLatest().orElse(null));
      List<Alert> sourceAlerts =
          alerts.stream().filter(alert -> alert.view().source().equals(source)).toList();
      (until.isPresent() ? until : computeWatermark(runtime, table))
          .ifPresent(endTime -> {
            sourceAlerts.forEach(alert ->
                lastSteps.put(
                    alert.name(),
                    until.isPresent()
                        ? alert.every().floor(endTime)
                        : alert.getLatestDueStep(endTime)));
            records.add(scanEvents(table, sourceAlerts, endTime));
          });
    }
    SerializablePlan plan = SerializablePlan.of(project.plan());
    runtime.reportProgress("Evaluating the alerts");
    List<KeyValueFile> transitionFiles =
        Shuffle.shuffleByKey(
                runtime.getContext(),
                PartitionedInput.union(records),
                () -> new AlertReplayOperator(plan.getPlan(), lastSteps))
            .mapToPair(event -> new scala.Tuple2<>(event, true))
            .sortByKey(new AlertEventComparator())
            .keys()
            .mapPartitions(sorted -> {
              try (KeyValueFile.Writer file = new KeyValueFile.Writer(outputDirectory, "alerts")) {
                sorted.forEachRemaining(
                    event -> file.put(ShuffleRecord.EMPTY_BYTES, encodeEvent(event)));
                return List.of(file.finish(false)).iterator();
              }
            })
            .collect();
    return new Result(lastSteps, transitionFiles);
  }

  private static byte[] encodeEvent(AlertEvent event) {
    ByteWriter out =
        new ByteWriter()
            .writeString(event.alert())
            .writeString(event.key())
            .writeLong(event.at())
            .writeString(event.state());
    return (event instanceof AlertError error ? out.writeString(error.reason()) : out).takeBytes();
  }

  private static AlertEvent decodeEvent(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    String alert = in.readString();
    String key = in.readString();
    long at = in.readLong();
    String state = in.readString();
    return state.equals(AlertError.STATE)
        ? new AlertError(alert, key, at, in.readString())
        : new AlertTransition(alert, key, state.equals("firing"), at);
  }

  private static final class AlertEventComparator implements Comparator<AlertEvent>, Serializable {
    @Override
    public int compare(AlertEvent a, AlertEvent b) {
      return AlertEvent.ORDER.compare(a, b);
    }
  }

  private static OptionalLong computeWatermark(SparkRuntime runtime, EventTable table) {
    long now = Micros.now();
    LatestEventTimes latest = LatestEventTimes.NONE;
    for (long time :
        table
            .scan(
                EventTable.createMinTimeFilter(Micros.MIN),
                List.of(),
                _ ->
                    (_, at, _, _, out) ->
                        out.accept(
                            new ShuffleRecord(
                                ShuffleRecord.EMPTY_BYTES, 0, at, ShuffleRecord.EMPTY_BYTES)))
            .transform(() -> createLatestTimesOperator(now))
            .toRdd(runtime.getContext())
            .collect()) {
      latest = latest.withTime(time, now);
    }
    return latest.findLatestPlausibleTime(now);
  }

  private static PartitionOperator<ShuffleRecord, Long> createLatestTimesOperator(long now) {
    return new PartitionOperator<>() {
      private LatestEventTimes latest = LatestEventTimes.NONE;

      @Override
      public void accept(ShuffleRecord record, Consumer<Long> out) {
        latest = latest.withTime(record.detail(), now);
      }

      @Override
      public void finish(Consumer<Long> out) {
        latest.times().forEach(out);
      }
    };
  }

  private static PartitionedInput<ShuffleRecord> scanEvents(
      EventTable table, List<Alert> alerts, long endTime) {
    List<String> names = alerts.stream().map(Alert::name).toList();
    return table.scan(
        FilterApi.lt(EventTable.TIME, endTime),
        alerts.stream()
            .flatMap(alert -> alert.query().getReads().stream())
            .map(FeatureQuery.AggregationRead::aggregation)
            .toList(),
        plan -> {
          int[] alertIndexes =
              IntStream.range(0, plan.alerts().size())
                  .filter(alertIndex -> names.contains(plan.alerts().get(alertIndex).name()))
                  .toArray();
          return (_, time, arrival, row, out) -> {
            for (int i = 0; i < alertIndexes.length && time < endTime; i++) {
              AlertReplayOperator.emitRecords(plan, alertIndexes[i], time, arrival, row, out);
            }
          };
        });
  }
}

package dev.tandem.batch.alert;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.spark.SpillFile;
import dev.tandem.features.aggregate.EventBlock;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.alert.AlertStateMachine;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.features.window.RefreshPolicy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates each key of each alert at every step, in one pass over its events. A record's key is
 * the alert's index followed by the key columns, and its position is the first time at which an
 * evaluation sees the event.
 */
final class AlertReplayOperator implements PartitionOperator<ShuffleRecord, AlertEvent> {
  private static final int MAX_PENDING_STEPS = 1_024;

  private final Plan plan;
  private final Map<String, Long> lastSteps;
  private byte[] key = {};
  private @Nullable KeyState current;

  /** {@code lastSteps} has the time of each alert's last step, by alert name. */
  AlertReplayOperator(Plan plan, Map<String, Long> lastSteps) {
    this.plan = plan;
    this.lastSteps = lastSteps;
  }

  /**
   * Emits the records of one event for the alert at {@code alertIndex}: one for each aggregation
   * that the alert reads.
   */
  static void emitRecords(
      Plan plan,
      int alertIndex,
      long time,
      long arrival,
      @Nullable Object[] row,
      Consumer<ShuffleRecord> out) {
    Alert alert = plan.alerts().get(alertIndex);
    byte[] aggregationKey = alert.getLiveAggregation().encodeKey(row);
    if (aggregationKey == null) {
      return;
    }
    ByteReader columns = new ByteReader(aggregationKey);
    columns.readInt();
    byte[] key =
        new ByteWriter().writeLong(alertIndex).writeRaw(columns.readRemaining()).takeBytes();
    List<FeatureQuery.AggregationRead> reads = alert.query().getReads();
    for (int read = 0; read < reads.size(); read++) {
      Aggregation aggregation = reads.get(read).aggregation();
      RefreshPolicy refresh = aggregation.getRefreshPolicy();
      long visibleFrom =
          PointInTimeEvaluator.getVisibleTime(time, refresh == null ? time : arrival);
      out.accept(
          ShuffleRecord.of(
              key,
              ShuffleRecord.Kind.EVENT,
              refresh == null
                  ? visibleFrom
                  : refresh.step().next(visibleFrom - 1) + refresh.delay(),
              time,
              new ByteWriter()
                  .writeLong(read)
                  .writeLong(visibleFrom - time)
                  .writeRaw(aggregation.encodeInputs(row))
                  .takeBytes()));
    }
  }

  @Override
  public void accept(ShuffleRecord record, Consumer<AlertEvent> out) {
    if (current == null || !Arrays.equals(key, record.key())) {
      finish(out);
      key = record.key();
      current = new KeyState(plan.alerts().get(new ByteReader(key).readInt()));
    }
    current.addEvent(record, out);
  }

  @Override
  public void finish(Consumer<AlertEvent> out) {
    if (current != null) {
      current.evaluateBefore(Long.MAX_VALUE, out);
      current.flushSteps(out);
      current.evaluators.forEach(PointInTimeEvaluator::close);
    }
  }

  /** An evaluation step whose aggregation values the evaluators deliver later. */
  private record PendingStep(long at, List<@Nullable Object[]> values) {}

  /** The evaluation state of one key of one alert. */
  private final class KeyState {
    private final Alert alert;
    private final Map<String, @Nullable Object> columns;
    private final long lastStep;
    private final List<PointInTimeEvaluator> evaluators;
    private final AlertStateMachine stateMachine;
    private final List<PendingStep> pendingSteps = new ArrayList<>();
    private long lastEventTime = Long.MIN_VALUE;

    /** The time of the next step; {@code Long.MAX_VALUE} while the key is inactive. */
    private long nextStep = Long.MAX_VALUE;

    KeyState(Alert alert) {
      this.alert = alert;
      this.columns = alert.getLiveAggregation().decodeKey(key);
      this.lastStep = requireNonNull(lastSteps.get(alert.name()));
      this.evaluators =
          alert.query().getReads().stream()
              .map(read ->
                  new PointInTimeEvaluator(
                      read.evaluator(), ShuffleRecord.MIN_POSITION, new SpillFile()))
              .toList();
      this.stateMachine = new AlertStateMachine(alert, Json.toText(columns), 0, false, null);
    }

    void addEvent(ShuffleRecord record, Consumer<AlertEvent> out) {
      evaluateBefore(record.getPosition(), out);
      ByteReader in = new ByteReader(record.payload());
      int read = in.readInt();
      long visibleFrom = record.detail() + in.readLong();
      evaluators
          .get(read)
          .add(new EventBlock.Event(record.detail(), in.readRemaining()), visibleFrom);
      if (alert.query().getReads().get(read).aggregation().getRefreshPolicy() == null) {
        lastEventTime = record.detail();
        nextStep = Math.min(nextStep, alert.every().next(lastEventTime));
      }
    }

    void evaluateBefore(long position, Consumer<AlertEvent> out) {
      while (nextStep < position && nextStep <= lastStep) {
        PendingStep step =
            new PendingStep(
                nextStep,
                new ArrayList<>(Collections.nCopies(evaluators.size(), new @Nullable Object[0])));
        for (int i = 0; i < evaluators.size(); i++) {
          int read = i;
          RefreshPolicy refresh = alert.query().getReads().get(i).aggregation().getRefreshPolicy();
          evaluators
              .get(i)
              .query(
                  refresh == null ? nextStep : refresh.getSnapshotTime(nextStep),
                  values -> step.values().set(read, values));
        }
        pendingSteps.add(step);
        if (pendingSteps.size() == MAX_PENDING_STEPS) {
          flushSteps(out);
        }
        nextStep =
            alert.isKeyActive(lastEventTime, nextStep)
                ? alert.every().next(nextStep)
                : Long.MAX_VALUE;
      }
    }

    void flushSteps(Consumer<AlertEvent> out) {
      evaluators.forEach(PointInTimeEvaluator::finish);
      for (PendingStep step : pendingSteps) {
        stateMachine.applyStep(
            step.at(),
            alert
                .query()
                .evaluateOutputs(alert.createRequestRow(columns, step.at()), step.values()),
            out);
      }
      pendingSteps.clear();
    }
  }
}

package dev.tandem.alerting;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.ServingLayer;
import dev.tandem.storage.catalog.Manifest;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the active keys of one alert, each with the first step that still has to be evaluated or
 * re-evaluated. A key is active until its last event is older than {@code forget_after}.
 */
final class AlertKeyTracker {
  /** How far back steps are re-evaluated after a cutover, which may have changed any value. */
  private static final long CUTOVER_REEVALUATION_MICROS = Micros.HOUR;

  private final Alert alert;
  private final Map<ByteArrayKey, Long> pendingSteps = new HashMap<>();
  private AlertCheckpoint.StepRange stepRange;

  /** The minimum of the keys' pending steps. */
  private long minPendingStep = Long.MAX_VALUE;

  AlertKeyTracker(Alert alert, AlertCheckpoint.StepRange stepRange) {
    this.alert = alert;
    this.stepRange = stepRange;
  }

  Alert getAlert() {
    return alert;
  }

  AlertCheckpoint.StepRange getStepRange() {
    return stepRange;
  }

  /** Schedules {@code key} for evaluation from the first step after the event's {@code time}. */
  void trackEvent(byte[] key, long time) {
    scheduleKey(key, alert.every().next(time));
  }

  /** Schedules a key that a scan of the stores found. */
  void trackStoredKey(byte[] key, boolean mayHaveChanged) {
    scheduleKey(
        key,
        alert
            .every()
            .next(
                stepRange.lastEvaluatedStep() == Long.MIN_VALUE
                    ? Micros.MIN
                    : stepRange.lastEvaluatedStep()
                        - (mayHaveChanged ? CUTOVER_REEVALUATION_MICROS : 0)));
  }

  /**
   * Returns the first step that can be evaluated: the batch view must also serve the preceding
   * steps that the alert's consecutive count looks back on.
   */
  long getFirstOpenStep(@Nullable Manifest manifest) {
    long firstStep = manifest == null ? Micros.MIN : manifest.earliestLookupTime() - 1;
    for (int stepCount = 0; stepCount < alert.consecutiveCount(); stepCount++) {
      firstStep = alert.every().next(firstStep);
    }
    return Math.max(firstStep, stepRange.firstStep());
  }

  /** Evaluates every pending step that is due at {@code watermark}, and drops inactive keys. */
  void evaluateSteps(
      ServingLayer layer,
      @Nullable Manifest manifest,
      long watermark,
      AlertStateTable keyStates,
      Runnable cancellationCheck) {
    long lastDueStep = Math.max(alert.getLatestDueStep(watermark), stepRange.lastEvaluatedStep());
    long firstOpenStep = getFirstOpenStep(manifest);
    if (lastDueStep < firstOpenStep) {
      return;
    }
    if (minPendingStep <= lastDueStep) {
      minPendingStep = Long.MAX_VALUE;
      for (Iterator<Map.Entry<ByteArrayKey, Long>> keys = pendingSteps.entrySet().iterator();
          keys.hasNext(); ) {
        Map.Entry<ByteArrayKey, Long> key = keys.next();
        if (key.getValue() <= lastDueStep
            && !evaluateKey(
                new KeyEvaluation(
                    layer,
                    alert,
                    alert.getLiveAggregation().decodeKey(key.getKey().getBytes()),
                    cancellationCheck),
                Math.max(firstOpenStep, key.getValue()),
                lastDueStep,
                firstOpenStep,
                keyStates)) {
          keys.remove();
        } else {
          key.setValue(Math.max(key.getValue(), alert.every().next(lastDueStep)));
          minPendingStep = Math.min(minPendingStep, key.getValue());
        }
      }
    }
    stepRange = new AlertCheckpoint.StepRange(firstOpenStep, lastDueStep);
  }

  /** Returns the state topic's record key for each tracked key. */
  Stream<String> streamRecordKeys() {
    return pendingSteps.keySet().stream()
        .map(key ->
            AlertKeyState.createEmpty(
                    alert.name(), alert.getLiveAggregation().decodeKey(key.getBytes()))
                .computeRecordKey());
  }

  /** Evaluates one key. Returns whether it is active at the last due step or has a later event. */
  private boolean evaluateKey(
      KeyEvaluation evaluation,
      long firstStep,
      long lastDueStep,
      long firstOpenStep,
      AlertStateTable keyStates) {
    AlertKeyState keyState =
        keyStates.getOrDefault(AlertKeyState.createEmpty(alert.name(), evaluation.key()));
    long start = Math.max(firstStep, keyState.firstStep());
    keyStates.applyResult(
        keyState,
        start,
        evaluation.evaluateRange(start, lastDueStep, keyState),
        stepRange.lastEvaluatedStep(),
        firstOpenStep);
    return alert.isKeyActive(evaluation.getLastEventTimeBefore(Micros.MAX), lastDueStep);
  }

  private void scheduleKey(byte[] key, long step) {
    if (new ByteReader(key).readInt() == alert.getLiveAggregation().getIndex()) {
      pendingSteps.merge(new ByteArrayKey(key), step, Math::min);
      minPendingStep = Math.min(minPendingStep, step);
    }
  }
}

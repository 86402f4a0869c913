package dev.tandem.alerting;

import dev.tandem.features.alert.AlertError;
import dev.tandem.features.alert.AlertStateMachine;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.ServingLayer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates one alert for one key on a server's values.
 *
 * @param cancellationCheck runs before each lookup, and throws to abandon the evaluation
 */
record KeyEvaluation(
    ServingLayer layer,
    Alert alert,
    Map<String, @Nullable Object> key,
    Runnable cancellationCheck) {
  /**
   * The result of evaluating a range of steps.
   *
   * @param error the error that persists at the end of the range; null if there is none
   */
  record Result(List<AlertTransition> transitions, @Nullable AlertError error) {}

  /** Evaluates the steps from {@code from} to {@code to} inclusive, continuing {@code keyState}. */
  Result evaluateRange(long from, long to, AlertKeyState keyState) {
    List<AlertTransition> transitions = new ArrayList<>();
    boolean firing = keyState.isFiringBefore(from);
    AlertError error = keyState.error();
    AlertStateMachine stateMachine =
        new AlertStateMachine(
            alert,
            keyState.key(),
            firing ? alert.consecutiveCount() : countConsecutiveMatches(from),
            firing,
            error != null && error.at() < from ? error : null);
    for (long at = from; at <= to; ) {
      @Nullable Object[] values = lookUpValues(at);
      stateMachine.applyStep(
          at,
          values,
          event -> {
            if (event instanceof AlertTransition transition) {
              transitions.add(transition);
            }
          });
      at =
          alert.isKeyActive(Alert.getLastEventTime(values), at)
              ? alert.every().next(at)
              : findStepAfterNextEvent(at, to, Alert.getLastEventTime(values));
    }
    return new Result(transitions, stateMachine.getError());
  }

  long getLastEventTimeBefore(long at) {
    return Alert.getLastEventTime(lookUpValues(at));
  }

  /**
   * Counts the consecutive true evaluations just before {@code step}, up to {@code
   * alert.consecutiveCount() - 1}.
   */
  private int countConsecutiveMatches(long step) {
    int matchCount = 0;
    for (long at = alert.every().floor(step - 1);
        matchCount < alert.consecutiveCount() - 1
            && at >= Micros.MIN
            && alert.isConditionMet(lookUpValues(at), at);
        at = alert.every().floor(at - 1)) {
      matchCount++;
    }
    return matchCount;
  }

  /**
   * Returns the first step after the key's next event, or {@link Long#MAX_VALUE} if there is none
   * up to {@code to}. It uses binary search, because a key may be inactive for years of steps.
   */
  private long findStepAfterNextEvent(long from, long to, long lastEventTime) {
    if (from == to || getLastEventTimeBefore(to) == lastEventTime) {
      return Long.MAX_VALUE;
    }
    long low = from;
    long high = to;
    while (alert.every().next(low) < high) {
      long middle = Math.max(alert.every().next(low), alert.every().floor(low + (high - low) / 2));
      if (getLastEventTimeBefore(middle) == lastEventTime) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return high;
  }

  private @Nullable Object[] lookUpValues(long at) {
    cancellationCheck.run();
    return layer.evaluate(alert.query(), alert.createRequestRow(key, at)).values();
  }
}

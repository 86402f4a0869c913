package dev.tandem.features.alert;

import dev.tandem.features.plan.Alert;
import dev.tandem.features.value.EvaluationError;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Converts one key's successive evaluations of an alert to {@link AlertEvent}s. Not thread-safe.
 */
public final class AlertStateMachine {
  private final Alert alert;
  private final String key;
  private int consecutiveCount;
  private boolean firing;
  private @Nullable AlertError error;

  /**
   * Starts from the state before the first step.
   *
   * @param consecutiveCount the number of consecutive true evaluations
   * @param error the error of the preceding step; null if it had none
   */
  public AlertStateMachine(
      Alert alert, String key, int consecutiveCount, boolean firing, @Nullable AlertError error) {
    this.alert = alert;
    this.key = key;
    this.consecutiveCount = consecutiveCount;
    this.firing = firing;
    this.error = error;
  }

  /**
   * Applies the next step. An error resets the count of consecutive true evaluations, but never
   * resolves the alert.
   *
   * @param values the outputs of the alert's query at step {@code at}
   * @param out receives the transition, or the error if the preceding step had none
   */
  public void applyStep(long at, @Nullable Object[] values, Consumer<AlertEvent> out) {
    if (values[0] instanceof EvaluationError(String reason)
        && alert.isKeyActive(Alert.getLastEventTime(values), at)) {
      consecutiveCount = 0;
      if (error == null) {
        error = new AlertError(alert.name(), key, at, reason);
        out.accept(error);
      }
      return;
    }
    error = null;
    boolean isTrue = alert.isConditionMet(values, at);
    consecutiveCount = isTrue ? Math.min(consecutiveCount + 1, alert.consecutiveCount()) : 0;
    if (firing ? !isTrue : consecutiveCount == alert.consecutiveCount()) {
      firing = !firing;
      out.accept(new AlertTransition(alert.name(), key, firing, at));
    }
  }

  /** Returns the current error, or null if the latest step had a value. */
  public @Nullable AlertError getError() {
    return error;
  }
}

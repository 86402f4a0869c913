package dev.tandem.alerting;

import dev.tandem.storage.Project;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The state of every alert and key, with the changes and messages that are not yet committed. */
final class AlertStateTable {
  private final Project project;
  private final Map<String, AlertKeyState> keyStates;
  private final Map<String, @Nullable AlertKeyState> changedStates = new HashMap<>();
  private final List<String> messages = new ArrayList<>();

  AlertStateTable(Project project, Map<String, AlertKeyState> committed) {
    this.project = project;
    this.keyStates = new HashMap<>(committed);
  }

  List<AlertKeyState> listStates() {
    return List.copyOf(keyStates.values());
  }

  /**
   * Returns the stored state of the alert and key of {@code empty}. If there is none, returns
   * {@code empty} itself, the initial state.
   */
  AlertKeyState getOrDefault(AlertKeyState empty) {
    return keyStates.getOrDefault(empty.computeRecordKey(), empty);
  }

  /**
   * Applies {@link AlertKeyState#applyResult} to a key state, and buffers the result and its
   * messages.
   */
  void applyResult(
      AlertKeyState keyState,
      long from,
      KeyEvaluation.Result result,
      long lastEvaluatedStep,
      long firstOpenStep) {
    AlertKeyState next =
        keyState.applyResult(
            from, result, lastEvaluatedStep, firstOpenStep, project, messages::add);
    if (next.isExpired(firstOpenStep)) {
      deleteState(keyState);
    } else if (!next.equals(keyState)) {
      keyStates.put(keyState.computeRecordKey(), next);
      changedStates.put(keyState.computeRecordKey(), next);
    }
  }

  /** Deletes a key state without publishing a message. */
  void deleteState(AlertKeyState keyState) {
    if (keyState.messageCount() > 0 || keyStates.containsKey(keyState.computeRecordKey())) {
      keyStates.remove(keyState.computeRecordKey());
      changedStates.put(keyState.computeRecordKey(), null);
    }
  }

  boolean hasUncommittedChanges() {
    return !changedStates.isEmpty() || !messages.isEmpty();
  }

  void commit(AlertTopics alertTopics, AlertCheckpoint checkpoint) {
    alertTopics.commit(messages, changedStates, checkpoint);
    messages.clear();
    changedStates.clear();
  }
}

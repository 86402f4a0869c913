package dev.tandem.alerting;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hashing;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.alert.AlertError;
import dev.tandem.features.alert.AlertTransition;
import dev.tandem.features.codec.Json;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The transitions published for one alert and key, as far back as they may still be corrected.
 *
 * @param columns the key's values in the format of erasure tombstones
 * @param messageCount how many messages have been published
 * @param firstStep no step before this one is corrected
 * @param lastMessageStep the latest step that a message referred to
 * @param transitions the transitions that have not been retracted, in time order
 * @param error the error that persists at the latest evaluated step; null if there is none, and in
 *     format 1
 */
@StoredDocument(StoredFormat.ALERT_KEY_STATE)
record AlertKeyState(
    @JsonProperty("alert") String alert,
    @JsonProperty("key") String key,
    @JsonProperty("columns") Map<String, String> columns,
    @JsonProperty("sent") long messageCount,
    @JsonProperty("since") long firstStep,
    @JsonProperty("latest") long lastMessageStep,
    @JsonProperty("transitions") List<AlertTransition> transitions,
    @JsonProperty("error") @Nullable AlertError error) {
  private static final int MAX_TRANSITIONS = 1_000;

  static AlertKeyState createEmpty(String alert, Map<String, @Nullable Object> key) {
    Map<String, String> columns = new TreeMap<>();
    key.forEach((column, value) ->
        columns.put(column, ErasureTombstones.toCanonicalText(requireNonNull(value))));
    return new AlertKeyState(
        alert, Json.toText(key), columns, 0, Long.MIN_VALUE, Long.MIN_VALUE, List.of(), null);
  }

  /**
   * Returns the record key in the state topic. It is a hash, so that the tombstone of a deleted
   * state does not expose the entity key.
   */
  String computeRecordKey() {
    return hashText(alert + " " + key);
  }

  boolean isFiringBefore(long step) {
    return transitions.reversed().stream()
        .filter(transition -> transition.at() < step)
        .findFirst()
        .map(AlertTransition::firing)
        .orElse(false);
  }

  /**
   * Returns this state with the transitions from {@code from} onward replaced by those of {@code
   * result}, and passes one message for each difference to {@code messages}.
   *
   * @param lastEvaluatedStep a message about this step or an earlier one is a correction
   * @param firstOpenStep no step before this one will be evaluated again
   */
  AlertKeyState applyResult(
      long from,
      KeyEvaluation.Result result,
      long lastEvaluatedStep,
      long firstOpenStep,
      Project project,
      Consumer<String> messages) {
    List<AlertTransition> evaluatedTransitions = result.transitions();
    List<AlertTransition> mergedTransitions =
        Stream.concat(
                transitions.stream().filter(transition -> transition.at() < from),
                evaluatedTransitions.stream())
            .toList();
    Set<AlertTransition> previousSet = Set.copyOf(transitions);
    Set<AlertTransition> mergedSet = Set.copyOf(mergedTransitions);
    List<AlertTransition> changedTransitions =
        Stream.concat(
                transitions.stream().filter(old -> !mergedSet.contains(old)),
                evaluatedTransitions.stream().filter(next -> !previousSet.contains(next)))
            .sorted(Comparator.comparingLong(AlertTransition::at))
            .toList();
    long nextMessageIndex = messageCount;
    for (AlertTransition transition : changedTransitions) {
      String state = mergedSet.contains(transition) ? transition.state() : "retracted";
      Map<String, @Nullable Object> fields =
          Json.createObject(
              "correction",
              transition.at() <= lastEvaluatedStep,
              "firing_now",
              !mergedTransitions.isEmpty() && mergedTransitions.getLast().firing(),
              "id",
              hashText(
                  String.join(
                      " ",
                      project.getNamespace(),
                      transition.toJson(),
                      state,
                      String.valueOf(nextMessageIndex++))));
      if (project.environment() != null) {
        fields.put("environment", project.environment());
      }
      messages.accept(transition.toJson(state, fields));
    }
    long newFirstStep =
        Math.max(
            firstStep,
            mergedTransitions.size() > MAX_TRANSITIONS
                ? mergedTransitions.get(mergedTransitions.size() - MAX_TRANSITIONS).at()
                : Long.MIN_VALUE);
    int expiredCount =
        (int)
            mergedTransitions.stream()
                .filter(transition -> transition.at() < Math.max(newFirstStep, firstOpenStep))
                .count();
    return new AlertKeyState(
        alert,
        key,
        columns,
        nextMessageIndex,
        newFirstStep,
        changedTransitions.isEmpty()
            ? lastMessageStep
            : Math.max(lastMessageStep, changedTransitions.getLast().at()),
        mergedTransitions.subList(
            expiredCount > 0 && mergedTransitions.get(expiredCount - 1).firing()
                ? expiredCount - 1
                : expiredCount,
            mergedTransitions.size()),
        result.error());
  }

  /**
   * Returns whether this state can be deleted: it has no transition, error or correctable message.
   */
  boolean isExpired(long firstOpenStep) {
    return transitions.isEmpty() && error == null && lastMessageStep < firstOpenStep;
  }

  static String hashText(String text) {
    return HexFormat.of().formatHex(Hashing.xxh3_128().hashCharsTo128Bits(text).toByteArray());
  }
}

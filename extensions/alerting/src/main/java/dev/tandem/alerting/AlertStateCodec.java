package dev.tandem.alerting;

import dev.tandem.features.alert.AlertTransition;
import dev.tandem.kafka.wire.Fragment;
import dev.tandem.storage.document.JsonDocuments;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Converts key states to and from the records of the compacted state topic. A state that is too
 * large for one record is split into {@link Fragment}s. The last fragment has the state's record
 * key, and the others have that key with {@code #} and their index. Not thread-safe.
 */
final class AlertStateCodec {
  /** A longer alert key is stored once, and not again in each transition. */
  private static final int MAX_REPEATED_KEY_LENGTH = 256;

  private static final String INDEX_SEPARATOR = "#";

  /** The keys of the indexed records that have no tombstone. */
  private final Set<String> liveFragmentKeys = new HashSet<>();

  private final Map<String, byte[]> pendingPayloads = new HashMap<>();

  /**
   * Passes the records that store {@code keyState}, or that delete it if it is null. A null value
   * is a tombstone. To delete an earlier writer's fragments, this must have decoded the whole
   * topic.
   */
  void encode(
      String stateKey,
      @Nullable AlertKeyState keyState,
      BiConsumer<String, byte @Nullable []> records) {
    List<byte[]> values =
        keyState == null
            ? List.of()
            : Fragment.split(0, JsonDocuments.toBytes(replaceLongKey(keyState, "")));
    int index = 0;
    for (; index < values.size() - 1; index++) {
      liveFragmentKeys.add(getFragmentKey(stateKey, index));
      records.accept(getFragmentKey(stateKey, index), values.get(index));
    }
    for (; liveFragmentKeys.remove(getFragmentKey(stateKey, index)); index++) {
      records.accept(getFragmentKey(stateKey, index), null);
    }
    records.accept(stateKey, values.isEmpty() ? null : values.getLast());
  }

  /**
   * Decodes the next record of {@code topic}. If that completes a key state, passes its record key
   * and the state to {@code keyStates}, with null for a deleted one.
   */
  void decode(
      String topic,
      String key,
      byte @Nullable [] value,
      BiConsumer<String, @Nullable AlertKeyState> keyStates) {
    if (value == null) {
      if (key.contains(INDEX_SEPARATOR)) {
        liveFragmentKeys.remove(key);
      } else {
        keyStates.accept(key, null);
      }
      return;
    }
    Fragment fragment = Fragment.read(value);
    if (fragment != null && !fragment.isLast()) {
      liveFragmentKeys.add(key);
      pendingPayloads.put(key, fragment.payload());
      return;
    }
    byte[] json = fragment == null ? value : joinFragments(key, fragment);
    if (json != null) {
      AlertKeyState stored = JsonDocuments.parse(json, AlertKeyState.class, topic);
      keyStates.accept(key, replaceLongKey(stored, stored.key()));
    }
  }

  /** Returns null if compaction has removed a fragment, in which case a later version follows. */
  private byte @Nullable [] joinFragments(String stateKey, Fragment last) {
    List<byte[]> payloads = new ArrayList<>();
    for (int index = 0; index < last.index(); index++) {
      byte[] payload = pendingPayloads.remove(getFragmentKey(stateKey, index));
      if (payload != null) {
        payloads.add(payload);
      }
    }
    payloads.add(last.payload());
    return payloads.size() == last.count() ? Fragment.join(payloads) : null;
  }

  private static String getFragmentKey(String stateKey, int index) {
    return stateKey + INDEX_SEPARATOR + index;
  }

  /** Returns {@code keyState} with {@code key} in its transitions, if its own key is long. */
  private static AlertKeyState replaceLongKey(AlertKeyState keyState, String key) {
    if (keyState.key().length() <= MAX_REPEATED_KEY_LENGTH) {
      return keyState;
    }
    return new AlertKeyState(
        keyState.alert(),
        keyState.key(),
        keyState.columns(),
        keyState.messageCount(),
        keyState.firstStep(),
        keyState.lastMessageStep(),
        keyState.transitions().stream()
            .map(transition ->
                new AlertTransition(transition.alert(), key, transition.firing(), transition.at()))
            .toList(),
        keyState.error());
  }
}

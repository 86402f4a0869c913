package dev.tandem.formats.draft;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Heuristics on the words in a column's name. */
record NameHints(List<String> words) {
  private static final Pattern BETWEEN_WORDS =
      Pattern.compile("[^\\p{L}\\p{N}]+|(?<=\\p{Ll})(?=\\p{Lu})");
  private static final Set<String> TIME =
      splitWords("time timestamp ts date datetime dt at when epoch created happened occurred t");
  private static final Set<String> OTHER_TIME =
      splitWords(
          "received ingested arrived arrival loaded processed updated modified birth dob signup"
              + " registered end ended dropoff expiry expires due");
  private static final Set<String> ID = splitWords("id uuid guid");
  private static final Set<String> CODE = splitWords("no number code key zip postcode phone sku");
  private static final Set<String> ACTOR =
      splitWords("user customer card account client member visitor patient player driver");
  private static final Set<String> OBJECT =
      splitWords(
          "device sensor site station store shop merchant host vehicle product item session");
  private static final Set<String> MEASURE =
      splitWords(
          "amount price total value cost revenue fare quantity qty count cnt duration score");

  static NameHints of(String name) {
    return new NameHints(
        BETWEEN_WORDS.splitAsStream(name).map(word -> word.toLowerCase(Locale.ROOT)).toList());
  }

  boolean suggestsTime() {
    return containsAny(TIME) || containsAny(OTHER_TIME);
  }

  /** Returns whether the name suggests a time other than the event time. */
  boolean suggestsNonEventTime() {
    return containsAny(OTHER_TIME);
  }

  /**
   * Returns whether the name suggests an event id. Entity ids are excluded: a user_id that happens
   * to be unique in the sample would deduplicate that user's later events.
   */
  boolean suggestsEventId() {
    return !words.isEmpty() && ID.contains(words.getLast()) && getEntityRank() == 0;
  }

  /**
   * Returns whether the name suggests an identifier or a code, on which arithmetic is meaningless.
   */
  boolean suggestsIdentifier() {
    return containsAny(ID) || containsAny(CODE) || getEntityRank() > 0;
  }

  /**
   * Returns how strongly the name suggests an entity key: 2 for an actor, 1 for an object,
   * otherwise 0.
   */
  int getEntityRank() {
    List<String> otherWords =
        words.stream().filter(word -> !ID.contains(word) && !CODE.contains(word)).toList();
    String last = otherWords.isEmpty() ? "" : otherWords.getLast().replaceFirst("id$", "");
    return ACTOR.contains(last) ? 2 : OBJECT.contains(last) ? 1 : 0;
  }

  boolean suggestsMeasure() {
    return containsAny(MEASURE);
  }

  private boolean containsAny(Set<String> candidates) {
    return words.stream().anyMatch(candidates::contains);
  }

  private static Set<String> splitWords(String words) {
    return Set.of(words.split(" "));
  }
}

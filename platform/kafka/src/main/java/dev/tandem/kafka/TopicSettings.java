package dev.tandem.kafka;

import dev.tandem.features.error.UsageException;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The settings of each kind of topic: Tandem's defaults under the user's {@code kafka.topic.*}
 * overrides.
 */
final class TopicSettings {
  static final String PREFIX = "topic.";
  static final String CLEANUP_POLICY = "cleanup.policy";
  static final String MAX_MESSAGE_BYTES = "max.message.bytes";

  private static final String RETENTION_MS = "retention.ms";
  private static final String RETENTION_BYTES = "retention.bytes";
  private static final String TIMESTAMP_BEFORE = "message.timestamp.before.max.ms";
  private static final String TIMESTAMP_AFTER = "message.timestamp.after.max.ms";
  private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";
  private static final String MIN_COMPACTION_LAG = "min.compaction.lag.ms";
  private static final String ONE_HOUR_MS = "3600000";

  /** Settings whose default is a lower bound. */
  private static final Set<String> LOWER_BOUNDS =
      Set.of(MAX_MESSAGE_BYTES, TIMESTAMP_BEFORE, TIMESTAMP_AFTER);

  /** Older brokers and managed services refuse these, so they are sent only to change a value. */
  private static final Set<String> CONDITIONAL =
      Set.of(TIMESTAMP_BEFORE, TIMESTAMP_AFTER, UNCLEAN_ELECTION, MIN_COMPACTION_LAG);

  /** A kind of topic. {@code scope} is its name in {@code kafka.topic.<scope>.*}. */
  enum Kind {
    SOURCE("source"),
    /** The speed topic and the repartition topic, which Tandem trims by offset. */
    EVENT_STATE("state"),
    /** The changelog and the owner topic. */
    COMPACTED_STATE("state"),
    ALERT_STATE("state"),
    /** Quarantined records, sampled lookups and alert messages. */
    OUTPUT("output");

    private final String scope;

    Kind(String scope) {
      this.scope = scope;
    }
  }

  private final Map<String, String> clientSettings;

  /** Reads the overrides from {@code clientSettings}, the {@code kafka.*} settings. */
  TopicSettings(Map<String, String> clientSettings) {
    this.clientSettings = clientSettings;
  }

  /** Whether a wrong value of the setting {@code name} makes Kafka drop records with no error. */
  static boolean losesRecords(Kind kind, String name) {
    return name.equals(CLEANUP_POLICY)
        || (kind == Kind.EVENT_STATE
            && (name.equals(RETENTION_MS) || name.equals(RETENTION_BYTES)));
  }

  /**
   * Checks the overrides.
   *
   * @throws UsageException if one would lose records, or make Kafka refuse Tandem's own
   */
  void validate() {
    for (Kind kind : Kind.values()) {
      getDefaults(kind)
          .forEach((name, required) -> {
            String key = findOverrideKey(kind, name);
            String value = key == null ? required : clientSettings.getOrDefault(key, required);
            boolean fixed =
                losesRecords(kind, name)
                    || (!value.isEmpty()
                        && kind != Kind.SOURCE
                        && (LOWER_BOUNDS.contains(name) || name.equals(UNCLEAN_ELECTION)));
            if (fixed && !satisfies(name, value, required)) {
              throw new UsageException(
                  "kafka."
                      + key
                      + " = "
                      + value
                      + " would break exact counting: "
                      + kind.scope
                      + " topics need "
                      + name
                      + (LOWER_BOUNDS.contains(name) ? " >= " : " = ")
                      + required
                      + ". Remove the setting"
                      + (name.equals(CLEANUP_POLICY)
                          ? "."
                          : ", or limit it to source topics as kafka.topic.source." + name + "."));
            }
          });
    }
  }

  /** Returns every setting that a topic of {@code kind} must have. */
  Map<String, String> getExpected(Kind kind) {
    Map<String, String> expected = getDefaults(kind);
    for (String key : clientSettings.keySet()) {
      String name = key.replaceFirst("^topic\\.(" + kind.scope + "\\.)?", "");
      if (key.equals(findOverrideKey(kind, name)) && !hasScope(name)) {
        expected.put(name, clientSettings.getOrDefault(key, ""));
      }
    }
    expected.values().removeIf(String::isEmpty);
    return expected;
  }

  /**
   * Returns the settings to create a topic with, given the broker's defaults in {@code inherited}.
   */
  Map<String, String> getCreationSettings(Kind kind, Map<String, String> inherited) {
    Map<String, String> settings = getExpected(kind);
    Set<String> differing = getRepairs(kind, inherited).keySet();
    settings
        .keySet()
        .removeIf(name ->
            CONDITIONAL.contains(name)
                && !differing.contains(name)
                && findOverrideKey(kind, name) == null);
    return settings;
  }

  /** Returns the expected settings that a topic with the {@code actual} settings lacks. */
  Map<String, String> getRepairs(Kind kind, Map<String, String> actual) {
    Map<String, String> repairs = getExpected(kind);
    repairs
        .entrySet()
        .removeIf(expected ->
            satisfies(
                expected.getKey(),
                actual.getOrDefault(expected.getKey(), expected.getValue()),
                expected.getValue()));
    return repairs;
  }

  private static Map<String, String> getDefaults(Kind kind) {
    Map<String, String> defaults = new TreeMap<>();
    defaults.put(MAX_MESSAGE_BYTES, String.valueOf(1 << 20));
    defaults.put("message.timestamp.type", "CreateTime");
    // After an outage the speed layer forwards records with the timestamps that they had before it.
    defaults.put(TIMESTAMP_BEFORE, String.valueOf(Long.MAX_VALUE));
    defaults.put(TIMESTAMP_AFTER, ONE_HOUR_MS);
    defaults.put(UNCLEAN_ELECTION, "false");
    defaults.putAll(
        switch (kind) {
          case SOURCE, EVENT_STATE ->
              Map.of(CLEANUP_POLICY, "delete", RETENTION_MS, "-1", RETENTION_BYTES, "-1");
          case COMPACTED_STATE -> Map.of(CLEANUP_POLICY, "compact");
          // Compaction removes the state of an erased key.
          case ALERT_STATE ->
              Map.of(
                  CLEANUP_POLICY,
                  "compact",
                  MIN_COMPACTION_LAG,
                  "0",
                  "max.compaction.lag.ms",
                  ONE_HOUR_MS);
          case OUTPUT -> Map.of(CLEANUP_POLICY, "delete");
        });
    return defaults;
  }

  private @Nullable String findOverrideKey(Kind kind, String name) {
    String scoped = PREFIX + kind.scope + "." + name;
    if (clientSettings.containsKey(scoped)) {
      return scoped;
    }
    return clientSettings.containsKey(PREFIX + name) ? PREFIX + name : null;
  }

  private static boolean hasScope(String name) {
    return Arrays.stream(Kind.values()).anyMatch(kind -> name.startsWith(kind.scope + "."));
  }

  private static boolean satisfies(String name, String value, String expected) {
    try {
      return LOWER_BOUNDS.contains(name)
          ? Long.parseLong(value) >= Long.parseLong(expected)
          : value.equals(expected);
    } catch (NumberFormatException _) {
      return false;
    }
  }
}

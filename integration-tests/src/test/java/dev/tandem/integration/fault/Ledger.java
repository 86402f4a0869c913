package dev.tandem.integration.fault;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * The expected state: every generated event by key, and the simulated clock that gives their times.
 */
final class Ledger {
  static final int KEY_COUNT = 32;
  static final String SOURCE = "entries";
  static final String CHECKED_FEATURES = "numbers,entries_ever,entries_7d,total_7d,nightly";
  static final Duration WINDOW = Duration.ofDays(7);

  /** Early in a day, so that only {@link #skipDay} crosses midnight. */
  private static final Instant START_TIME = Instant.parse("2026-03-01T02:00:00Z");

  private final Random random;
  private final List<List<LedgerEvent>> eventsByKey =
      Stream.<List<LedgerEvent>>generate(ArrayList::new).limit(KEY_COUNT).toList();
  private Duration clockOffset = Duration.between(Instant.now(), START_TIME);

  Ledger(long seed) {
    this.random = new Random(seed);
  }

  static String formatDefinition(String topic) {
    return """
    name: faults
    sources:
      entries:
        topic: TOPIC
        time: happened
        arrival: sent
        id: id
        columns: {id: string, account: long, number: long, happened: timestamp, sent: timestamp, note: string}
    views:
      account:
        source: entries
        key: [account]
        features:
          numbers: {agg: collect_list(number), window: lifetime}
          entries_ever: {agg: count(*), window: lifetime}
          entries_7d: {agg: count(*), window: sliding 7d}
          total_7d: {agg: sum(number), window: sliding 7d}
          nightly: {agg: count(*), window: lifetime, refresh: 1d}
      notes:
        source: entries
        key: [account, number]
        where: note is not null
        features:
          last_note: {agg: last(note), window: sliding 1h}
    """
        .replace("TOPIC", topic);
  }

  /** Returns the simulated clock's time. */
  synchronized Instant getTime() {
    return Instant.now().plus(clockOffset).truncatedTo(ChronoUnit.MILLIS);
  }

  synchronized void skipDay() {
    clockOffset = clockOffset.plusDays(1);
  }

  /** Generates an event. One in five is up to ten days late. */
  synchronized LedgerEvent generateEvent() {
    Duration maxDelay = random.nextInt(5) == 0 ? Duration.ofDays(10) : Duration.ofMinutes(1);
    return generateEvent(getTime().minusMillis(random.nextLong(maxDelay.toMillis())));
  }

  synchronized LedgerEvent generateEvent(Instant time) {
    int key = random.nextInt(KEY_COUNT);
    LedgerEvent event =
        new LedgerEvent(key, eventsByKey.get(key).size(), random.nextBoolean(), time, getTime());
    eventsByKey.get(key).add(event);
    return event;
  }

  List<LedgerEvent> generateEvents(int count) {
    return Stream.generate(this::generateEvent).limit(count).toList();
  }

  /** Returns a key's events, indexed by sequence number. */
  synchronized List<LedgerEvent> getEvents(int key) {
    return List.copyOf(eventsByKey.get(key));
  }

  synchronized long countAcknowledged() {
    return eventsByKey.stream()
        .flatMap(List::stream)
        .filter(event -> event.wasAcknowledgedBefore(Instant.MAX))
        .count();
  }
}

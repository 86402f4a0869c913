package dev.tandem.integration.fault;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.Set;

/**
 * Checks a lookup response against the ledger. A stale response may lack events, and must be
 * otherwise correct.
 */
final class LedgerChecker {
  private static final Duration STALE_AFTER = Duration.ofSeconds(10);

  private LedgerChecker() {}

  /**
   * Returns why {@code response} is wrong, if it is. {@code events} are its key's events by
   * sequence number.
   */
  static Optional<String> findViolation(LookupResponse response, List<LedgerEvent> events) {
    BitSet countedNumbers = new BitSet();
    List<LedgerEvent> counted = new ArrayList<>();
    for (int number : response.live().numbers()) {
      if (number < 0 || number >= events.size()) {
        return Optional.of("event " + number + " was never sent");
      }
      if (countedNumbers.get(number)) {
        return Optional.of("event " + number + " counts twice");
      }
      if (events.get(number).isAborted()) {
        return Optional.of("event " + number + " was aborted");
      }
      countedNumbers.set(number);
      counted.add(events.get(number));
    }
    return findMissingEvent(response, events, countedNumbers)
        .or(() -> findWrongAggregate(response, counted))
        .or(() -> findWrongNightlyCount(response, counted));
  }

  /** As {@link #findViolation}, but all events acknowledged before the call must be counted. */
  static Optional<String> findStrongViolation(LookupResponse response, List<LedgerEvent> events) {
    Set<Integer> counted = Set.copyOf(response.live().numbers());
    return findViolation(response, events)
        .or(() ->
            events.stream()
                // Records that Kafka lost, and imports without a batch view, are reported as stale.
                .filter(_ -> !response.live().stale())
                .filter(event -> event.wasAcknowledgedBefore(response.requestedAt()))
                .filter(event -> event.getTime().isBefore(response.at()))
                .filter(event -> !counted.contains(event.getSequenceNumber()))
                .findFirst()
                .map(event ->
                    "event " + event.getSequenceNumber() + " is missing from a strong lookup"));
  }

  private static Optional<String> findMissingEvent(
      LookupResponse response, List<LedgerEvent> events, BitSet countedNumbers) {
    Instant asOf = response.live().asOf();
    if (response.live().stale()) {
      return Optional.empty();
    }
    if (asOf == null || asOf.plus(STALE_AFTER).isBefore(response.requestedAt())) {
      return Optional.of("it is as of " + asOf + " but not marked stale");
    }
    return events.stream()
        .filter(
            event -> event.wasAcknowledgedBefore(asOf) && event.getTime().isBefore(response.at()))
        .filter(event -> !countedNumbers.get(event.getSequenceNumber()))
        .findFirst()
        .map(event -> "event " + event.getSequenceNumber() + " is missing as of " + asOf);
  }

  /** The counts and the sum must aggregate exactly the listed events. */
  private static Optional<String> findWrongAggregate(
      LookupResponse response, List<LedgerEvent> counted) {
    Instant from = response.at().minus(Ledger.WINDOW);
    LongSummaryStatistics window =
        counted.stream()
            .filter(event -> !event.getTime().isBefore(from))
            .mapToLong(LedgerEvent::getSequenceNumber)
            .summaryStatistics();
    LookupResponse.LiveValues live = response.live();
    List<Long> expected = List.of((long) counted.size(), window.getCount(), window.getSum());
    List<Long> actual = List.of(live.lifetimeCount(), live.windowCount(), live.windowSum());
    return actual.equals(expected)
        ? Optional.empty()
        : Optional.of("the counts and the sum are " + actual + " instead of " + expected);
  }

  private static Optional<String> findWrongNightlyCount(
      LookupResponse response, List<LedgerEvent> counted) {
    LookupResponse.NightlyValue nightly = response.nightly();
    if (!nightly.stale() && !response.at().truncatedTo(ChronoUnit.DAYS).equals(nightly.asOf())) {
      return Optional.of("the nightly count is of " + nightly.asOf() + " but not marked stale");
    }
    long expected =
        counted.stream()
            .filter(event -> nightly.asOf() != null && event.getArrival().isBefore(nightly.asOf()))
            .count();
    return nightly.count() == expected
        ? Optional.empty()
        : Optional.of("the nightly count is " + nightly.count() + " instead of " + expected);
  }
}

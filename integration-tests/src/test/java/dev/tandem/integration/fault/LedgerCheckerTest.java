package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Every kind of wrong response that the fault harness must detect. */
class LedgerCheckerTest {
  private static final Instant MIDNIGHT = Instant.parse("2026-03-10T00:00:00Z");
  private static final Instant NOW = MIDNIGHT.plusSeconds(600);
  private static final LookupResponse.NightlyValue NIGHTLY =
      new LookupResponse.NightlyValue(1, MIDNIGHT, false);

  /** An old event, a recent one, an unacknowledged one and an aborted one. */
  private final List<LedgerEvent> events =
      List.of(
          createEvent(0, NOW.minus(Duration.ofDays(8))),
          createEvent(1, NOW.minusSeconds(60)),
          createEvent(2, NOW.minusSeconds(60)),
          createEvent(3, NOW.minusSeconds(60)));

  @BeforeEach
  void setEventOutcomes() {
    events.get(0).acknowledge(NOW.minusSeconds(30));
    events.get(1).acknowledge(NOW.minusSeconds(5));
    events.get(3).markAborted();
  }

  @Test
  void anUnacknowledgedEventMayCountOrNot() {
    assertThat(findViolation(createLiveValues(NOW, false, 0, 1), NIGHTLY)).isEmpty();
    assertThat(findViolation(createLiveValues(NOW, false, 0, 1, 2), NIGHTLY)).isEmpty();
  }

  @Test
  void anAcknowledgedEventMayBeMissingOnlyIfStaleOrAfterAsOf() {
    assertThat(findViolation(createLiveValues(NOW, false, 0), NIGHTLY))
        .contains("event 1 is missing");
    assertThat(findViolation(createLiveValues(NOW.minusSeconds(6), false, 0), NIGHTLY)).isEmpty();
    assertThat(findViolation(createLiveValues(NOW, true, 0), NIGHTLY)).isEmpty();
    assertThat(findViolation(createLiveValues(NOW.minusSeconds(11), false, 0), NIGHTLY))
        .contains("not marked stale");
  }

  @Test
  void aStaleResponseMayNotCountExtraEvents() {
    assertThat(findViolation(createLiveValues(NOW, true, 0, 1, 1), NIGHTLY))
        .contains("counts twice");
    assertThat(findViolation(createLiveValues(NOW, true, 0, 1, 3), NIGHTLY))
        .contains("was aborted");
    assertThat(findViolation(createLiveValues(NOW, true, 0, 1, 4), NIGHTLY)).contains("never sent");
  }

  @Test
  void everyFeatureMustAgreeWithTheList() {
    assertThat(
            findViolation(
                new LookupResponse.LiveValues(List.of(0, 1), 2, 2, 1, NOW, false), NIGHTLY))
        .contains("[2, 2, 1] instead of [2, 1, 1]");
    assertThat(
            findViolation(
                createLiveValues(NOW, false, 0, 1),
                new LookupResponse.NightlyValue(2, MIDNIGHT, false)))
        .contains("2 instead of 1");
    Instant dayBefore = MIDNIGHT.minus(Duration.ofDays(1));
    assertThat(
            findViolation(
                createLiveValues(NOW, false, 0, 1),
                new LookupResponse.NightlyValue(1, dayBefore, false)))
        .contains("not marked stale");
  }

  @Test
  void aStrongLookupMustCountEventsAcknowledgedAfterItsAsOf() {
    Instant asOf = NOW.minusSeconds(6);

    assertThat(
            LedgerChecker.findStrongViolation(
                new LookupResponse(0, NOW, NOW, createLiveValues(asOf, false, 0), NIGHTLY), events))
        .contains("event 1 is missing from a strong lookup");
    assertThat(
            LedgerChecker.findStrongViolation(
                new LookupResponse(0, NOW, NOW, createLiveValues(asOf, false, 0, 1), NIGHTLY),
                events))
        .isEmpty();
  }

  private String findViolation(
      LookupResponse.LiveValues live, LookupResponse.NightlyValue nightly) {
    return LedgerChecker.findViolation(new LookupResponse(0, NOW, NOW, live, nightly), events)
        .orElse("");
  }

  private static LedgerEvent createEvent(int number, Instant time) {
    return new LedgerEvent(0, number, false, time, time);
  }

  private static LookupResponse.LiveValues createLiveValues(
      Instant asOf, boolean stale, int... numbers) {
    return new LookupResponse.LiveValues(
        IntStream.of(numbers).boxed().toList(),
        numbers.length,
        IntStream.of(numbers).filter(number -> number > 0).count(),
        IntStream.of(numbers).sum(),
        asOf,
        stale);
  }
}

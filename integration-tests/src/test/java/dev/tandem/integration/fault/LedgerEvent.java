package dev.tandem.integration.fault;

import dev.tandem.features.codec.Json;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;

/** One generated event, and whether it was acknowledged or aborted. */
final class LedgerEvent {
  private final int key;
  private final int sequenceNumber;
  private final boolean hasId;
  private final Instant time;
  private final Instant arrival;
  private volatile Instant acknowledgedAt = Instant.MAX;
  private volatile boolean aborted;
  private volatile String note;

  /**
   * {@code sequenceNumber} is unique within the key, so a list of them shows which events were
   * counted.
   */
  LedgerEvent(int key, int sequenceNumber, boolean hasId, Instant time, Instant arrival) {
    this.key = key;
    this.sequenceNumber = sequenceNumber;
    this.hasId = hasId;
    this.time = time;
    this.arrival = arrival;
  }

  int getSequenceNumber() {
    return sequenceNumber;
  }

  /** An event with no id cannot be deduplicated, so it is sent only once. */
  boolean hasId() {
    return hasId;
  }

  Instant getTime() {
    return time;
  }

  Instant getArrival() {
    return arrival;
  }

  synchronized void acknowledge(Instant now) {
    acknowledgedAt = now.isBefore(acknowledgedAt) ? now : acknowledgedAt;
  }

  boolean wasAcknowledgedBefore(Instant instant) {
    return acknowledgedAt.isBefore(instant);
  }

  /** Records that this event is sent only in a transaction that aborts. */
  void markAborted() {
    aborted = true;
  }

  boolean isAborted() {
    return aborted;
  }

  /** Sets a text field that makes the record large. */
  void setNote(String text) {
    note = text;
  }

  String toJson() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("id", hasId ? key + "-" + sequenceNumber : null);
    fields.put("account", key);
    fields.put("number", sequenceNumber);
    fields.put("happened", time);
    fields.put("sent", arrival);
    fields.put("note", note);
    return Json.toText(fields);
  }
}

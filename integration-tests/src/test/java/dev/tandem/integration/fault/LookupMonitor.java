package dev.tandem.integration.fault;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.serving.http.Consistency;
import dev.tandem.storage.catalog.CorrectionReason;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Polls the servers continuously, checks each lookup against the ledger, and reads each cutover's
 * verification result.
 */
final class LookupMonitor implements AutoCloseable {
  /** How many lookups were correct, marked stale, refused or unanswered, and silently wrong. */
  record LookupCounts(long correct, long stale, long refused, long wrong) {
    static final LookupCounts NONE = new LookupCounts(0, 0, 0, 0);
    static final LookupCounts CORRECT = new LookupCounts(1, 0, 0, 0);
    static final LookupCounts STALE = new LookupCounts(0, 1, 0, 0);
    static final LookupCounts REFUSED = new LookupCounts(0, 0, 1, 0);
    static final LookupCounts WRONG = new LookupCounts(0, 0, 0, 1);

    LookupCounts plus(LookupCounts other) {
      return new LookupCounts(
          correct + other.correct,
          stale + other.stale,
          refused + other.refused,
          wrong + other.wrong);
    }
  }

  private final Ledger ledger;
  private final ScheduledExecutorService threads;
  private final AtomicReference<LookupCounts> counts = new AtomicReference<>(LookupCounts.NONE);
  private final AtomicReference<String> firstViolation = new AtomicReference<>();
  private final Set<String> verifiedCutovers = ConcurrentHashMap.newKeySet();

  LookupMonitor(Ledger ledger, List<ServerClient> servers) {
    this.ledger = ledger;
    this.threads = Executors.newScheduledThreadPool(3 * servers.size());
    for (ServerClient server : servers) {
      AtomicInteger lookupIndex = new AtomicInteger();
      scheduleTask(
          100, () -> checkEventualLookup(server, lookupIndex.getAndIncrement() % Ledger.KEY_COUNT));
      scheduleTask(500, () -> checkLastCutover(server));
      scheduleTask(500, () -> checkStrongLookup(server, lookupIndex.get() % Ledger.KEY_COUNT));
    }
  }

  /** Returns the response unless it is refused or wrong. Only a wrong one is counted. */
  Optional<LookupResponse> lookUp(ServerClient server, int key) {
    return requestLookup(server, key).filter(response -> checkResponse(server, response));
  }

  void checkLastCutover(ServerClient server) {
    JsonNode lastCutover = server.getStatus().path("last_switch");
    if (lastCutover.path("differing").path(CorrectionReason.UNEXPLAINED.toString()).asLong() > 0) {
      recordViolation("A cutover changed values for no known reason: " + lastCutover);
    }
    if (lastCutover.path("keys").asLong() > 0) {
      verifiedCutovers.add(server.port() + " " + lastCutover.path("to"));
    }
  }

  /** Returns the first violation that any check found. */
  Optional<String> getFirstViolation() {
    return Optional.ofNullable(firstViolation.get());
  }

  /** Returns the counts since the previous call. */
  LookupCounts getAndResetCounts() {
    return counts.getAndSet(LookupCounts.NONE);
  }

  int countVerifiedCutovers() {
    return verifiedCutovers.size();
  }

  @Override
  public void close() {
    threads.shutdownNow();
    threads.close();
  }

  private void checkEventualLookup(ServerClient server, int key) {
    Optional<LookupResponse> response = requestLookup(server, key);
    if (response.isEmpty()) {
      addCounts(LookupCounts.REFUSED);
    } else if (checkResponse(server, response.get())) {
      addCounts(response.get().live().stale() ? LookupCounts.STALE : LookupCounts.CORRECT);
    }
  }

  private Optional<LookupResponse> requestLookup(ServerClient server, int key) {
    return server.lookUp(key, ledger.getTime().plusSeconds(60), Consistency.EVENTUAL);
  }

  /** A strong lookup is refused during most faults, so only a wrong one is counted. */
  private void checkStrongLookup(ServerClient server, int key) {
    server
        .lookUp(key, ledger.getTime().plusSeconds(60), Consistency.STRONG)
        .flatMap(response -> LedgerChecker.findStrongViolation(response, ledger.getEvents(key)))
        .ifPresent(reason -> {
          addCounts(LookupCounts.WRONG);
          recordViolation("Key " + key + " at " + server.getUrl() + " is wrong: " + reason);
        });
  }

  private boolean checkResponse(ServerClient server, LookupResponse response) {
    Optional<String> violation =
        LedgerChecker.findViolation(response, ledger.getEvents(response.key()));
    if (violation.isPresent()) {
      addCounts(LookupCounts.WRONG);
      recordViolation(
          "Key " + response.key() + " at " + server.getUrl() + " is wrong: " + violation.get());
    }
    return violation.isEmpty();
  }

  private void addCounts(LookupCounts lookup) {
    counts.accumulateAndGet(lookup, LookupCounts::plus);
  }

  private void recordViolation(String violation) {
    firstViolation.compareAndSet(null, violation);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure is recorded as a violation.
  private void scheduleTask(long intervalMillis, Runnable task) {
    threads.scheduleWithFixedDelay(
        () -> {
          try {
            task.run();
          } catch (RuntimeException | AssertionError e) {
            recordViolation(e.toString());
          }
        },
        0,
        intervalMillis,
        TimeUnit.MILLISECONDS);
  }
}

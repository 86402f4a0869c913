package dev.tandem.integration.fault;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The results of a fault run, as Markdown. The file is rewritten after each fault, so that it shows
 * a run's progress.
 */
final class FaultReport {
  /** One injected fault. {@code recovery} is empty if it failed. */
  private record FaultResult(
      String kind, LookupMonitor.LookupCounts lookups, Optional<Duration> recovery) {}

  private final Path file;
  private final long seed;
  private final Instant start = Instant.now();
  private final List<FaultResult> runs = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();
  private long acknowledgedEventCount;
  private long cutoverCount;

  FaultReport(Path file, long seed) {
    this.file = file;
    this.seed = seed;
  }

  synchronized void recordSuccess(
      String kind, LookupMonitor.LookupCounts lookups, Duration recovery) {
    runs.add(new FaultResult(kind, lookups, Optional.of(recovery)));
    SystemUnderTest.writeFile(file, toString());
  }

  synchronized void recordFailure(String kind, LookupMonitor.LookupCounts lookups, String reason) {
    runs.add(new FaultResult(kind, lookups, Optional.empty()));
    failures.add(kind + ": " + reason);
    SystemUnderTest.writeFile(file, toString());
  }

  /** Adds the totals of a system that runs no more faults. */
  synchronized void addTotals(SystemUnderTest system) {
    acknowledgedEventCount += system.ledger.countAcknowledged();
    cutoverCount += system.lookupMonitor.countVerifiedCutovers();
    SystemUnderTest.writeFile(file, toString());
  }

  synchronized List<String> getFailures() {
    return List.copyOf(failures);
  }

  synchronized int countSuccesses() {
    return runs.size() - failures.size();
  }

  @Override
  public synchronized String toString() {
    StringBuilder text =
        new StringBuilder(
            """
            | fault | runs | lookups right | stale | refused | silently wrong | median recovery | longest |
            | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |
            """);
    for (String kind : FaultSchedule.listKinds()) {
      text.append(
          formatRow(
              "`" + kind + "`", runs.stream().filter(run -> run.kind().equals(kind)).toList()));
    }
    text.append(formatRow("all", runs))
        .append(
            String.format(
                Locale.ROOT,
                "%nSeed %d: %d faults passed and %d failed in %,d s, with %,d acknowledged events"
                    + " and %d audited switches.%n",
                seed,
                countSuccesses(),
                failures.size(),
                Duration.between(start, Instant.now()).toSeconds(),
                acknowledgedEventCount,
                cutoverCount));
    failures.forEach(failure -> text.append("\n- ").append(failure).append('\n'));
    return text.toString();
  }

  private static String formatRow(String name, List<FaultResult> selectedRuns) {
    if (selectedRuns.isEmpty()) {
      return "";
    }
    LookupMonitor.LookupCounts lookups =
        selectedRuns.stream()
            .map(FaultResult::lookups)
            .reduce(LookupMonitor.LookupCounts.NONE, LookupMonitor.LookupCounts::plus);
    return String.format(
        Locale.ROOT,
        "| %s | %d | %,d | %,d | %,d | %,d | %s |%n",
        name,
        selectedRuns.size(),
        lookups.correct(),
        lookups.stale(),
        lookups.refused(),
        lookups.wrong(),
        formatRecoveryTimes(selectedRuns));
  }

  private static String formatRecoveryTimes(List<FaultResult> selectedRuns) {
    double[] seconds =
        selectedRuns.stream()
            .flatMap(run -> run.recovery().stream())
            .mapToDouble(recovery -> recovery.toMillis() / 1000.0)
            .sorted()
            .toArray();
    return seconds.length == 0
        ? "none | none"
        : String.format(
            Locale.ROOT,
            "%.1f s | %.1f s",
            (seconds[(seconds.length - 1) / 2] + seconds[seconds.length / 2]) / 2,
            seconds[seconds.length - 1]);
  }
}

package dev.tandem.storage.report;

import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.Location;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Stores the reports of a lake's latest batch runs in {@code directory}. Readers need no lock. */
public record RunReportStore(Location directory) {
  private static final int MAX_REPORT_COUNT = 100;
  private static final int BASELINE_RUN_COUNT = 7;

  /** Lazily reads the intact reports, newest first. */
  public Stream<RunReport> listNewestFirst() {
    return JsonDocuments.listSequenceNumbers(directory).reversed().stream()
        .flatMap(number -> find(number).stream());
  }

  /**
   * Returns the report of run {@code number}; empty if it is missing or damaged, since a damaged
   * report must not stop later runs.
   */
  public Optional<RunReport> find(long number) {
    try {
      return JsonDocuments.find(JsonDocuments.getSequenceFile(directory, number), RunReport.class);
    } catch (JsonDocuments.DamagedException _) {
      return Optional.empty();
    }
  }

  /** Returns the sequence number of the next run. */
  public long getNextNumber() {
    List<Long> numbers = JsonDocuments.listSequenceNumbers(directory);
    return numbers.isEmpty() ? 1 : numbers.getLast() + 1;
  }

  /**
   * Returns the baseline for drift: the latest runs that published a batch view and had new
   * records.
   */
  public List<RunReport> readBaseline() {
    return listNewestFirst()
        .filter(run ->
            !run.isBlocked()
                && run.sources().values().stream().anyMatch(source -> source.recordCount() > 0))
        .limit(BASELINE_RUN_COUNT)
        .toList();
  }

  /**
   * Stores {@code report} and deletes the oldest ones. Of consecutive blocked runs only the last is
   * retained, since a schedule retries indefinitely. The caller holds the lake's lock.
   */
  public void add(RunReport report) {
    Optional<RunReport> last =
        report.isBlocked() ? listNewestFirst().findFirst() : Optional.empty();
    JsonDocuments.create(JsonDocuments.getSequenceFile(directory, report.number()), report);
    last.filter(RunReport::isBlocked)
        .ifPresent(run -> JsonDocuments.getSequenceFile(directory, run.number()).delete());
    JsonDocuments.listSequenceNumbers(directory).reversed().stream()
        .skip(MAX_REPORT_COUNT)
        .forEach(number -> JsonDocuments.getSequenceFile(directory, number).delete());
  }
}

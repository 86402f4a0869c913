package dev.tandem.batch.internal.quality;

import dev.tandem.batch.lake.RawRow;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.storage.report.RunReport;
import java.io.Serializable;
import java.util.List;
import java.util.TreeMap;

/** Counts the records that fail each row check with {@code else: block}. Not thread-safe. */
final class BlockingFailures implements Serializable {
  private record Failures(long recordCount, String exampleOrigin) implements Serializable {
    Failures merge(Failures other) {
      return new Failures(
          recordCount + other.recordCount,
          exampleOrigin.compareTo(other.exampleOrigin) <= 0 ? exampleOrigin : other.exampleOrigin);
    }
  }

  private final TreeMap<String, Failures> failuresByCheck = new TreeMap<>();

  /** Returns whether {@code decodeResult} is that of a record that fails a blocking check. */
  static boolean isBlocking(DecodeResult decodeResult) {
    return decodeResult instanceof DecodeResult.Parsed event
        && !event.getBlockingChecks().isEmpty();
  }

  /** Counts {@code row} for each blocking check that {@code event}, its decoded form, fails. */
  void addRecord(RawRow row, DecodeResult.Parsed event) {
    event
        .getBlockingChecks()
        .forEach(check ->
            failuresByCheck.merge(
                check.name(), new Failures(1, row.describeOrigin()), Failures::merge));
  }

  /** Adds the counts of {@code other} to this object, and returns this object. */
  BlockingFailures merge(BlockingFailures other) {
    other.failuresByCheck.forEach(
        (check, failures) -> failuresByCheck.merge(check, failures, Failures::merge));
    return this;
  }

  /** Returns one blocking finding for each check that any record fails. */
  List<RunReport.CheckResult> toFindings() {
    return failuresByCheck.entrySet().stream()
        .map(entry ->
            new RunReport.CheckResult(
                entry.getKey(),
                "the number of records that fail this row check (such as "
                    + entry.getValue().exampleOrigin()
                    + ")",
                String.valueOf(entry.getValue().recordCount()),
                "0",
                RunReport.CheckStatus.BLOCKED))
        .toList();
  }
}

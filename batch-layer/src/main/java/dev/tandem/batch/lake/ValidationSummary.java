package dev.tandem.batch.lake;

import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.storage.io.Location;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Counts the malformed records and failed row checks in input files, with a few examples of each.
 * Not thread-safe.
 */
public final class ValidationSummary {
  private static final int MAX_EXAMPLES = 3;

  /**
   * The records that fail in one way.
   *
   * @param description "malformed", or the name of the failed check
   * @param action what is done with those records
   * @param examples the file and line of up to three of them
   */
  public record Failure(
      String description, RowCheck.Action action, long recordCount, List<String> examples) {}

  private final Source source;
  private final Map<String, Failure> failures = new LinkedHashMap<>();
  private final BitSet nonNullColumns = new BitSet();
  private long recordCount;
  private long malformedCount;
  private long quarantinedCount;

  /** Creates an empty summary of records of {@code source}. */
  public ValidationSummary(Source source) {
    this.source = source;
  }

  /** Counts the record at {@code line} of {@code file}, given its decode result. */
  public void addRecord(DecodeResult decodeResult, Location file, long line) {
    recordCount++;
    quarantinedCount += decodeResult.rejection() == null ? 0 : 1;
    switch (decodeResult) {
      case DecodeResult.Malformed(String reason) -> {
        malformedCount++;
        addFailure("malformed", RowCheck.Action.QUARANTINE, file + ":" + line + ": " + reason);
      }
      case DecodeResult.Parsed parsed -> {
        parsed
            .failedChecks()
            .forEach(check -> addFailure("failing " + check, check.action(), file + ":" + line));
        for (int slot = nonNullColumns.nextClearBit(0);
            slot < parsed.row().length;
            slot = nonNullColumns.nextClearBit(slot + 1)) {
          nonNullColumns.set(slot, parsed.row()[slot] != null);
        }
      }
    }
  }

  /** Returns the number of records added. */
  public long getRecordCount() {
    return recordCount;
  }

  /** Returns the number of records that are malformed or rejected by a row check. */
  public long getQuarantinedCount() {
    return quarantinedCount;
  }

  /** Returns the failures in order of first occurrence. */
  public List<Failure> getFailures() {
    return List.copyOf(failures.values());
  }

  /**
   * Returns the declared columns that are null in every record, often because of a misspelled name.
   */
  public List<String> listEmptyColumns() {
    List<Field> fields = source.columns().fields();
    return recordCount == malformedCount
        ? List.of()
        : IntStream.range(0, fields.size())
            .filter(slot -> !nonNullColumns.get(slot))
            .mapToObj(slot -> fields.get(slot).name())
            .toList();
  }

  /**
   * Returns an error message if {@code malformedCount} of {@code recordCount} exceeds {@code
   * max_malformed}.
   */
  static Optional<String> checkMalformedRatio(
      Source source, long malformedCount, long recordCount) {
    return BigDecimal.valueOf(malformedCount)
                .compareTo(source.maxMalformed().multiply(BigDecimal.valueOf(recordCount)))
            <= 0
        ? Optional.empty()
        : Optional.of(
            malformedCount
                + " of "
                + recordCount
                + " records are malformed, and max_malformed allows "
                + source.maxMalformed().movePointRight(2).toPlainString()
                + "%");
  }

  /**
   * Returns the reason why these records must not be imported, if any.
   *
   * @param skippedCount the number of records in the same files that were skipped and not added
   */
  public Optional<String> findRefusalReason(long skippedCount) {
    List<String> reasons = new ArrayList<>();
    checkMalformedRatio(source, malformedCount, recordCount + skippedCount).ifPresent(reasons::add);
    if (failures.values().stream().anyMatch(failure -> failure.action() == RowCheck.Action.BLOCK)) {
      reasons.add("a blocking check failed");
    }
    return reasons.isEmpty()
        ? Optional.empty()
        : Optional.of(
            source.name()
                + ": "
                + String.join(", and ", reasons)
                + ".\n"
                + String.join("\n", describe()));
  }

  /** Returns indented lines that list the failures and the empty columns. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>();
    for (Failure failure : failures.values()) {
      lines.add(
          String.format(
              Locale.ROOT,
              "  %,d %s: %s",
              failure.recordCount(),
              failure.description(),
              failure.action().name().toLowerCase(Locale.ROOT)));
      failure.examples().forEach(example -> lines.add("    " + example));
    }
    listEmptyColumns()
        .forEach(name ->
            lines.add(
                "  No record has a value for '" + name + "'. Check the column name in the file."));
    return lines;
  }

  private void addFailure(String description, RowCheck.Action action, String example) {
    failures.merge(
        description,
        new Failure(description, action, 1, List.of(example)),
        (existing, _) ->
            new Failure(
                description,
                action,
                existing.recordCount() + 1,
                Stream.concat(existing.examples().stream(), Stream.of(example))
                    .limit(MAX_EXAMPLES)
                    .toList()));
  }
}

package dev.tandem.formats.draft;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the event time, id, entity key and example aggregate inputs among a draft's columns.
 *
 * @param malformedCount the number of the file's records that do not parse or have no event time
 */
record ColumnRoles(List<InferredColumn> columns, InferredColumn time, long malformedCount) {
  private static final int MAX_LISTED_COLUMNS = 30;

  private record TimeColumn(ColumnProfile profile, TimeProfile.FormatMatch match) {}

  static ColumnRoles choose(FileProfiler profiler, String file, @Nullable String timePattern) {
    TimeColumn chosen = chooseEventTime(profiler, file, timePattern);
    InferredColumn time = InferredColumn.ofTimestamp(chosen.profile(), chosen.match());
    boolean decimalComma = profiler.hasDecimalCommas();
    boolean hasAmbiguousNumbers = profiler.hasAmbiguousNumbers();
    List<InferredColumn> columns =
        profiler.getColumns().stream()
            .map(column ->
                column.name.equals(time.getName())
                    ? time
                    : InferredColumn.of(column, decimalComma, hasAmbiguousNumbers))
            .toList();
    return new ColumnRoles(columns, time, profiler.getRecordCount() - chosen.match().count());
  }

  Optional<InferredColumn> findId() {
    return streamIdentifierCandidates().filter(column -> column.profile().isEventId()).findFirst();
  }

  /**
   * Chooses the entity key. A column called {@code at} is excluded, because that names a request
   * row's time.
   */
  Optional<InferredColumn> findKey() {
    return streamIdentifierCandidates()
        .filter(column ->
            !column.getName().equalsIgnoreCase("at") && !column.getHints().suggestsMeasure())
        .filter(column ->
            column.getHints().getEntityRank() > 0
                || (isCategory(column)
                    && (column.type() == Type.Simple.STRING
                        || column.getHints().suggestsIdentifier())
                    && column.profile().getDistinctCount() * 1.25
                        <= column.profile().getNonNullCount()))
        .max(
            comparingInt((InferredColumn column) -> column.getHints().getEntityRank())
                .thenComparing(column -> column.getHints().suggestsIdentifier()));
  }

  Optional<InferredColumn> findMeasure() {
    return streamUnassigned()
        .filter(column -> column.type().isNumeric() && !column.getHints().suggestsIdentifier())
        .filter(column -> !column.getHints().suggestsTime())
        .max(
            comparing((InferredColumn column) -> column.getHints().suggestsMeasure())
                .thenComparing(column -> column.type() == Type.Simple.DOUBLE));
  }

  Optional<InferredColumn> findCategory() {
    return streamUnassigned()
        .filter(column -> column.type() == Type.Simple.STRING && isCategory(column))
        .min(comparingInt(column -> column.profile().getDistinctCount()));
  }

  private Stream<InferredColumn> streamIdentifierCandidates() {
    return columns.stream()
        .filter(column -> column.type() == Type.Simple.STRING || column.type() == Type.Simple.LONG)
        .filter(column -> column.profile().getNonNullCount() > 0 && column.remark().isEmpty());
  }

  private Stream<InferredColumn> streamUnassigned() {
    List<InferredColumn> assigned = Stream.concat(findId().stream(), findKey().stream()).toList();
    return columns.stream()
        .filter(column -> !assigned.contains(column) && column.remark().isEmpty())
        .filter(column -> DefinitionEscaping.isUsableInExpression(column.getName()));
  }

  private static boolean isCategory(InferredColumn column) {
    return column.profile().hasDuplicates() && column.profile().getDistinctCount() > 1;
  }

  private static TimeColumn chooseEventTime(
      FileProfiler profiler, String file, @Nullable String timePattern) {
    TimeColumn chosen =
        profiler.getColumns().stream()
            .<TimeColumn>mapMulti((column, downstream) -> {
              TimeProfile.FormatMatch match = column.times.findBestMatch();
              if (match != null && (timePattern == null || column.times.isRequested(match))) {
                downstream.accept(new TimeColumn(column, match));
              }
            })
            .max(
                comparing((TimeColumn time) ->
                        time.match().count() * 10 >= profiler.getReadableCount() * 9)
                    .thenComparing(time -> !time.profile().hints.suggestsNonEventTime())
                    .thenComparing(time -> time.profile().hints.suggestsTime()))
            .orElseThrow(() -> createNoTimeError(profiler, file, timePattern));
    ColumnProfile column = chosen.profile();
    String swappedPattern = column.times.findSwappedPattern(chosen.match());
    if (swappedPattern != null
        && chosen.match().format() instanceof TimestampFormat.Patterned monthFirst) {
      throw new UsageException(
          "%s: the dates in '%s' could have the day or the month first, and no row tells which. Run init again with --time-format '%s' (day first) or --time-format '%s' (month first)."
              .formatted(file, column.name, swappedPattern, monthFirst.pattern()));
    }
    TimeProfile header = new TimeProfile(column.hints, null);
    header.add(column.name);
    if (header.findBestMatch() != null) {
      throw new UsageException(
          file + ": the first row holds values, not names. Add a header that names the columns.");
    }
    return chosen;
  }

  private static UsageException createNoTimeError(
      FileProfiler profiler, String file, @Nullable String timePattern) {
    String names =
        profiler.getColumns().stream()
            .limit(MAX_LISTED_COLUMNS)
            .map(column -> column.name)
            .collect(joining(", "));
    return new UsageException(
        timePattern != null
            ? "%s: no column holds times written as '%s' (the columns: %s). Fix --time-format, or omit it."
                .formatted(file, timePattern, names)
            : "%s: no column holds times (the columns: %s), and every event needs one. Add such a column or, if there is one, give its format, as in --time-format 'd/M/yyyy H:mm' or --time-format ms."
                .formatted(file, names));
  }
}

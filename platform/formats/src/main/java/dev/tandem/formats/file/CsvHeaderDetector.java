package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Detects a CSV file's header row and delimiter from the declared column names or, if none match,
 * from the structure of the rows.
 */
final class CsvHeaderDetector {
  private static final int MAX_LINES = 100;
  private static final int MAX_LINES_OF_HEADER = 20;
  private static final Pattern DELIMITER_LINE = Pattern.compile("(?i)\"?sep=([^\"])\"?[,;\\t]*");
  private static final Pattern QUOTED = Pattern.compile("\"[^\"]*+\"");
  private static final Pattern NUMBER_OR_TIME = Pattern.compile("\\s*[-+]?\\d[-+\\d\\s.,:/TZ]*");

  private final List<String> lines = new ArrayList<>();
  private final List<Integer> lineNumbers = new ArrayList<>();
  private List<Character> delimiters = List.of(',', ';', '\t', '|');

  CsvHeaderDetector(Path file, CsvSettings settings) {
    try (ByteLineReader source = new ByteLineReader(file)) {
      for (byte[] bytes = source.nextNonBlank();
          bytes != null && lines.size() < MAX_LINES;
          bytes = source.nextNonBlank()) {
        // Bad UTF-8 is refused when the rows are read.
        String line = new String(bytes, UTF_8);
        if (lines.isEmpty() && line.indexOf(0) >= 0) {
          throw TextFile.createEncodingError(file, source.getLineNumber());
        }
        if (bytes.length > FileRecord.MAX_BYTES) {
          if (lines.isEmpty()) {
            throw new UsageException(
                TextFile.formatLocation(file, source.getLineNumber())
                    + "the header is over the limit of 1 MiB. Check that the file is CSV.");
          }
          break;
        }
        Matcher delimiterLine = DELIMITER_LINE.matcher(line);
        if (lines.isEmpty() && delimiterLine.matches()) {
          delimiters = List.of(delimiterLine.group(1).charAt(0));
        } else {
          lines.add(line);
          lineNumbers.add((int) source.getLineNumber());
        }
      }
    }
    if (settings.delimiter() != null) {
      delimiters = List.of(settings.delimiter());
    }
  }

  /** Returns the header, or null if the file has no rows. */
  @Nullable CsvHeader find(ColumnNames names) {
    CsvHeader best = null;
    Set<String> bestNames = Set.of();
    for (int index = 0; index < lines.size(); index++) {
      for (char delimiter : delimiters) {
        CsvHeader row = parseRow(index, delimiter);
        Set<String> present = names.findDeclaredNames(row.cells());
        if (present.size() > bestNames.size()) {
          best = row;
          bestNames = present;
        }
      }
      if (best != null && names.identifiesHeader(bestNames)) {
        break;
      }
    }
    return best != null ? best : findByStructure();
  }

  List<CsvHeader> getRowsAbove(CsvHeader header) {
    return parseRows(header.dialect().delimiter(), lineNumbers.indexOf(header.line()));
  }

  private @Nullable CsvHeader findByStructure() {
    if (lines.isEmpty()) {
      return null;
    }
    return delimiters.stream()
        .flatMap(delimiter -> findByStructure(parseRows(delimiter, lines.size())).stream())
        .max(
            Comparator.comparing(CsvHeaderDetector::containsOnlyNames)
                .thenComparingLong(CsvHeader::countNonBlankCells))
        .orElseGet(() -> parseRow(0, delimiters.getFirst()));
  }

  /**
   * Returns the first row of names that has the most common width and almost no empty cells. Falls
   * back to any sufficiently wide row of names, and then to the first row of that width.
   */
  private static Optional<CsvHeader> findByStructure(List<CsvHeader> rows) {
    int width =
        rows.stream()
            .filter(row -> row.countNonBlankCells() > 1)
            .collect(groupingBy(row -> row.cells().size(), TreeMap::new, counting()))
            .reversed()
            .entrySet()
            .stream()
            .max(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .orElse(0);
    List<CsvHeader> table =
        rows.stream()
            .filter(row -> row.countNonBlankCells() > 1 && row.cells().size() == width)
            .toList();
    long maxNonBlankCount = table.stream().mapToLong(CsvHeader::countNonBlankCells).max().orElse(0);
    return Stream.of(
            table.stream()
                .filter(row ->
                    containsOnlyNames(row) && row.countNonBlankCells() >= maxNonBlankCount - 1),
            rows.stream()
                .filter(row -> containsOnlyNames(row) && row.countNonBlankCells() * 2 > width),
            table.stream())
        .flatMap(choices -> choices)
        .findFirst();
  }

  private static boolean containsOnlyNames(CsvHeader row) {
    return row.countNonBlankCells() > 1
        && row.cells().stream().noneMatch(NUMBER_OR_TIME.asMatchPredicate());
  }

  private List<CsvHeader> parseRows(char delimiter, int count) {
    List<CsvHeader> rows = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      rows.add(parseRow(index, delimiter));
    }
    return rows;
  }

  /**
   * Parses a row from the line at {@code index}. Each line is parsed independently, so that an
   * unbalanced quote in a title cannot hide the header.
   */
  private CsvHeader parseRow(int index, char delimiter) {
    String line = lines.get(index);
    CsvDialect dialect = new CsvDialect(delimiter, isSpaced(line, delimiter));
    int end = line.contains("\"") ? Math.min(lines.size(), index + MAX_LINES_OF_HEADER) : index + 1;
    return new CsvHeader(
        lineNumbers.get(index),
        dialect,
        dialect.parseFirstRow(String.join("\n", lines.subList(index, end))));
  }

  private static boolean isSpaced(String line, char delimiter) {
    String unquoted = QUOTED.matcher(line).replaceAll("_");
    int index = unquoted.indexOf(delimiter);
    boolean delimited = index >= 0;
    while (index >= 0 && unquoted.startsWith(" ", index + 1)) {
      index = unquoted.indexOf(delimiter, index + 1);
    }
    return delimited && index < 0;
  }
}

package dev.tandem.formats.file;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import dev.tandem.formats.record.NameMatcher;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a CSV file: a unique name for each header cell, and its field if it is declared.
 */
final class CsvColumns {
  private final ZoneId zone;
  private final List<String> names;
  private final List<String> normalizedNames;
  private final Map<String, Field> fields = new HashMap<>();
  private final Set<String> headerCells = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  CsvColumns(Path file, CsvHeader header, FileReadSchema schema, ColumnNames matcher) {
    this.zone = schema.zone();
    String location = TextFile.formatLocation(file, header.line());
    try {
      names =
          assignUniqueNames(
              matcher.matchHeader(header.cells()), matcher.findDeclaredNames(header.cells()));
    } catch (InvalidValueException e) {
      throw new UsageException(location + "the header " + e.getReason() + ".");
    }
    matcher.requireColumns(
        names,
        location,
        names.size() > 1
            ? " The header must be within the first 100 lines."
            : " If the cells are not split, set the source's delimiter, as in csv: {delimiter:"
                + " \";\"}.",
        names.size() <= 1);
    schema.fields().forEach(field -> fields.put(field.name(), field));
    normalizedNames = header.cells().stream().map(NameMatcher::normalize).toList();
    header.cells().forEach(cell -> headerCells.add(cell.strip()));
    headerCells.addAll(names);
  }

  List<String> getNames() {
    return names;
  }

  @Nullable Field findField(int column) {
    return fields.get(names.get(column));
  }

  /**
   * A fast check that rejects almost every data row. In concatenated files, a header may start with
   * a byte-order mark.
   */
  boolean mayStartHeader(String firstCell) {
    return headerCells.contains(firstCell.strip()) || firstCell.startsWith("\uFEFF");
  }

  boolean isSameHeader(List<String> cells) {
    return normalizeCells(cells).equals(normalizedNames);
  }

  boolean isOtherHeader(List<String> cells) {
    return normalizeCells(cells).stream()
            .filter(normalizedName ->
                !normalizedName.isEmpty() && normalizedNames.contains(normalizedName))
            .distinct()
            .count()
        > Math.max(1, cells.size() * 2 / 3);
  }

  /**
   * Returns whether {@code cells} has the header's size, and a valid time in a timestamp column.
   */
  boolean looksLikeData(List<String> cells) {
    if (cells.size() != names.size()) {
      return false;
    }
    for (int column = 0; column < cells.size(); column++) {
      Field field = findField(column);
      if (field != null
          && field.type() == Type.Simple.TIMESTAMP
          && canParse(field, cells.get(column))) {
        return true;
      }
    }
    return false;
  }

  private boolean canParse(Field field, String cell) {
    try {
      return field.parse(cell, zone) != null;
    } catch (InvalidValueException _) {
      return false;
    }
  }

  /**
   * Normalizes header cells. After a byte-order mark the parser keeps a cell's quotes, so they are
   * removed here.
   */
  private static List<String> normalizeCells(List<String> cells) {
    return cells.stream()
        .map(cell ->
            NameMatcher.normalize(cell.startsWith("\uFEFF") ? cell.replace("\"", "") : cell))
        .toList();
  }

  private static List<String> assignUniqueNames(List<String> matched, Set<String> declared) {
    Set<String> reserved = new HashSet<>(matched);
    Set<String> usedNames = new HashSet<>(declared);
    List<String> names = new ArrayList<>();
    for (String cell : matched) {
      String name = cell;
      if (!declared.contains(cell)) {
        String baseName = cell.isBlank() ? "column_" + (names.size() + 1) : cell.strip();
        name = baseName;
        for (int suffix = 2;
            (!name.equals(cell) && reserved.contains(name)) || !usedNames.add(name);
            suffix++) {
          name = baseName + "_" + suffix;
        }
      }
      names.add(name);
    }
    return List.copyOf(names);
  }
}

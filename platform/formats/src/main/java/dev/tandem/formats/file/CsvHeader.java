package dev.tandem.formats.file;

import java.util.List;

/** A candidate header row: its one-based start line, its dialect, and its unmodified cells. */
record CsvHeader(int line, CsvDialect dialect, List<String> cells) {
  long countNonBlankCells() {
    return cells.stream().filter(cell -> !cell.isBlank()).count();
  }
}

package dev.tandem.benchmarks.workload;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A workload's input files, each generated on first use and cached on disk. */
public record InputFiles(Path directory, Workload workload) {
  private static final String PARQUET = "FORMAT parquet";
  private static final String EVENT =
      "{id: 'VARCHAR', card: 'VARCHAR', merchant: 'VARCHAR', amount: 'DOUBLE', ts: 'BIGINT'}";
  private static final String QUERY = "{row_id: 'BIGINT', card: 'VARCHAR', ts: 'BIGINT'}";

  /**
   * Returns a JSON Lines file of the events sent on days {@code from} to {@code to} (exclusive).
   */
  public Path getJsonLines(int from, int to) throws IOException {
    long first = workload.findFirstIndexAt(Workload.getMidnight(from));
    long end = workload.findFirstIndexAt(Workload.getMidnight(to));
    return writeLines(
        "days-" + from + "-" + to + ".jsonl",
        workload.generateEvents(first, end).map(Payment::toJson));
  }

  public Path getParquet(int from, int to) throws IOException, SQLException {
    return convert(getJsonLines(from, to), EVENT, "days-" + from + "-" + to + ".parquet", PARQUET);
  }

  /** Returns the history as a file written by DuckDB's COPY with {@code options}. */
  public Path getHistoryAs(String extension, String options) throws IOException, SQLException {
    return convert(getJsonLines(0, Workload.DAYS), EVENT, "history." + extension, options);
  }

  public Path getQueryFile() throws IOException, SQLException {
    Stream<String> rows =
        IntStream.range(0, workload.getQueryCount())
            .mapToObj(index -> {
              Query query = workload.generateQuery(index);
              return "{\"row_id\":"
                  + index
                  + ",\"card\":\""
                  + query.card()
                  + "\",\"ts\":"
                  + query.ts()
                  + "}";
            });
    return convert(writeLines("queries.jsonl", rows), QUERY, "queries.parquet", PARQUET);
  }

  private Path writeLines(String name, Stream<String> lines) throws IOException {
    Path file = directory.resolve(name);
    if (!Files.exists(file)) {
      try (Writer out = Files.newBufferedWriter(getTemporaryFile())) {
        for (var line = lines.iterator(); line.hasNext(); ) {
          out.append(line.next()).append('\n');
        }
      }
      Files.move(getTemporaryFile(), file);
    }
    return file;
  }

  private Path convert(Path lines, String columns, String name, String options)
      throws IOException, SQLException {
    Path file = directory.resolve(name);
    if (!Files.exists(file)) {
      ParquetQueries.execute(
          "COPY (FROM read_json(%s, columns = %s)) TO %s (%s)"
              .formatted(
                  ParquetQueries.toSqlLiteral(lines),
                  columns,
                  ParquetQueries.toSqlLiteral(getTemporaryFile()),
                  options));
      Files.move(getTemporaryFile(), file);
    }
    return file;
  }

  /**
   * Files are written here and renamed when complete, so an interrupted run leaves no truncated
   * input.
   */
  private Path getTemporaryFile() throws IOException {
    return Files.createDirectories(directory).resolve("draft");
  }
}

package dev.tandem.formats.file;

import dev.tandem.features.error.UsageException;
import java.nio.file.Path;
import java.util.List;

/** Finds local input files, and opens those in a text format. Thread-safe. */
public final class RecordFiles {
  private RecordFiles() {}

  /**
   * Expands a file name, a directory or a glob to files and tables.
   *
   * @return absolute paths, sorted; never empty
   * @throws UsageException if nothing matches, or a match has an unsupported format
   */
  public static List<Path> expand(String pathOrGlob) {
    return InputPathResolver.find(pathOrGlob);
  }

  /**
   * Opens a CSV or JSON file. The caller closes the reader.
   *
   * @throws UsageException if the file is missing or has another format, or its header does not
   *     match the schema
   */
  public static RecordReader open(Path file, FileReadSchema schema) {
    return switch (FileFormat.of(file)) {
      case CSV -> CsvRecordReader.open(file, schema);
      case JSON -> {
        JsonKeyNormalizer keyNormalizer = new JsonKeyNormalizer(new ColumnNames(schema));
        yield JsonDocumentReader.isDocument(file)
            ? new JsonDocumentReader(file, keyNormalizer)
            : new JsonLinesReader(file, keyNormalizer);
      }
      case PARQUET, DELTA ->
          throw new UsageException(file + " is a Parquet or Delta table; give CSV or JSON here.");
    };
  }
}

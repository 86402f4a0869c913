package dev.tandem.batch.training;

import dev.tandem.batch.file.ParquetFiles;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.storage.io.Location;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.spark.sql.SaveMode;

/**
 * Combines a training set's part files into the requested file or table, which is replaced
 * atomically.
 */
record TrainingOutput(SparkRuntime runtime, OutputLayout layout, Location scratch) {
  void write(List<Location> parts, Location out) {
    switch (layout.format()) {
      case CSV, TSV, JSONL -> out.replace(stream -> concatenateParts(parts, stream));
      case PARQUET -> out.replace(stream -> joinRowGroups(parts, stream));
      case VALUES -> throw new IllegalArgumentException("The format VALUES has no output file");
      case DELTA -> {
        boolean existed = out.exists();
        try {
          writeDelta(parts, out);
        } catch (Exception e) {
          // An existing table ignores uncommitted files, but a new directory with only such files
          // would not be a valid table.
          if (!existed) {
            out.delete();
          }
          throw e;
        }
      }
    }
  }

  private void writeDelta(List<Location> parts, Location out) {
    Location empty = scratch.resolve("empty.parquet");
    if (parts.isEmpty()) {
      empty.replace(stream -> joinRowGroups(parts, stream));
    }
    // Delta allows some characters in column names only with column mapping. Not every reader
    // supports that, so it is enabled only when a name requires it.
    boolean needsColumnMapping =
        layout.getHeader().stream().anyMatch(name -> name.matches("(?s).*[ ,;{}()\\n\\t=].*"));
    runtime
        .getSession()
        .read()
        .option("__globPaths__", false)
        .options(scratch.getHadoopSettings())
        .parquet(
            (parts.isEmpty() ? List.of(empty) : parts)
                .stream().map(Location::toHadoopPath).toArray(String[]::new))
        .write()
        .options(out.getHadoopSettings())
        .format("delta")
        .mode(SaveMode.Overwrite)
        .option("overwriteSchema", true)
        .options(needsColumnMapping ? Map.of("delta.columnMapping.mode", "name") : Map.of())
        .save(out.toHadoopPath());
  }

  private void concatenateParts(List<Location> parts, OutputStream stream) throws IOException {
    ByteArrayOutputStream header = new ByteArrayOutputStream();
    try (TextPartWriter writer = new TextPartWriter(layout, header)) {
      writer.writeHeader();
    }
    header.writeTo(stream);
    for (Location part : parts) {
      try (InputStream in = part.openStream()) {
        in.transferTo(stream);
      }
    }
  }

  private void joinRowGroups(List<Location> parts, OutputStream stream) throws IOException {
    if (parts.isEmpty()) {
      new ParquetPartWriter(layout, () -> stream).close();
      return;
    }
    FileMetaData first = ParquetFiles.readFooter(parts.getFirst()).getFileMetaData();
    try (ParquetFileWriter writer =
        new ParquetFileWriter(
            ParquetFiles.toOutputFile(() -> stream),
            first.getSchema(),
            ParquetFileWriter.Mode.CREATE,
            0,
            0,
            null,
            ParquetProperties.builder().build())) {
      writer.start();
      for (Location part : parts) {
        writer.appendFile(ParquetFiles.toInputFile(part));
      }
      writer.end(first.getKeyValueMetaData());
    }
  }
}

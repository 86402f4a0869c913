package dev.tandem.batch.lake;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.storage.Project;
import dev.tandem.storage.document.JsonDocuments;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * Writes imports in ingest-batch format 1, which has one entry for a whole Parquet directory. A
 * stored fixture cannot do this, because the entry has the directory's absolute path.
 */
public final class WholeDirectoryImports {
  private WholeDirectoryImports() {}

  /** Appends {@code path}, a Parquet file or directory, to the project's first source. */
  public static void append(SparkRuntime sparkRuntime, Project project, Path path)
      throws IOException {
    Source source = project.plan().sources().getFirst();
    RawTable raw = new RawTable(sparkRuntime, project, source);
    long number = raw.getLastBatch() + 1;
    try (InputFile input = InputFile.of(sparkRuntime, project, path, FileReadSchema.of(source));
        TableWriter table = new TableWriter(raw.getDirectory(), number, RawRow.SCHEMA)) {
      input.forEach(record ->
          new RawRow(number, path.toString(), RawRow.IMPORTED, record.line(), null, record.json())
              .write(table));
      byte[] digest =
          Hashing.xxh3_128()
              .hashBytesTo128Bits(Files.readAllBytes(input.getTextFile()))
              .toByteArray();
      String ingestBatchJson =
          """
          {"format": 1, "number": %s, "deltaVersion": -1, "receivedAt": 0, "records": %s, "topic": "",
           "end": {"topicId": "", "offsets": []},
           "files": [{"path": "%s", "digest": "%s", "until": 9223372036854775807}]}
          """
              .formatted(
                  number,
                  Files.readAllLines(input.getTextFile()).size(),
                  path,
                  HexFormat.of().formatHex(digest));
      raw.append(
          JsonDocuments.parse(
              ingestBatchJson.getBytes(StandardCharsets.UTF_8), IngestBatch.class, path),
          table.finish());
    }
  }
}

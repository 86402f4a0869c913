package dev.tandem.batch.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.tandem.batch.internal.table.DeltaTableLog;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.Location;
import io.delta.kernel.types.StructType;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A raw table of ingest-batch format 1, which has six columns and stores an undecodable value as
 * text.
 */
class RawTableVersion1Test {
  private static final String DEFINITION =
      """
      name: t
      sources: {s: {format: avro, time: ts, columns: {k: string, ts: timestamp}}}
      views: {v: {source: s, key: [k], features: {n: {agg: count(*), window: lifetime}}}}
      """;
  private static final String ERROR =
      "it cannot be read as Avro: the registry has no Avro schema 9";
  private static final byte[] UNDECODABLE = {0, 0, 0, 0, 9, 4, 'c', '1'};
  private static final byte[] JSON = "{\"k\": \"c2\", \"ts\": \"2025-01-01\"}".getBytes(UTF_8);
  private static final byte[] KEY = {1, 2};

  @Test
  void recoversOriginalValueAndGainsNewColumns(@TempDir Path directory) {
    Project project = Project.createLocal(DefinitionCompiler.compile(DEFINITION), directory);
    Source source = project.plan().getSource("s");
    writeVersion1Table(project, source);

    try (SparkRuntime sparkRuntime = SparkRuntime.createLocal(project, _ -> {})) {
      RawTable raw = new RawTable(sparkRuntime, project, source);
      TableWriter writer = new TableWriter(raw.getDirectory(), 2, RawRow.SCHEMA);
      new RawRow(2, "t.s", 0, 2, null, JSON, KEY, null, null, null).write(writer);
      raw.append(createIngestBatch(2, IngestBatch.PENDING), writer.finish());

      assertThat(raw.readAllRows().toRdd(sparkRuntime.getContext()).collect())
          .extracting(
              RawRow::offset,
              RawRow::getValue,
              RawRow::key,
              row -> row.undecoded() == null ? null : row.undecoded().error())
          .containsExactlyInAnyOrder(
              tuple(0L, UNDECODABLE, null, ERROR),
              tuple(1L, JSON, null, null),
              tuple(2L, JSON, KEY, null));
      assertThat(
              sparkRuntime
                  .getSession()
                  .read()
                  .format("delta")
                  .load(raw.getDirectory().toString())
                  .orderBy("offset")
                  .collectAsList())
          .extracting(row -> row.<byte[]>getAs("key"))
          .containsExactly(null, null, KEY);
    }
  }

  private static void writeVersion1Table(Project project, Source source) {
    StructType schema = new StructType(RawRow.SCHEMA.fields().subList(0, 6));
    Location table = project.lake().getLayout().getRawTable(source);
    TableWriter writer = new TableWriter(table, 1, schema);
    writer.write(
        1L, "t.s", 0, 0L, null, Json.toText(ERROR + "\n      c1\nAAAAAAkEYzE=").getBytes(UTF_8));
    writer.write(1L, "t.s", 0, 1L, null, JSON);
    long version =
        new DeltaTableLog(table, schema, true).append(DeltaTableLog.Head.NONE, writer.finish(), 1);
    JsonDocuments.write(
        JsonDocuments.getSequenceFile(
            project.lake().getLayout().getIngestBatchDirectory(source), 1),
        createIngestBatch(1, version));
  }

  private static IngestBatch createIngestBatch(long number, long deltaVersion) {
    return new IngestBatch(number, deltaVersion, 0, 2, "t.s", LogPosition.START, List.of());
  }
}

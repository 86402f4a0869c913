package dev.tandem.batch.file;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.from_json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.value.Field;
import dev.tandem.formats.draft.DefinitionGenerator;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ColumnarFilesTest {
  private static SparkRuntime runtime;
  private static SparkSession spark;

  @TempDir Path directory;

  @BeforeAll
  static void startSpark(@TempDir Path warehouse) {
    runtime =
        SparkRuntime.createLocal(
            Project.createLocal(
                DefinitionCompiler.compile(DefinitionGenerator.createTemplate("t")), warehouse),
            _ -> {});
    spark = runtime.getSession();
  }

  @AfterAll
  static void stopSpark() {
    spark.stop();
  }

  @Test
  void writesEachTypeExactlyAndReadsItBack() throws IOException {
    Dataset<Row> rows =
        spark.sql(
            """
            select 7 as `Card ID`, timestamp'2025-03-01 10:00:00.000001Z' as zoned,
              timestamp_ntz'2025-03-09 02:30:00' as wall, date'1500-03-01' as day,
              cast(0.1 as float) as f, double('NaN') as nan, cast(0.00000001 as decimal(20,10)) as d,
              cast(null as string) as nothing, named_struct('OS', 'é') as Device,
              array(1, null) as list, map('k', true) as pairs, x'00ff' as bytes
            """);
    Path table = directory.resolve("a [b] {c}*%20");
    rows.write().parquet(directory.resolve("plain").toString());
    Files.move(directory.resolve("plain"), table);

    StructType schema =
        convertTable(table, Field.declare("card_id", "long"), Field.declare("device.os", "string"));

    assertThat(readOutputLines())
        .containsExactly(
            """
            {"card_id":7,"zoned":"2025-03-01T10:00:00.000001Z","wall":"2025-03-09T02:30:00",\
            "day":"1500-03-01","f":0.1,"nan":"NaN","d":0.0000000100,"nothing":null,\
            "device":{"os":"é"},"list":[1,null],"pairs":{"k":true},"bytes":"AP8="}\
            """);
    Dataset<Row> parsed =
        spark
            .read()
            .text(getOutputPath().toString())
            .select(from_json(col("value"), schema).as("row"));
    assertThat(schema.fieldNames()).startsWith("card_id");
    assertThat(parsed.select("row.*").first()).isEqualTo(rows.first());
  }

  @Test
  void keepsTheOrderOfFilesAndRowsAndThePartitionsText() throws IOException {
    Path table = directory.resolve("table");
    spark.range(0, 3, 1, 1).write().parquet(table + "/shop=007");
    spark.range(3, 2000, 1, 2).write().parquet(table + "/shop=008");
    convertTable(table);
    assertThat(readOutputLines())
        .isEqualTo(
            IntStream.range(0, 2000)
                .mapToObj(id -> "{\"id\":" + id + ",\"shop\":\"" + (id < 3 ? "007" : "008") + "\"}")
                .toList());
  }

  @Test
  void readsNanosecondsAndWritesTimesInTheDeclaredFormat() throws IOException {
    Path file = writeNanosecondFile();
    convertTable(file);
    assertThat(readOutputLines())
        .containsExactly(
            """
            {"wall":"2025-03-01T10:00:00.123456","zoned":"1969-12-31T23:59:59.999999Z",\
            "whole":"2025-03-01T10:00:00Z","name":"w6k="}\
            """);

    convertTable(
        file,
        Field.declare("wall", "timestamp(ms)"),
        Field.declare("whole", "timestamp(d/M/yyyy H:mm)"),
        Field.declare("name", "string"));
    assertThat(readOutputLines())
        .containsExactly(
            """
            {"wall":"1740841200123.456","zoned":"1969-12-31T23:59:59.999999Z",\
            "whole":"1/3/2025 5:00","name":"é"}\
            """);

    List<String> before = readOutputLines();
    assertThatThrownBy(() -> convertTable(file, Field.declare("wall", "timestamp(d/M/yyyy H:mm)")))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("'wall'", "declare the column as timestamp");
    assertThat(readOutputLines()).isEqualTo(before);
  }

  @Test
  void readsADeltaTableWithoutItsDeletedRows() throws IOException {
    Path table = directory.resolve("delta [1] table");
    spark
        .range(0, 4, 1, 2)
        .write()
        .format("delta")
        .option("delta.enableDeletionVectors", true)
        .save(table.toString());
    spark.sql("delete from delta.`" + table + "` where id = 3");
    convertTable(table, Field.declare("ID", "long"));
    assertThat(readOutputLines()).containsExactly("{\"ID\":0}", "{\"ID\":1}", "{\"ID\":2}");
  }

  @Test
  void refusesAMissingColumnAndAFileThatIsNotParquet() throws IOException {
    Path file = writeNanosecondFile();
    assertThatThrownBy(() -> convertTable(file, Field.declare("walls", "timestamp")))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("no column 'walls'", "Did you mean 'wall'?");
    Files.writeString(file, "id,ts\n1,2025-03-01\n");
    assertThatThrownBy(() -> convertTable(file))
        .isInstanceOf(TandemException.class)
        .hasMessageContaining("cannot be read as Parquet");
  }

  private Path writeNanosecondFile() throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            """
            message schema {
              optional int64 wall (TIMESTAMP(NANOS,false));
              optional int64 zoned (TIMESTAMP(NANOS,true));
              optional int64 whole (TIMESTAMP(MILLIS,true));
              optional binary name;
            }
            """);
    Path file = directory.resolve("from pandas [1].parquet");
    try (var writer =
        ExampleParquetWriter.builder(new LocalOutputFile(file)).withType(schema).build()) {
      writer.write(
          new SimpleGroup(schema)
              .append("wall", 1_740_823_200_123_456_789L)
              .append("zoned", -1L)
              .append("whole", 1_740_823_200_000L)
              .append("name", "é"));
    }
    return file;
  }

  private StructType convertTable(Path table, Field... fields) {
    Set<String> required = fields.length == 0 ? Set.of() : Set.of(fields[0].name());
    FileReadSchema readSchema =
        new FileReadSchema(
            List.of(fields), required, CsvSettings.DEFAULT, ZoneId.of("America/New_York"));
    return ColumnarFiles.toJsonLines(runtime, Location.of(table), readSchema, getOutputPath());
  }

  private Path getOutputPath() {
    return directory.resolve("out.jsonl");
  }

  private List<String> readOutputLines() throws IOException {
    return Files.readAllLines(getOutputPath());
  }
}

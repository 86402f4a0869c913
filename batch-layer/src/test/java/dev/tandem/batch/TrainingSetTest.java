package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.training.TrainingRows;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.window.TimeGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rows, order and types of training sets in each output format. */
class TrainingSetTest {
  private static final String EXTRA_FEATURES =
      """
            by_x: {agg: count(*), by: x, window: lifetime}
            times: {agg: "last_n(ts, 1)", window: lifetime}
      """;

  private static BatchFixture fixture;

  @BeforeAll
  static void importEvents(@TempDir Path directory) {
    fixture =
        BatchFixture.of(
            BatchFixture.createSparkRuntime(directory),
            directory.resolve("a [b] c"),
            BatchFixture.DEFINITION + EXTRA_FEATURES);
    fixture.importFiles(
        fixture.writeFile(
            "events.csv",
"""
id,k,x,ts
1,a,1,2025-01-01 10:00
2,a,2,2025-01-01 11:00:00.000001
3,007,4,2025-01-01 10:00
"""));
  }

  @AfterAll
  static void stopSpark() {
    fixture.sparkRuntime().close();
  }

  @Test
  void keepsEveryRowAndColumnInOrder() {
    Path rows =
        fixture.writeFile(
            "rows.csv",
"""
My labels

K;At;Zip;Note\r
a;2025-01-01 12:00;01;"x;
y"\r
a;2025-01-01 10:00;02;\r
a;2025-01-01 12:00;01;"x;
y"\r
;2025-01-01 12:00;03;no key\r
""");
    String duplicateRow =
"""
a,2025-01-01 12:00,01,"x;
y",2,3,"{""1"":1,""2"":1}","[""2025-01-01T11:00:00.000001Z""]"
""";
    assertThat(fixture.buildTrainingSet(rows, "out.csv"))
        .hasContent(
            "k,at,Zip,Note,n,total,by_x,times\n"
                + duplicateRow
                + "a,2025-01-01 10:00,02,,0,0,{},[]\n"
                + duplicateRow
                + ",2025-01-01 12:00,03,no key,0,0,{},[]\n");
  }

  @Test
  void jsonKeepsOtherFieldsAsTheyWereWritten() {
    Path rows =
        fixture.writeFile(
            "rows.jsonl",
            "{\"k\":\"z\",\"at\":\"2025-01-02\",\"price\":1.10,\"meta\":{\"a\":[null,12345678901234567890]}}\n");
    assertThat(fixture.buildTrainingSet(rows, "out.jsonl"))
        .hasContent(
            "{\"k\":\"z\",\"at\":\"2025-01-02\",\"price\":1.10,\"meta\":{\"a\":[null,12345678901234567890]},\"n\":0,\"total\":0,\"by_x\":{},\"times\":[]}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "delta"})
  void columnarOutputIsTypedAndCanBeUsedAsInput(String format) {
    Path out =
        fixture.buildTrainingSet(
            fixture.writeFile(
                "typed.csv", "k,at,my label,score,zip\n007,2025-01-01 12:00,true,1.5,01\n"),
            "out." + format);
    Dataset<Row> table =
        fixture
            .sparkRuntime()
            .getSession()
            .read()
            .format(format)
            .option("__globPaths__", false)
            .load(out.toString());
    assertThat(table.schema().simpleString())
        .isEqualTo(
            "struct<k:string,at:timestamp,my"
                + " label:boolean,score:double,zip:string,n:bigint,total:bigint,by_x:map<bigint,bigint>,times:array<timestamp>>");
    assertThat(
            table
                .selectExpr("concat_ws(' ', k, at, score, zip, total, by_x[4], times[0])")
                .first()
                .getString(0))
        .isEqualTo("007 2025-01-01 12:00:00 1.5 01 4 1 2025-01-01 10:00:00");

    Path rows = fixture.directory().resolve("rows-" + format);
    table
        .selectExpr("k", "at", "cast(7 as int) as small", "date'2025-01-09' as day")
        .write()
        .format(format)
        .save(rows.toString());
    Dataset<Row> rereadTable =
        fixture
            .sparkRuntime()
            .getSession()
            .read()
            .option("__globPaths__", false)
            .parquet(fixture.buildTrainingSet(rows, "again.parquet").toString());
    assertThat(
            rereadTable
                .selectExpr("concat_ws(' ', typeof(small), typeof(day), day, total)")
                .first()
                .getString(0))
        .isEqualTo("int date 2025-01-09 4");
  }

  @Test
  void manyRowsOfOneKeyKeepTheirOrder() throws IOException {
    int count = 250_000;
    Path rows =
        fixture.writeFile(
            "many.csv",
            IntStream.range(0, count)
                .mapToObj(i -> i + ",a,2025-01-01 1" + i % 3 + ":00")
                .collect(Collectors.joining("\n", "i,k,at\n", "\n")));
    List<String> lines = Files.readAllLines(fixture.buildTrainingSet(rows, "many-out.csv"));
    assertThat(lines).hasSize(count + 1);
    assertThat(
            IntStream.range(0, count)
                .filter(i ->
                    !lines
                        .get(i + 1)
                        .startsWith(i + ",a,2025-01-01 1" + i % 3 + ":00," + i % 3 + ","))
                .findFirst())
        .isEmpty();
  }

  @Test
  void aGridHasARowForEachKeyAndTime() throws IOException {
    TrainingRows.Grid grid =
        new TrainingRows.Grid(
            TimeGrid.parse("1h", ZoneOffset.UTC),
            BatchFixture.parseTime("2025-01-01 11:00"),
            BatchFixture.parseTime("2025-01-01 12:00"));
    assertThat(
            Files.readAllLines(fixture.buildTrainingSet(grid, "grid.tsv", null)).stream()
                .map(line -> line.replaceAll("\t(\"?\\{|by_x).*", "")))
        .containsExactly(
            "k\tat\tn\ttotal",
            "a\t2025-01-01T11:00:00Z\t1\t1",
            "a\t2025-01-01T12:00:00Z\t2\t3",
            "007\t2025-01-01T11:00:00Z\t1\t4",
            "007\t2025-01-01T12:00:00Z\t1\t4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "parquet"})
  void emptyInputProducesAnEmptyFileWithAllColumns(String format) {
    Path out =
        fixture.buildTrainingSet(fixture.writeFile("none.csv", "k,at\n"), "none-out." + format);
    Dataset<Row> table =
        fixture
            .sparkRuntime()
            .getSession()
            .read()
            .format(format)
            .option("header", true)
            .option("__globPaths__", false)
            .load(out.toString());
    assertThat(table.columns()).contains("k", "at", "total");
    assertThat(table.count()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bad.csv | k,at~a,2025-01-01~a,01/02/2025 | bad.csv:3: at: '01/02/2025'
          bad.csv | k,at~a,1/2/2025 | --time-format
          bad.csv | k,at~a, | bad.csv:2: the row has no time
          bad.csv | k,when~a,2025-01-01 | Name the time's column with --time.
          bad.csv | k^at~a^2025-01-01 | these settings are --decimal and --delimiter
          bad.csv | key,at~a,2025-01-01 | 'k'
          bad.csv | k,at,total~a,2025-01-01,1 | already have a column 'total'
          bad.jsonl | {"key": "a", "at": "2025-01-01"} | No row has the column 'k'
          """)
  void invalidRowsAreRejectedWithTheirFileAndLine(String name, String text, String message) {
    assertThatThrownBy(() ->
            fixture.buildTrainingSet(
                fixture.writeFile(name, text.replace('~', '\n')), "bad-out.csv"))
        .isInstanceOf(TandemException.class)
        .hasMessageContaining(message);
    assertThat(fixture.directory().resolve("bad-out.csv")).doesNotExist();
  }
}

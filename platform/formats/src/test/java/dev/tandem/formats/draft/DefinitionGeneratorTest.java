package dev.tandem.formats.draft;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.features.error.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

class DefinitionGeneratorTest {
  @TempDir Path directory;

  @Test
  void infersTypesAndRoles() throws IOException {
    JsonNode draft =
        generateFromCsv(
            """
            Orders of March,,,,,,,
            order_id,received_at,Order Time,CustomerID,zip,Unit-Price,gift,country
            1,2025-03-01 10:05:00,2025-03-01T10:00:00Z,17850.0,01234,2.0,true,DE
            2,2025-03-01 11:05:00,2025-03-01T11:00:00Z,17850.0,10115,NA,false,FR
            3,2025-03-01 12:05:00,2025-03-01T12:00:00Z,,10115,3.0,false,DE
            """);
    assertThat(listColumns(draft))
        .containsExactly(
            "order_id: long",
            "received_at: timestamp",
            "Order Time: timestamp",
            "CustomerID: long",
            "zip: string",
            "Unit-Price: double",
            "gift: boolean",
            "country: string");
    assertThat(draft.at("/sources/sample/time").asText()).isEqualTo("`Order Time`");
    assertThat(draft.at("/sources/sample/id").asText()).isEqualTo("order_id");
    assertThat(draft.at("/views/by_customer_id/key").toString()).isEqualTo("[\"CustomerID\"]");
    assertThat(draft.at("/views/by_customer_id/features/unit_price_sum_7d/agg").asText())
        .isEqualTo("sum(`Unit-Price`)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1740823200 | 1740823200.5 | timestamp(s)
          1740823200000 | 1740823200001 | timestamp(ms)
          1740823200000000 | 1740823200000001 | timestamp(us)
          20250301 | 20250302 | timestamp(yyyyMMdd)
          12/1/2010 8:26 | 12/13/2010 18:26 | timestamp(M/d/yyyy H:mm)
          01/12/2010 | 13/12/2010 | timestamp(d/M/yyyy)
          01.12.2010 08:26:00 | 02.12.2010 08:26:00 | timestamp(d.M.yyyy H:mm:ss)
          1/13/2010 8:26 PM | 1/2/2010 8:26 AM | timestamp(M/d/yyyy h:mm a)
          2010/12/01 | 2010/12/01 8:26 | timestamp(yyyy/M/d[ H:mm[:ss[.SSSSSS][.SSS]]])
          """)
  void infersTimestampFormat(String first, String second, String type) throws IOException {
    assertThat(listColumns(generateFromCsv("k,ts\na," + first + "\nb," + second + "\n")))
        .endsWith("ts: " + type);
  }

  @Test
  void asksForTheOrderOfDayAndMonthUnlessAnyRowShowsIt() throws IOException {
    String rows = "k,day\n" + "a,01/02/2025\n".repeat(3000);
    assertThatThrownBy(() -> generateFromCsv(rows))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("'day'", "--time-format 'd/M/yyyy'", "--time-format 'M/d/yyyy'");
    assertThat(listColumns(generateDefinition("sample.csv", rows, "M/d/yyyy")))
        .endsWith("day: timestamp(M/d/yyyy)");
    assertThat(listColumns(generateFromCsv(rows + "a,13/02/2025\n")))
        .endsWith("day: timestamp(d/M/yyyy)");
  }

  @Test
  void usesLastRowToInferTypesAndIds() throws IOException {
    String rows =
        IntStream.range(0, 12_000)
            .mapToObj(row -> row + "," + row + ",1,2025-03-01\n")
            .collect(joining("", "id,user_id,n,ts\n", "11999,12000,1.5,2025-03-01\n"));
    JsonNode draft = generateFromCsv(rows);
    assertThat(draft.at("/sources/sample").has("id")).isFalse();
    assertThat(listColumns(draft)).contains("n: double");
  }

  @Test
  void setsDecimalCommaAndDeclaresAmbiguousNumbersAsStrings() throws IOException {
    JsonNode commas = generateFromCsv("ts;price;n\n2025-03-01;1.234,5;1.000\n2025-03-02;2,5;7\n");
    assertThat(commas.at("/sources/sample/csv/decimal").asText()).isEqualTo(",");
    assertThat(listColumns(commas)).endsWith("price: double", "n: long");
    assertThat(listColumns(generateFromCsv("ts;n\n2025-03-01;1.000\n"))).endsWith("n: string");
    assertThat(listColumns(generateFromCsv("ts,n\n2025-03-01,1.000\n"))).endsWith("n: double");
  }

  @Test
  void flattensJsonAndSetsMaxMalformed() throws IOException {
    String lines =
        """
        {"at": "x", "ts": "2025-03-01", "device": null, "tags": [1], "big": 9007199254740993}
        {"at": "x", "ts": "2025-03-01", "device": {"os": "ios"}, "tags": null, "big": 1.5}
        {"at": "y", "ts": "2025-03-01"}
        {"at": "y", "ts": "2025-03-01"}
        [1, 2]
        """;
    JsonNode draft = generateDefinition("sample.jsonl", lines, null);
    assertThat(listColumns(draft))
        .containsExactly("at: string", "ts: timestamp", "big: string", "device.os: string");
    assertThat(draft.at("/sources/sample/max_malformed").asText()).isEqualTo("21%");
    assertThat(draft.at("/views/overall/key").toString()).isEqualTo("[]");
  }

  @Test
  void escapesNamesFromTheFile() throws IOException {
    Path file = directory.resolve("a.csv");
    Files.writeString(file, "end,\"a: #b\n\"\"c\\\",null,größe\n2025-03-01,x,y,1.5\n");
    JsonNode draft =
        parse(DefinitionGenerator.fromSample("2024 größe!", file, "sample.x\nviews: 1"));
    assertThat(draft.get("name").asText()).matches("[A-Za-z][A-Za-z0-9_-]*");
    assertThat(draft.at("/sources/sample/time").asText()).isEqualTo("`end`");
    assertThat(listColumns(draft)).contains("a: #b\n\"c\\: string", "null: string");
    assertThat(draft.at("/views/overall/features").fieldNames())
        .toIterable()
        .hasSize(4)
        .allMatch(name -> name.matches("[A-Za-z][A-Za-z0-9_]*"));
  }

  @Test
  void reportsWhyNoDefinitionCanBeGenerated() {
    assertThatThrownBy(() -> generateFromCsv("k,phone\na,1740823200\n"))
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("sample.csv", "no column holds times", "k, phone");
    assertThatThrownBy(() -> generateFromCsv("k,ts\n")).hasMessageContaining("no record");
    assertThatThrownBy(() -> generateFromCsv("a,2025-03-01\nb,2025-03-02\n"))
        .hasMessageContaining("Add a header");
    assertThatThrownBy(() -> generateDefinition("sample.csv", "k,ts\na,2025-03-01\n", "d/M/yyyy"))
        .hasMessageContaining("no column holds times written as 'd/M/yyyy'");
  }

  @Test
  void templateDeclaresTheColumnsThatItsViewUses() {
    JsonNode template = parse(DefinitionGenerator.createTemplate("my-shop"));
    assertThat(template.get("name").asText()).isEqualTo("my-shop");
    JsonNode view = template.at("/views/by_user");
    JsonNode source = template.get("sources").get(view.get("source").asText());
    assertThat(source.get("columns").fieldNames())
        .toIterable()
        .contains(view.at("/key/0").asText(), source.get("time").asText());
  }

  private JsonNode generateFromCsv(String content) throws IOException {
    return generateDefinition("sample.csv", content, null);
  }

  private JsonNode generateDefinition(String name, String content, String timePattern)
      throws IOException {
    Path file = Files.writeString(directory.resolve(name), content);
    return parse(DefinitionGenerator.fromSample("shop", file, name, timePattern));
  }

  private static JsonNode parse(String yaml) {
    Map<?, ?> tree = (Map<?, ?>) new Load(LoadSettings.builder().build()).loadFromString(yaml);
    return new ObjectMapper().valueToTree(tree);
  }

  private static List<String> listColumns(JsonNode draft) {
    return draft.at("/sources/sample/columns").properties().stream()
        .map(column -> column.getKey() + ": " + column.getValue().asText())
        .toList();
  }
}

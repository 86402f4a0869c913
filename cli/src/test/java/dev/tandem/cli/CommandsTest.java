package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          import missing.csv | 2 | missing.csv
          import payment=a.csv | 2 | Did you mean 'payments'?
          import | 2 | Missing required parameter
          batch --as-of tomorrow | 2 | --as-of takes a time
          batch --ful | 2 | --full
          training-set --out a.csv | 2 | either a file of rows
          training-set --out a.xlsx --every 1h --from 2026-01-01 --to 2026-01-02 | 2 | must end in .csv
          training-set --out a.csv --every 1h --from 2026-01-01 --to 2026-01-02 --features uses | 2 | no feature 'uses'
          get card c1 | 1 | tandem up
          parity --generate --served | 2 | only one of
          parity --served | 1 | nothing to compare
          speed | 2 | TANDEM_KAFKA
          init | 2 | exists already
          """)
  void anInvalidCommandLineGetsOneClearMessage(String call, int status, String message)
      throws IOException {
    CommandResult.copyExample("card-fraud", directory);
    List<String> arguments = List.of(call.split(" ", -1));
    CommandResult result =
        CommandResult.run(
            directory, arguments.getFirst(), arguments.subList(1, arguments.size()).toArray());
    assertThat(result.err()).contains(message).doesNotContain("Exception", "\tat ");
    assertThat(result.status()).isEqualTo(status);
  }

  @Test
  void aDefinitionErrorNamesItsFileAndLine() throws IOException {
    assertThat(CommandResult.run(directory, "validate").err()).contains("tandem init");
    Files.writeString(directory.resolve("tandem.yaml"), "name: t\nsorces: {}\n");
    CommandResult call = CommandResult.run(directory, "validate", "--json");
    assertThat(call.status()).isEqualTo(2);
    assertThat(call.out())
        .startsWith("{\"error\":")
        .contains("tandem.yaml:2:1", "Did you mean 'sources'?");
  }

  @Test
  void validatePrintsEachFeaturesLayerAndRetainedState() throws IOException {
    CommandResult.copyExample("card-fraud", directory);
    assertThat(CommandResult.runSuccessfully(directory, "validate").replaceAll(" +", " "))
        .contains(
            "uses_5m long card live: batch + speed events for 5m",
            "avg_amount_30d double card batch, every 1d",
            "impossible_travel boolean with each row");
  }

  @Test
  void initWritesADefinitionThatRunsOnItsFile() throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("Orders 2026.csv"),
"""
Order ID;Customer ID;Unit-Price;Order Time
1;c1;1,50;13.01.2026 10:00
2;c1;2,25;13.01.2026 10:30
3;c2;9,00;14.01.2026 09:00
""");
    CommandResult.runSuccessfully(directory, "init", file);
    assertThat(CommandResult.runSuccessfully(directory, "import", file))
        .contains("Imported 3 records")
        .doesNotContain("malformed");
    CommandResult.runSuccessfully(
        directory,
        "training-set",
        "--every",
        "1d",
        "--from",
        "2026-01-13 11:00",
        "--to",
        "2026-01-13 11:00",
        "--out",
        directory.resolve("out.jsonl"));
    assertThat(Files.readAllLines(directory.resolve("out.jsonl")).getFirst())
        .contains("\"Customer ID\":\"c1\"", ":3.75");
    CommandResult.runSuccessfully(directory.resolve("empty"), "init");
    CommandResult.runSuccessfully(directory.resolve("empty"), "validate");
  }

  @Test
  void parityNeedsOnlyADefinitionAndWritesItsReports() throws IOException {
    CommandResult.copyExample("card-fraud", directory);
    Path reports = directory.resolve("reports");

    assertThat(
            CommandResult.runSuccessfully(
                directory, "parity", "--cuts", 1, "--records", 300, "--reports", reports))
        .contains("Parity holds");

    assertThat(Files.readString(reports.resolve("parity.json"))).startsWith("{\"agrees\":true");
    assertThat(Files.readString(reports.resolve("parity.xml")))
        .contains("failures=\"0\"", "classname=\"impossible_travel\" name=\"merged\"");
  }

  @Test
  void quarantinedRecordsAreListedAndReadmittedOnceAfterAFix() throws IOException {
    String text =
        """
        name: t
        sources: {s: {time: ts, max_malformed: 100%, columns: {x: long, ts: timestamp}, checks: {small: {expect: x < 10}}, gate: {few: {measure: quarantined, max: 50%}}}}
        views: {v: {source: s, key: [], features: {total: {agg: sum(x), window: lifetime}}}}
        """;
    Files.writeString(directory.resolve("tandem.yaml"), text);
    CommandResult.runSuccessfully(
        directory,
        "import",
        Files.writeString(
            directory.resolve("a.csv"),
            "x,ts\n1,2025-01-01\n1.5,2025-01-01\n2.5,2025-01-01\n20,2025-01-01\n"));

    assertThat(CommandResult.runSuccessfully(directory, "quarantine"))
        .contains(
            "3 records quarantined",
            "2 records: x: the value is not a whole number",
            "1 record: it fails check small",
            "a.csv:3",
            "\"x\":\"1.5\"");
    CommandResult blocked = CommandResult.run(directory, "batch");
    assertThat(blocked.status()).isEqualTo(1);
    assertThat(blocked.err()).contains("few: quarantined is 75%, and must be at most 50%");
    assertThat(CommandResult.runSuccessfully(directory, "runs")).contains("blocked");
    assertThat(CommandResult.run(directory, "status").out())
        .contains("The gate blocked the last batch run");
    assertThat(CommandResult.runSuccessfully(directory, "batch", "--accept"))
        .contains("Accepted: s, few");

    Files.writeString(
        directory.resolve("tandem.yaml"),
        text.replace("x: long", "x: double").replace("x < 10", "x < 100"));
    assertThat(CommandResult.runSuccessfully(directory, "batch"))
        .contains("4 events added; 0 quarantined");
    assertThat(CommandResult.runSuccessfully(directory, "batch")).contains("0 events added");
    assertThat(CommandResult.runSuccessfully(directory, "runs", 4, "--json"))
        .contains("\"p50\":25.0");
    assertThat(CommandResult.runSuccessfully(directory, "quarantine"))
        .contains("0 records quarantined");
  }
}

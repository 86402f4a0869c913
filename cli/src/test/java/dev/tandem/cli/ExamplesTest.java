package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
  @TempDir Path directory;

  private List<String> buildTrainingSet(String example, String events) throws IOException {
    Path files = CommandResult.copyExample(example, directory);
    CommandResult.runSuccessfully(directory, "import", files.resolve(events));
    CommandResult.runSuccessfully(
        directory,
        "training-set",
        files.resolve("rows.csv"),
        "--out",
        directory.resolve("out.jsonl"));
    return Files.readAllLines(directory.resolve("out.jsonl")).stream()
        .map(line -> line.replace("\"", ""))
        .toList();
  }

  @Test
  void cardFraudExampleFlagsImpossibleTravel() throws IOException {
    assertThat(buildTrainingSet("card-fraud", "payments.csv"))
        .satisfiesExactly(
            before -> assertThat(before).contains("uses_5m:0,", "impossible_travel:false"),
            fraud ->
                assertThat(fraud)
                    .contains(
                        "uses_5m:1,",
                        "spend_by_category:{fuel:60.00,groceries:52.25}",
                        "seconds_since_last:90,",
                        "impossible_travel:true",
                        "amount_ratio:18.0"),
            refunded -> assertThat(refunded).contains("uses_1d:1,", "avg_amount_30d:null"));
  }

  @Test
  void bikeDemandExampleCountsRentalsByWindow() throws IOException {
    assertThat(buildTrainingSet("bike-demand", "rides.csv").getFirst())
        .contains("rentals:97,last_hour:87,same_hour_last_week:90,today:416,weekly_mean:73.0");
  }

  @Test
  void freezersExampleReplaysItsAlerts() throws IOException {
    Path readings = CommandResult.copyExample("freezers", directory).resolve("readings.csv");
    assertThat(CommandResult.runSuccessfully(directory, "parity", "--cuts", 1, "--records", 200))
        .as("of generated records that the gate would block")
        .contains("Parity holds");
    CommandResult.runSuccessfully(directory, "import", readings);

    assertThat(CommandResult.runSuccessfully(directory, "alerts", "--replay", "--json"))
        .isEqualTo(
            """
            {"alert":"silent","key":{"freezer":"f2"},"state":"firing","at":"2026-06-01T02:25:00Z"}
            {"alert":"silent","key":{"freezer":"f2"},"state":"resolved","at":"2026-06-01T02:31:00Z"}
            {"alert":"warm","key":{"freezer":"f3"},"state":"firing","at":"2026-06-01T02:31:00Z"}
            {"alert":"warm","key":{"freezer":"f3"},"state":"resolved","at":"2026-06-01T02:46:00Z"}
            """);
    assertThat(
            CommandResult.runSuccessfully(
                    directory,
                    "alerts",
                    "--replay",
                    "--from",
                    "2026-06-01 03:00",
                    "--to",
                    "2026-06-20")
                .lines()
                .filter(line -> line.contains("f1")))
        .containsExactly(
            "2026-06-01T03:15:00Z  firing    silent  {\"freezer\":\"f1\"}",
            "2026-06-08T03:00:00Z  resolved  silent  {\"freezer\":\"f1\"}");
    assertThat(CommandResult.runSuccessfully(directory, "parity", "--cuts", 1))
        .contains("Parity holds", "alerts 4");
  }

  @Test
  void visitsExampleTracksSessions() throws IOException {
    assertThat(buildTrainingSet("visits", "actions.jsonl"))
        .satisfiesExactly(
            early ->
                assertThat(early)
                    .contains(
                        "visit_actions:[search,view,cart]", "actions_today:1,", "visit_minutes:35"),
            uploaded ->
                assertThat(uploaded)
                    .contains(
                        "visit_actions:[search,view,share,cart]",
                        "actions_by_os:{android:1,linux:3}"),
            over -> assertThat(over).contains("visit_actions:[]", "visit_minutes:null"));
  }
}

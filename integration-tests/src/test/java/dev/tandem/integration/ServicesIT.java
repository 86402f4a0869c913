package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.cli.CommandResult;
import dev.tandem.features.codec.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Restarts {@code tandem up} on the same state directory. */
class ServicesIT {
  private static final String AT = "2026-06-03T12:02:00Z";

  @TempDir Path directory;

  private String lookUpValues() {
    return Json.parseFields(
            CommandResult.runSuccessfully(
                    directory,
                    "get",
                    "card",
                    "c1",
                    "--at",
                    AT,
                    "--features",
                    "uses_1d,avg_amount_30d",
                    "--json")
                .getBytes(UTF_8))
        .get("values");
  }

  @Test
  void upKeepsItsDataThroughAStopAKillAndAnEdit() throws Exception {
    Path files = CommandResult.copyExample("card-fraud", directory);
    try (ChildProcess up = ChildProcess.startUp(directory)) {
      CommandResult.runSuccessfully(directory, "send", "--wait", files.resolve("payments.csv"));
      assertThat(lookUpValues()).isEqualTo("{\"uses_1d\":3,\"avg_amount_30d\":null}");
      assertThat(CommandResult.run(directory, "up").err()).contains("already running");
      assertThat(up.stop()).isZero();
    }
    CommandResult.runSuccessfully(
        directory,
        "send",
        Files.writeString(
            directory.resolve("more.jsonl"),
            "{\"card\": \"c1\", \"amount\": 1, \"ts\": \"2026-06-03T11:00:00Z\"}"));
    try (ChildProcess _ = ChildProcess.startUp(directory)) {
      assertThat(lookUpValues()).isEqualTo("{\"uses_1d\":4,\"avg_amount_30d\":null}");
      assertThat(CommandResult.runSuccessfully(directory, "batch", "--as-of", AT))
          .contains("6 events added; 1 quarantined", "being served");
    }
    Path definition = directory.resolve("tandem.yaml");
    Files.writeString(
        definition, Files.readString(definition).replace("sliding 1d}", "sliding 3d}"));
    try (ChildProcess up = ChildProcess.startUp(directory)) {
      assertThat(lookUpValues()).isEqualTo("{\"uses_1d\":5,\"avg_amount_30d\":50.0}");
      assertThat(up.stop()).isZero();
    }
    try (ChildProcess up =
        ChildProcess.startTandem(directory, Map.of(), "up", "--port", "0")
            .awaitOutput("is being served")) {
      assertThat(CommandResult.run(directory, "get", "card", "c1", "--at", AT).err())
          .contains("training-set");
      assertThat(up.stop()).isZero();
    }
  }
}

package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.freshness.FreshnessReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FreshnessTest {
  private static final int HOURS = 60 * 24;
  private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

  @TempDir Path directory;
  private final long[] sales = new long[HOURS];
  private Path file;

  /** Imports hourly sales that follow an autoregressive process around a mean of 200. */
  @BeforeEach
  void importSales() throws IOException {
    Files.writeString(
        directory.resolve("tandem.yaml"),
        """
        name: t
        sources: {s: {time: ts, columns: {sales: long, ts: timestamp}}}
        views:
          v:
            source: s
            key: []
            features:
              last_hour: {agg: sum(sales), window: sliding 1h}
              ever: {agg: count(*), window: lifetime}
              parity: {agg: "last(cast(sales % 2 as string))", window: lifetime}
              nightly: {agg: count(*), window: lifetime, refresh: 1d}
        """);
    Random random = new Random(1);
    List<String> lines = new ArrayList<>(List.of("ts,sales,weekday,note"));
    double deviation = 0;
    for (int hour = 0; hour < HOURS; hour++) {
      deviation = 0.9 * deviation + 10 * random.nextGaussian();
      sales[hour] = Math.round(200 + deviation);
      lines.add(
          START.plusSeconds(3_600L * hour)
              + ","
              + sales[hour]
              + ",d"
              + hour / 24 % 7
              + ",n"
              + hour);
    }
    file = Files.write(directory.resolve("sales.csv"), lines);
    CommandResult.runSuccessfully(directory, "import", file);
  }

  @Test
  void distancesEqualThoseOfANaiveModel() throws IOException {
    JsonNode features =
        new ObjectMapper()
            .readTree(
                CommandResult.runSuccessfully(
                    directory, "freshness", file, "--from", "2025-01-11", "--json"))
            .get("features");

    for (int intervalHours : FreshnessReport.INTERVAL_HOURS) {
      assertThat(features.at("/last_hour/off_by/" + intervalHours + "h").asDouble())
          .isCloseTo(
              computeMean(
                  hour -> Math.abs(sales[hour - 1] - sales[hour - hour % intervalHours - 1])),
              within(1e-9));
      assertThat(features.at("/ever/off_by/" + intervalHours + "h").asDouble())
          .isCloseTo((intervalHours - 1) / 2.0, within(1e-9));
      assertThat(features.at("/parity/off_by/" + intervalHours + "h").asDouble())
          .isCloseTo(
              computeMean(hour -> (sales[hour - 1] ^ sales[hour - hour % intervalHours - 1]) & 1),
              within(1e-9));
    }
    assertThat(features.findValuesAsText("recommend")).containsExactly("live", "1d", "live");
  }

  @Test
  void theModelDependsOnTheLiveLastHourFeature() throws IOException {
    JsonNode model =
        new ObjectMapper()
            .readTree(
                CommandResult.runSuccessfully(
                    directory,
                    "freshness",
                    file,
                    "--label",
                    "Sales",
                    "--features",
                    "last_hour,ever",
                    "--json"))
            .get("model");

    double live = model.at("/errors/all_live").asDouble();
    assertThat(model.get("columns")).hasToString("[\"weekday\"]");
    assertThat(model.get("tested_on").asInt()).isEqualTo(HOURS / 5);
    assertThat(model.at("/errors/recommended").asDouble()).isCloseTo(live, within(live / 5));
    assertThat(Stream.of("no_features", "all_nightly", "trained_live_served_nightly"))
        .allMatch(design -> model.at("/errors/" + design).asDouble() > 1.4 * live);
    assertThat(model.at("/leans_on/last_hour").asDouble())
        .isGreaterThan(live)
        .isGreaterThan(5 * model.at("/leans_on/ever").asDouble());
  }

  @Test
  void anInvalidRequestSaysWhatToDo() throws IOException {
    assertThat(CommandResult.run(directory, "freshness", file, "--label", "sale").err())
        .contains("Did you mean 'sales'?");
    assertThat(CommandResult.run(directory, "freshness", file, "--label", "weekday").err())
        .contains("a column of numbers");
    assertThat(
            CommandResult.run(
                    directory, "freshness", file, "--label", "sales", "--from", "2025-01-01 03:00")
                .err())
        .contains("there are 3 and");
    assertThat(CommandResult.run(directory, "freshness", file, "--features", "nightly").err())
        .contains("None of these features is live");
    assertThat(
            CommandResult.run(
                    directory,
                    "freshness",
                    Files.writeString(directory.resolve("old.csv"), "at\n1999-01-01\n"))
                .err())
        .contains("No event lies");
    assertThat(
            CommandResult.run(
                    directory,
                    "freshness",
                    Files.writeString(directory.resolve("timeless.jsonl"), "{\"when\": 1}"))
                .err())
        .contains("timeless.jsonl:1", "--time");
  }

  private static double computeMean(IntToDoubleFunction ofHour) {
    return IntStream.range(10 * 24, HOURS).mapToDouble(ofHour).average().orElseThrow();
  }
}

package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.IntStream;

/** A test project whose definition counts each card's events and has one alert. */
public final class CardProject {
  private CardProject() {}

  /** Creates the project {@code name} in {@code directory}, with the lines of a settings file. */
  public static TestProject create(Path directory, String name, String... settings)
      throws IOException {
    return TestProject.create(
        directory,
        """
        name: %s
        sources:
          payments:
            time: ts
            columns: {card: string, ts: timestamp}
        views:
          card:
            source: payments
            key: [card]
            features:
              uses: {agg: count(*), window: sliding 1d}
            alerts:
              busy: {when: uses > 2, every: 1m}
        """
            .formatted(name),
        settings);
  }

  /** Writes a file of {@code count} events of {@code card}, one a minute until just before now. */
  public static Path writeEvents(TestProject project, String card, int count) throws IOException {
    Instant now = Instant.now();
    return Files.write(
        Files.createTempFile(project.directory(), "events", ".jsonl"),
        IntStream.range(0, count)
            .mapToObj(index ->
                "{\"card\": \"%s\", \"ts\": \"%s\"}"
                    .formatted(card, now.minusSeconds(60L * (count - index))))
            .toList());
  }

  /** Returns the served count of {@code card}, and fails if it is stale. */
  public static long lookUpUses(TestProject project, String card) throws IOException {
    JsonNode result = project.runAsJson("get", "card", card);
    assertThat(result.path("stale")).isEmpty();
    return result.path("values").path("uses").asLong();
  }
}

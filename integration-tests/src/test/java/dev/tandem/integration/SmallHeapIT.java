package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.cli.CommandResult;
import dev.tandem.cli.Main;
import dev.tandem.features.codec.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Events of 1 MB in every layer, with a heap of 512 MiB for each process. */
class SmallHeapIT {
  private static final int VIEW_COUNT = 40;
  private static final int EVENT_COUNT = 180;
  private static final int NOTE_LENGTH = 1_000_000;
  private static final String AT = "2026-01-01T01:00:00Z";
  private static final String FEATURES = "note_count,last_note_start,max_note_length";

  @TempDir Path directory;

  @Test
  void largeEventsCountExactlyAndHarmNoOtherKey() throws Exception {
    writeDefinition();
    writeEvents();

    try (ChildProcess up =
        startTandem("up", "--port", "0", "--no-schedule").awaitOutput(ChildProcess.READY_MESSAGE)) {
      CommandResult.runSuccessfully(
          directory, "send", "wide=" + directory.resolve("wide.jsonl"), "--wait");
      CommandResult.runSuccessfully(
          directory, "send", "notes=" + directory.resolve("notes.jsonl"), "--wait");
      assertLookups();
      assertThat(startTandem("batch", "--as-of", AT).awaitSuccess()).contains("being served");
      assertLookups();
      assertThat(up.stop()).isZero();
    }

    try (ChildProcess up =
        startTandem("up", "--port", "0", "--no-schedule").awaitOutput(ChildProcess.READY_MESSAGE)) {
      assertLookups();
      Path rows =
          Files.write(
              directory.resolve("rows.csv"),
              IntStream.rangeClosed(0, EVENT_COUNT)
                  .mapToObj(i -> i == 0 ? "k,at" : "hot," + formatTime(i))
                  .toList());
      Path out = directory.resolve("set.csv");
      startTandem("training-set", rows.toString(), "--features", FEATURES, "--out", out.toString())
          .awaitSuccess();
      assertThat(Files.readAllLines(out).stream().skip(1).map(line -> line.split(",", 3)[2]))
          .containsExactlyElementsOf(
              IntStream.range(0, EVENT_COUNT)
                  .mapToObj(i -> (i + 1) + ",n" + (100 + i) + "," + NOTE_LENGTH)
                  .toList());
      assertThat(up.stop()).isZero();
    }
  }

  private void assertLookups() {
    for (int view : List.of(0, VIEW_COUNT - 1)) {
      assertThat(getValues("wide" + view, "a", "count" + view + ",length" + view))
          .isEqualTo("{\"count%s\":1,\"length%s\":%s}".formatted(view, view, NOTE_LENGTH));
    }
    assertThat(getValues("notes", "hot", FEATURES))
        .isEqualTo("{\"note_count\":180,\"last_note_start\":\"n279\",\"max_note_length\":1000000}");
    assertThat(getValues("notes", "quiet", "all_notes")).isEqualTo("{\"all_notes\":[\"short\"]}");
    CommandResult pastLimit =
        CommandResult.run(directory, "get", "notes", "hot", "--at", AT, "--features", "all_notes");
    assertThat(pastLimit.status()).isNotZero();
    assertThat(pastLimit.err()).contains("all_notes", "16 MiB");
  }

  private String getValues(String view, String key, String features) {
    String reply =
        CommandResult.runSuccessfully(
            directory, "get", view, key, "--at", AT, "--features", features, "--json");
    return Json.parseFields(reply.getBytes(UTF_8)).get("values");
  }

  private ChildProcess startTandem(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("-Xmx512m", Main.class.getName()));
    command.addAll(List.of(arguments));
    command.addAll(List.of("-C", directory.toString()));
    return ChildProcess.startJava(
        directory, System.getProperty("java.class.path"), Map.of(), command);
  }

  private void writeDefinition() throws IOException {
    String wideView =
        """
          wide#:
            source: wide
            key: [k]
            features:
              count#: {agg: count(*), window: sliding 1d}
              note#: {agg: last(note), window: sliding 1d}
            derived: {length#: length(note#)}
        """;
    Files.writeString(
        directory.resolve("tandem.yaml"),
        """
        name: large
        sources:
          wide: {time: ts, id: id, columns: {id: string, k: string, note: string, ts: timestamp}}
          notes: {time: ts, id: id, columns: {id: string, k: string, note: string, ts: timestamp}}
        views:
          notes:
            source: notes
            key: [k]
            features:
              note_count: {agg: count(*), window: sliding 1d}
              all_notes: {agg: collect_list(note), window: sliding 1d}
              distinct_notes: {agg: count_distinct(note), window: sliding 1d}
              last_note: {agg: last(note), window: sliding 1d}
              max_note_length: {agg: max(length(note)), window: sliding 1d}
            derived:
              last_note_start: substring(last_note, 1, 4)
          compacted:
            source: notes
            key: [k]
            features:
              lifetime_notes: {agg: collect_list(note), window: lifetime}
        """
            + IntStream.range(0, VIEW_COUNT)
                .mapToObj(view -> wideView.replace("#", String.valueOf(view)))
                .collect(Collectors.joining()));
  }

  /** The wide event is incompressible. The others compress so well that one fetch has them all. */
  private void writeEvents() throws IOException {
    byte[] randomBytes = new byte[NOTE_LENGTH / 4 * 3];
    new Random(1).nextBytes(randomBytes);
    Files.writeString(
        directory.resolve("wide.jsonl"),
        formatEvent(0, "a", Base64.getEncoder().encodeToString(randomBytes)));
    try (var out = Files.newBufferedWriter(directory.resolve("notes.jsonl"))) {
      for (int i = 0; i < EVENT_COUNT; i++) {
        out.write(formatEvent(i, "hot", "n" + (100 + i) + "x".repeat(NOTE_LENGTH - 4)));
      }
      out.write(formatEvent(EVENT_COUNT, "quiet", "short"));
    }
  }

  private static String formatEvent(int index, String key, String note) {
    return Json.toText(Map.of("id", "e" + index, "k", key, "note", note, "ts", formatTime(index)))
        + "\n";
  }

  /**
   * Returns a time more than an hour before {@link #AT}, so that a batch run compacts the event.
   */
  private static String formatTime(int index) {
    return Instant.parse("2025-12-31T20:00:00Z").plusSeconds(index).toString();
  }
}

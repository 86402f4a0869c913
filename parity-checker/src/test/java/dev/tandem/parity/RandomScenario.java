package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A random definition, and shuffled records with edge cases for it. */
record RandomScenario(Plan plan, List<byte[]> records) {
  /** A few days before daylight saving time ends in New York, at the end of a week. */
  static final long START = Micros.of(Instant.parse("2025-10-29T00:00:00Z"));

  static final long SPAN = 9 * Micros.DAY;

  private static final List<String> AGGREGATES =
      List.of(
          "count(*)",
          "count(#)",
          "sum(%)",
          "avg(%)",
          "variance(%)",
          "stddev(%)",
          "skew(%)",
          "kurtosis(%)",
          "min(#)",
          "max(#)",
          "first(#)",
          "last(#)",
          "median(%)",
          "percentile(%, 0.35)",
          "collect_list(#)",
          "last_n(#, 3)",
          "max_k(#, 2)",
          "min_k(#, 4)",
          "top_k(#, 2)",
          "histogram(#)",
          "count_distinct(#)",
          "approx_count_distinct(#)",
          "approx_percentile(%, 0.9)");
  private static final List<String> WINDOWS =
      List.of(
          "sliding 5m",
          "sliding 7h",
          "sliding 2d",
          "sliding 3d step 1h",
          "sliding 50h step 1d",
          "sliding 90m step 7m",
          "tumbling 6h",
          "tumbling 1d",
          "tumbling 1w",
          "tumbling 1mo",
          "hopping 5h every 2h",
          "hopping 3d every 2d",
          "hopping 1d every 5h",
          "current 4h",
          "current 1d",
          "current 1w",
          "current 1mo",
          "session 10m",
          "session 3h",
          "lifetime");

  static RandomScenario generate(long seed, int eventCount) {
    Random random = new Random(seed);
    StringBuilder text =
        new StringBuilder(
            """
            name: random
            timezone: %s
            sources:
              events:
                time: ts
                id: id
                arrival: got
                columns: {id: long, k: string, g: long, n: long, x: double, d: "decimal(9,2)", tag: string, ts: timestamp, got: timestamp}
                checks: {plausible: {expect: n <> 13}}
            views:
            """
                .formatted(
                    pickRandom(random, List.of("UTC", "America/New_York", "Asia/Kathmandu"))));
    for (int view = 0; view < 3; view++) {
      text.append(
          "  v%s:\n    source: events\n    key: %s\n"
              .formatted(view, pickRandom(random, List.of("[k]", "[k, g]", "[]"))));
      text.append(includeRandomly(random, "    where: g <> 2\n")).append("    features:\n");
      for (int feature = random.nextInt(5); feature >= 0; feature--) {
        String aggregate =
            pickRandom(random, AGGREGATES)
                .replace("%", pickRandom(random, List.of("n", "x", "d", "n * d")))
                .replace("#", pickRandom(random, List.of("n", "x", "d", "tag", "ts")));
        text.append(
            "      f%s_%s: {agg: \"%s\", window: %s%s%s%s%s}\n"
                .formatted(
                    view,
                    feature,
                    aggregate,
                    pickRandom(random, WINDOWS),
                    includeRandomly(random, " offset " + pickRandom(random, List.of("45m", "1d"))),
                    includeRandomly(random, ", where: n > 0"),
                    includeRandomly(random, ", by: tag"),
                    includeRandomly(
                        random,
                        ", refresh: " + pickRandom(random, List.of("1d", "20m", "1d after 2h")))));
      }
      text.append("    derived: {empty%s: f%s_0 is null}\n".formatted(view, view));
    }
    List<byte[]> records = new ArrayList<>();
    for (int id = 0; id < eventCount; id++) {
      records.add(generateRecord(random, id));
      if (random.nextInt(10) == 0) {
        records.add(random.nextInt(4) == 0 ? generateRecord(random, id) : records.getLast());
      }
    }
    records.add("{\"k\": \"cut short".getBytes(UTF_8));
    Collections.shuffle(records, random);
    return new RandomScenario(DefinitionCompiler.compile(text.toString()), records);
  }

  /** Returns a random time, often on a whole minute or hour or one microsecond from it. */
  static long generateTime(Random random) {
    long unit = pickRandom(random, List.of(1L, 5 * Micros.MINUTE, Micros.HOUR));
    return START
        + random.nextLong(SPAN / unit) * unit
        + pickRandom(random, List.of(0, 0, 0, 1, -1));
  }

  Map<String, List<byte[]>> getRecordsBySource() {
    return Map.of("events", records);
  }

  private static byte[] generateRecord(Random random, int id) {
    long time = generateTime(random);
    Map<String, Object> fields = new TreeMap<>();
    fields.put("id", id);
    fields.put(
        "k",
        pickRandom(
            random, List.of("hot", "hot", "hot", "hot", "warm", "rare" + random.nextInt(20))));
    fields.put("g", random.nextInt(3));
    fields.put("n", random.nextInt(-5, 30));
    fields.put(
        "x",
        pickRandom(
            random, List.of(0.1, 1e16, -1e16, random.nextGaussian(), random.nextDouble() * 1e-9)));
    fields.put("d", BigDecimal.valueOf(random.nextInt(-999, 99_999), 2));
    fields.put("tag", pickRandom(random, List.of("a", "b", "\uFF5E", "\uD83D\uDE00")));
    fields.put(
        "got",
        Micros.toInstant(
            time
                + pickRandom(
                    random,
                    List.of(
                        0L, 0L, -Micros.MINUTE, Micros.MINUTE, random.nextLong(2 * Micros.DAY)))));
    fields.keySet().removeIf(_ -> random.nextInt(12) == 0);
    fields.put("ts", Micros.toInstant(time));
    return Json.toBytes(json -> Json.write(json, fields));
  }

  private static String includeRandomly(Random random, String text) {
    return random.nextInt(4) == 0 ? text : "";
  }

  static <T> T pickRandom(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}

package dev.tandem.storage.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.storage.document.JsonDocuments;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErasureTombstonesTest {
  private static final Source SOURCE =
      DefinitionCompiler.compile(
              """
              name: t
              sources: {s: {time: ts, columns: {who: string, shop: long, x: long, ts: timestamp}}}
              views: {v: {source: s, key: [who], features: {n: {agg: count(*), window: lifetime}}}}
              """)
          .getSource("s");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {"who": "Ann Lee", "shop": 7, "ts": "2020-01-01"}         | true
          {"who": "Ann Lee", "shop": "7.0", "ts": "2020-01-01"}     | true
          {"who": "Ann Lee", "shop": 7, "x": "bad", "ts": "2020"}   | true
          {"who": "Ann Lee", "shop": 7, "ts": "20                   | true
          "1;Ann Lee;7;too;many"                                    | true
          {"who": "Ann Lee", "shop": 7, "ts": "2030-01-01"}         | false
          {"who": "Ann Lee", "shop": 8, "ts": "2020-01-01"}         | false
          {"who": "Ann Leeds", "shop": 7, "ts": "20                 | false
          {"who": "Bo", "shop": 7, "x": "Ann Lee", "ts": "2020"}    | false
          """)
  void matchesValidAndMalformedRecordsOfErasedEntity(String record, boolean erased) {
    ErasureTombstones.Tombstone tombstone =
        new ErasureTombstones(List.of())
            .createTombstone(new TreeMap<>(Map.of("who", "Ann Lee", "shop", 7L)))
            .limitTo(Micros.of(Instant.parse("2025-01-01T00:00:00Z")), List.of());

    assertThat(
            new ErasureTombstones(List.of(tombstone))
                .createFilter(SOURCE)
                .isErased(record.getBytes(UTF_8)))
        .isEqualTo(erased);
    assertThat(new String(JsonDocuments.toBytes(tombstone), UTF_8)).doesNotContain("Ann");
  }

  @ParameterizedTest
  @CsvSource({
    "who, c1, 0000000001 04 6331 64, true",
    "who, c1, 0000000001 06 633132, false",
    "shop, 123456, 0000000001 80890f 02, true",
    // One byte is too little evidence: it could be any field, or part of one.
    "shop, 7, 0000000001 0e 00 37 00, false"
  })
  void undecodableRecordIsMatchedByItsEncodedValues(
      String column, String value, String hex, boolean erased) {
    ErasureTombstones.Tombstone tombstone =
        new ErasureTombstones(List.of()).createTombstone(Map.of(column, value));
    byte[] record = HexFormat.of().parseHex(hex.replace(" ", ""));

    assertThat(
            new ErasureTombstones(List.of(tombstone))
                .createFilter(SOURCE)
                .isErased(record, new DecodeResult.Malformed("")))
        .isEqualTo(erased);
  }

  @Test
  void version1TombstoneCoversAllEarlierTimesUntilEntityIsErasedAgain() {
    ErasureTombstones.Tombstone current =
        new ErasureTombstones(List.of()).createTombstone(Map.of("who", "ann"));
    String stored =
        """
        {"format": 1, "salt": "%s", "columns": ["who"], "hashes": ["%s"], "through": %s}\
        """
            .formatted(current.salt(), current.hashes().getFirst(), getStartOfYear(2070));
    ErasureTombstones.Tombstone version1 =
        JsonDocuments.parse(stored.getBytes(UTF_8), ErasureTombstones.Tombstone.class, "test");

    assertThat(listErasedYears(version1)).containsExactly(2020, 2030, 2070);
    assertThat(listErasedYears(version1, current.limitTo(getStartOfYear(2025), List.of())))
        .containsExactly(2020, 2070);
  }

  @Test
  void repeatedErasureKeepsEarlierFutureTimes() {
    ErasureTombstones.Tombstone tombstone =
        new ErasureTombstones(List.of()).createTombstone(Map.of("who", "ann"));

    assertThat(
            listErasedYears(
                tombstone.limitTo(
                    getStartOfYear(2019), List.of(TimeRange.of(getStartOfYear(2080)))),
                tombstone.limitTo(getStartOfYear(2025), List.of())))
        .containsExactly(2020, 2080);
  }

  @Test
  void coalescingClosesSmallestGaps() {
    List<TimeRange> times = LongStream.of(100, 1, 3, 3, 50, 54).mapToObj(TimeRange::of).toList();

    assertThat(TimeRange.coalesce(times, 3))
        .containsExactly(new TimeRange(1, 3), new TimeRange(50, 54), new TimeRange(100, 100));
  }

  private static List<Integer> listErasedYears(ErasureTombstones.Tombstone... tombstones) {
    ErasureTombstones.ErasureFilter filter =
        new ErasureTombstones(List.of(tombstones)).createFilter(SOURCE);
    return Stream.of(2020, 2030, 2070, 2080)
        .filter(year ->
            filter.isErased(
                "{\"who\": \"ann\", \"ts\": \"%s-01-01\"}".formatted(year).getBytes(UTF_8)))
        .toList();
  }

  private static long getStartOfYear(int year) {
    return Micros.of(Instant.parse(year + "-01-01T00:00:00Z"));
  }
}

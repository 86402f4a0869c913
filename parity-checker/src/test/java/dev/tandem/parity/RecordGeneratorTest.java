package dev.tandem.parity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecordGeneratorTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          """
          name: t
          sources:
            s: {time: ts, id: id, columns: {id: string, k: string, land: string, ts: timestamp(ms)}}
          views:
            v: {source: s, key: [k], features: {n: {agg: count(*), window: sliding 5m, where: land = 'XK'}}}
          """);

  private static List<DecodeResult> generateAndDecode(long seed) {
    return RecordSample.generate(PLAN, 1_000, seed).records().get("s").stream()
        .map(new RecordDecoder(PLAN.getSource("s"))::decode)
        .toList();
  }

  @Test
  void generatesEdgeCasesOfTheDefinition() {
    List<DecodeResult> decodeResults = generateAndDecode(1);
    List<DecodeResult.Parsed> events =
        decodeResults.stream()
            .filter(DecodeResult.Parsed.class::isInstance)
            .map(DecodeResult.Parsed.class::cast)
            .toList();
    Set<Long> times = events.stream().map(DecodeResult.Parsed::time).collect(Collectors.toSet());
    Set<Object> ids = events.stream().map(event -> event.row()[0]).collect(Collectors.toSet());

    assertThat(decodeResults.size() - events.size()).as("malformed").isEqualTo(1);
    assertThat(times.size()).as("ties").isLessThan(ids.size());
    assertThat(ids.size()).as("duplicates").isLessThan(events.size() - 100);
    assertThat(times)
        .as("a window apart")
        .anyMatch(time -> times.contains(time + 5 * Micros.MINUTE));
    assertThat(
            IntStream.range(1, events.size())
                .filter(i -> events.get(i).time() < events.get(i - 1).time())
                .count())
        .as("out of order")
        .isGreaterThan(100);
    assertThat(events.stream().filter(event -> "a".equals(event.row()[1])).count())
        .as("a hot key")
        .isGreaterThan(300);
    assertThat(events)
        .anyMatch(event -> event.row()[1] == null)
        .anyMatch(event -> "XK".equals(event.row()[2]));
  }

  @Test
  void theSeedDeterminesTheRecords() {
    assertThat(generateAndDecode(1))
        .usingRecursiveComparison()
        .isEqualTo(generateAndDecode(1))
        .isNotEqualTo(generateAndDecode(2));
  }
}

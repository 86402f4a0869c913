package dev.tandem.storage.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ErasureFieldNameTest {
  private static final Source SOURCE =
      DefinitionCompiler.compile(
              """
              name: p
              sources: {s: {time: ts, columns: {user_id: string, ts: timestamp}}}
              views: {v: {source: s, key: [user_id], features: {n: {agg: count(*), window: lifetime}}}}
              """)
          .getSource("s");

  @Test
  void findsAnEntityUnderAnInexactFieldName() {
    ErasureTombstones.Tombstone tombstone =
        new ErasureTombstones(List.of()).createTombstone(Map.of("user_id", "u1"));
    ErasureTombstones.ErasureFilter filter =
        new ErasureTombstones(List.of(tombstone)).createFilter(SOURCE);

    assertThat(filter.isErased(createRecord("u1"))).isTrue();
    assertThat(filter.isErased(createRecord("u2"))).isFalse();
  }

  private static byte[] createRecord(String userId) {
    return ("{\"userId\": \"" + userId + "\", \"ts\": \"2025-01-01\"}").getBytes(UTF_8);
  }
}

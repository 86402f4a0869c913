package dev.tandem.serving.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.codec.Json;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.serving.LookupResult;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FeastResponseWriterTest {
  @Test
  void timestampsAreSecondsAndFractionalTypesHaveADecimalPoint() {
    Plan plan =
        DefinitionCompiler.compile(
            """
            name: t
            sources: {s: {time: ts, columns: {ts: timestamp}}}
            views: {v: {source: s, key: [], features: {n: {agg: count(*), window: lifetime}}}}
            """);
    Object[] values = {
      List.of(
          Instant.ofEpochMilli(1_900),
          new BigDecimal("7"),
          new BigDecimal("1.50"),
          1e21,
          3.0,
          3L,
          Map.of("a", new BigDecimal("2")))
    };
    LookupResult result =
        new LookupResult(
            Instant.EPOCH,
            values,
            List.of(new LookupResult.AggregationResult(values, 1_500_000L, false, null, null)));

    assertThat(
            new String(
                Json.toBytes(
                    new FeastResponseWriter(
                            new FeatureQuery(plan, List.of("n")),
                            List.of("n"),
                            List.of(),
                            List.<Object[]>of(values),
                            List.of(new RowOutcome.Success(result)))
                        ::write),
                UTF_8))
        .isEqualTo(
            """
            {"metadata":{"feature_names":["n"]},"results":[{"values":[[1,7.0,1.50,1.0E21,3.0,3,{"a":2.0}]],"statuses":["PRESENT"],"event_timestamps":["1970-01-01T00:00:01.500Z"]}]}\
            """);
  }
}

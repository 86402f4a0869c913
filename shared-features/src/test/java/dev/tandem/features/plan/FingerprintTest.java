package dev.tandem.features.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import org.junit.jupiter.api.Test;

/**
 * The expected values were computed by commit 83972fc. If one changes, stored state is no longer
 * found.
 */
class FingerprintTest {
  private static final String DEFINITION =
      """
      name: shop
      timezone: Europe/Berlin
      sources:
        payments:
          topic: raw-payments
          format: avro
          time: ts
          arrival: coalesce(received, ts)
          id: [payment_id, line]
          columns:
            payment_id: string
            line: long
            card: string
            amount: decimal(12,2)
            score: double
            online: boolean
            ts: timestamp
            received: timestamp(ms)
            booked: timestamp(d/M/yyyy H:mm)
          checks:
            positive: {expect: amount > 0}
            modest: {expect: amount between 1 and 900.5, else: warn}
            known: {expect: "card not in ('it''s', 'x') or card is null", else: block}
      views:
        card:
          source: payments
          key: [card, online]
          where: not online and card like 'c%'
          features:
            sliding_count: {agg: count(*), window: sliding 5m}
            stepped_sum: {agg: sum(-amount * 2), window: sliding 90d step 1h, where: score >= 1e-3}
            hopping_avg: {agg: avg(cast(line as double)), window: hopping 10m every 5m}
            daily_max: {agg: max(booked + interval 1 day), window: tumbling 1d offset 7d}
            weekly_p90: {agg: "percentile(score, 0.9)", window: current 1w}
            monthly_count: {agg: count(*), by: online, window: tumbling 1mo}
            session_last: {agg: "last(case when online then upper(card) else null end)", window: session 30m}
            nightly_count: {agg: count(*), window: lifetime, refresh: 1d after 2h}
            hourly_count: {agg: count(*), window: lifetime, refresh: 1h}
          alerts:
            busy: {when: sliding_count > 10, every: 1m}
      """;

  @Test
  void fingerprintsEqualThoseOfTheRelease() {
    Plan plan = DefinitionCompiler.compile(DEFINITION);
    assertThat(plan.sources()).map(Source::computeFingerprint).containsExactly("0018cd5f2d116381");
    assertThat(plan.aggregations())
        .map(Aggregation::getFingerprint)
        .containsExactly("fe7455c925b2bb8e", "db581e5378f6e7d2", "88c5c564a70ae7e4");
    assertThat(plan.computeFingerprint()).isEqualTo("5c4e4352445c699f");
  }
}

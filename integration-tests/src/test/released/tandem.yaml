# Uses every window, aggregate and kind of stored state of format version 1.
name: shop
timezone: Europe/Berlin

sources:
  payments:
    time: ts
    id: payment_id
    columns:
      payment_id: string
      card: string
      country: string
      amount: decimal(12,2)
      score: double
      items: long
      online: boolean
      ts: timestamp
    checks:
      positive: {expect: amount > 0}
      modest: {expect: amount < 900, else: warn}
      plausible: {expect: amount < 100000, else: block}
    gate:
      usual: {measure: mean(amount), max: 10, else: warn}
      steady: {measure: drift(amount), max: 100}

views:
  card:
    source: payments
    key: [card]
    features:
      uses: {agg: count(*), window: lifetime}
      spend_6h: {agg: sum(amount), window: sliding 6h}
      score_sum: {agg: sum(score), window: sliding 3d step 1h}
      score_avg: {agg: avg(score), window: tumbling 1d}
      score_variance: {agg: variance(score), window: hopping 4h every 2h}
      score_kurtosis: {agg: kurtosis(score), window: hopping 2d every 1d}
      items_max: {agg: max(items), window: current 1w}
      country_min: {agg: min(country), window: current 1mo}
      visit_uses: {agg: count(*), window: session 30m}
      online_yesterday: {agg: count(*), window: sliding 1d offset 1d, where: online}
      first_use: {agg: first(ts), window: lifetime}
      last_countries: {agg: "last_n(country, 3)", window: lifetime}
      largest: {agg: "max_k(amount, 2)", window: lifetime}
      recent_items: {agg: collect_list(items), window: sliding 1h}
      amount_median: {agg: median(amount), window: lifetime}
      countries: {agg: histogram(country), window: lifetime}
      spend_by_country: {agg: sum(amount), by: country, window: lifetime}
      nightly_uses: {agg: count(*), window: lifetime, refresh: 1d after 2h}
    derived:
      spend_per_use: spend_6h / uses
    alerts:
      busy: {when: uses > 500, every: 1d, forget_after: 36500d}
  everyone:
    source: payments
    key: []
    features:
      payments: {agg: approx_count_distinct(payment_id), window: lifetime}
      amount_p90: {agg: "approx_percentile(amount, 0.9)", window: lifetime}

# yaml-language-server: $schema=../../docs/tandem.schema.json
# Card fraud: is this payment out of character for its card?
name: card-fraud

sources:
  payments:
    time: ts
    id: payment_id              # a payment that is sent twice counts once
    columns:
      payment_id: string
      card: string
      country: string
      category: string
      amount: decimal(12,2)
      ts: timestamp
    checks:
      positive_amount: {expect: amount > 0}

views:
  card:
    source: payments
    key: [card]
    features:
      uses_5m:           {agg: count(*), window: sliding 5m}
      uses_1d:           {agg: count(*), window: sliding 1d}
      countries_1h:      {agg: count_distinct(country), window: sliding 1h}
      last_country:      {agg: last(country), window: lifetime}
      last_use:          {agg: max(ts), window: lifetime}
      spend_by_category: {agg: sum(amount), by: category, window: sliding 7d step 1h}
      avg_amount_30d:    {agg: avg(amount), window: sliding 30d, refresh: 1d}   # nightly is enough
    inputs:                     # of the payment that is being scored
      country: string
      amount: decimal(12,2)
    derived:
      seconds_since_last: timestampdiff(second, last_use, at)
      impossible_travel: country <> last_country and seconds_since_last < 600
      amount_ratio: amount / avg_amount_30d

# yaml-language-server: $schema=../../docs/tandem.schema.json
# In the made-up readings, f2 is silent from 02:10 to 02:30, and f3 warms by a degree a minute from 02:20 until it is shut at 02:45.
name: freezers

sources:
  readings:
    time: ts
    id: [freezer, ts]
    columns:
      freezer: string
      celsius: double
      ts: timestamp
    checks:
      plausible: {expect: celsius between -60 and 60}
    gate:
      few_rejects: {measure: quarantined, max: 5%}
      all_measured: {measure: null_rate(celsius), max: 1%}
      cold: {measure: mean(celsius), min: -25, max: -12, else: warn}

views:
  freezer:
    source: readings
    key: [freezer]
    features:
      avg_1m:       {agg: avg(celsius), window: tumbling 1m}
      readings_15m: {agg: count(*), window: sliding 15m}
    alerts:
      warm:   {when: avg_1m > -12, every: 1m, for: 5, grace: 10s}
      silent: {when: readings_15m = 0, every: 1m}

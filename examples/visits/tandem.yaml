# yaml-language-server: $schema=../../docs/tandem.schema.json
# Visits that cross midnight, which a job that cuts at midnight splits in two.
name: visits
timezone: Europe/Berlin

sources:
  actions:
    time: happened
    arrival: received           # phones upload late; a training row must not see that early
    columns:
      user: long
      action: string
      device.os: string         # a nested field
      happened: timestamp
      received: timestamp

views:
  user:
    source: actions
    key: [user]
    features:
      visit_actions: {agg: collect_list(action), window: session 30m}
      visit_start:   {agg: min(happened), window: session 30m}
      actions_today: {agg: count(*), window: current 1d}
      actions_by_os: {agg: count(*), by: device.os, window: sliding 7d}
    derived:
      visit_minutes: timestampdiff(minute, visit_start, at)

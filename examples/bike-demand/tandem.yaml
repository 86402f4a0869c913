# yaml-language-server: $schema=../../docs/tandem.schema.json
# Bike demand: how many rentals will the next hour bring?
name: bike-demand
timezone: America/New_York

sources:
  rides:
    time: timestampadd(hour, hr, dteday)   # a row has its day and its hour in two columns
    id: instant
    columns:
      instant: long
      dteday: timestamp
      hr: long
      cnt: long

views:
  city:
    source: rides
    key: []                                # one value for the whole city
    features:
      last_hour:           {agg: sum(cnt), window: sliding 1h}
      same_hour_last_week: {agg: sum(cnt), window: sliding 1h offset 167h}
      today:               {agg: sum(cnt), window: current 1d}
      weekly_mean:         {agg: avg(cnt), window: sliding 7d, refresh: 1d}
    derived:
      pace: last_hour / weekly_mean

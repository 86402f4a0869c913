# yaml-language-server: $schema=../../docs/tandem.schema.json
# The tutorial's project. Its events are hour.csv of the UCI Bike Sharing data set, which you supply; see docs/tutorial.md.
name: bikes

sources:
  rides:
    time: timestampadd(hour, hr, dteday)   # a row has its day and its hour in two columns
    id: instant
    columns: {instant: long, dteday: timestamp, hr: long, cnt: long}

views:
  city:
    source: rides
    key: []                                # one value for the whole city
    features:
      last_hour: {agg: sum(cnt), window: sliding 1h}
      last_week: {agg: sum(cnt), window: sliding 7d}

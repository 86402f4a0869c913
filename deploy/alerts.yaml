# Prometheus rules for the servers of one project, scraped as the job "tandem". docs/runbook.md has an entry for each.
groups:
  - name: tandem
    rules:
      - alert: TandemNotReady
        expr: (up{job="tandem"} == 0) or (tandem_ready == 0)
        for: 5m
        labels: {severity: page}
        annotations: {summary: A server is down or not ready.}
      - alert: TandemValuesBehind
        expr: tandem_freshness_seconds > 60
        for: 2m
        labels: {severity: page}
        annotations: {summary: Live values lack the latest events.}
      - alert: TandemBatchLate
        # Before the first view a restart resets the age, so the second term looks at the history of all servers.
        expr: >-
          tandem_batch_age_seconds > 26 * 3600
          or on (job) (
            max by (job) (max_over_time(tandem_batch_view[26h])) == 0
            and on (job) tandem_batch_view
            and on (job) last_over_time(tandem_batch_view[1d] offset 26h)
          )
        labels: {severity: ticket}
        annotations: {summary: No batch view has come for over a day.}
      - alert: TandemViewRefused
        expr: tandem_batch_refused == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: A server cannot load the latest batch view.}
      - alert: TandemLayersDisagree
        expr: increase(tandem_switch_differences_total{cause="unexplained"}[1h]) > 0
        labels: {severity: page}
        annotations: {summary: A batch view changed values for no known reason.}
      - alert: TandemQuarantining
        expr: >-
          max by (source) (rate(tandem_records_total{outcome="quarantined"}[15m]))
          > 0.01 * max by (source) (rate(tandem_records_total{outcome="counted"}[15m]))
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: Over one record in a hundred is quarantined.}
      - alert: TandemOverloaded
        expr: sum by (instance) (rate(tandem_refusals_total{status=~"429|503"}[5m])) > 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: A server is refusing calls.}
      - alert: TandemAlertsBehind
        expr: max by (alert) (tandem_alert_lag_seconds) > 60
        for: 2m
        labels: {severity: page}
        annotations: {summary: An alert is evaluated late or not at all.}
      - alert: TandemAlertErrors
        expr: max by (alert) (tandem_alert_errors) > 0
        labels: {severity: ticket}
        annotations: {summary: An alert cannot be evaluated for some keys.}

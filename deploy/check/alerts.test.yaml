rule_files: [../alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tandem_freshness_seconds{source="s"}', values: 0+0x4 90+0x10}
      - {series: 'tandem_switch_differences_total{cause="unexplained"}', values: 0+0x4 1+0x10}
      - {series: 'tandem_switch_differences_total{cause="import"}', values: 0 5+0x14}
    alert_rule_test:
      - {eval_time: 6m, alertname: TandemValuesBehind, exp_alerts: []}
      - eval_time: 8m
        alertname: TandemValuesBehind
        exp_alerts:
          - {exp_labels: {severity: page, source: s}, exp_annotations: {summary: Live values lack the latest events.}}
      - {eval_time: 4m, alertname: TandemLayersDisagree, exp_alerts: []}
      - eval_time: 6m
        alertname: TandemLayersDisagree
        exp_alerts:
          - exp_labels: {severity: page, cause: unexplained}
            exp_annotations: {summary: A batch view changed values for no known reason.}

  - name: alerts fall behind, or fail for a key
    interval: 1m
    input_series:
      - {series: 'tandem_alert_lag_seconds{alert="warm", instance="a"}', values: 9+0x4 70+60x10}
      - {series: 'tandem_alert_lag_seconds{alert="warm", instance="b"}', values: 9+0x4 70+60x10}
      - {series: 'tandem_alert_lag_seconds{alert="silent", instance="a"}', values: 9 90 9+0x13}
      - {series: 'tandem_alert_errors{alert="warm", instance="a"}', values: 0+0x4 1+0x10}
      - {series: 'tandem_alert_errors{alert="warm", instance="b"}', values: 0+0x4 1+0x10}
      - {series: 'tandem_alert_errors{alert="silent", instance="a"}', values: 0+0x15}
    alert_rule_test:
      - {eval_time: 6m, alertname: TandemAlertsBehind, exp_alerts: []}
      - eval_time: 8m
        alertname: TandemAlertsBehind
        exp_alerts:
          - {exp_labels: {severity: page, alert: warm}, exp_annotations: {summary: An alert is evaluated late or not at all.}}
      - {eval_time: 4m, alertname: TandemAlertErrors, exp_alerts: []}
      - eval_time: 6m
        alertname: TandemAlertErrors
        exp_alerts:
          - {exp_labels: {severity: ticket, alert: warm}, exp_annotations: {summary: An alert cannot be evaluated for some keys.}}

  - name: no first batch view, while a restart resets the age
    interval: 5m
    input_series:
      - {series: 'tandem_batch_view{job="tandem", instance="a"}', values: 0+0x240}
      - {series: 'tandem_batch_age_seconds{job="tandem", instance="a"}', values: 0+300x240}
      - {series: 'tandem_batch_view{job="tandem", instance="b"}', values: _x243 0+0x90 1+0x20}
      - {series: 'tandem_batch_age_seconds{job="tandem", instance="b"}', values: _x243 0+300x90 0+300x20}
    alert_rule_test:
      - {eval_time: 25h, alertname: TandemBatchLate, exp_alerts: []}
      - eval_time: 27h
        alertname: TandemBatchLate
        exp_alerts:
          - {exp_labels: {severity: ticket, job: tandem}, exp_annotations: {summary: No batch view has come for over a day.}}
      - {eval_time: 28h, alertname: TandemBatchLate, exp_alerts: []}

  - name: no first batch view on a server that keeps running
    interval: 5m
    input_series:
      - {series: 'tandem_batch_view{job="tandem", instance="a"}', values: 0+0x330}
      - {series: 'tandem_batch_age_seconds{job="tandem", instance="a"}', values: 0+300x330}
    alert_rule_test:
      - eval_time: 27h
        alertname: TandemBatchLate
        exp_alerts:
          - exp_labels: {severity: ticket, job: tandem, instance: a}
            exp_annotations: {summary: No batch view has come for over a day.}

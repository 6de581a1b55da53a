# For `promtool test rules`.
rule_files: [../../deploy/prometheus/rules.yml]

tests:
  - name: an idle monitor behind a transactional producer is quiet
    interval: 1m
    input_series:
      - {series: 'aston_lag{instance="a",partition="0"}', values: 1x90}
      - {series: 'aston_transactions_total{instance="a"}', values: 7x90}
      - {series: 'aston_predictions_total{instance="a"}', values: 7x90}
      - {series: 'aston_rejected_total{instance="a",reason="invalid_json"}', values: 3x90}
      - {series: 'aston_unknown_activities_total{instance="a"}', values: 3x90}
      - {series: 'aston_incidents_total{instance="a",kind="input_deleted"}', values: 0x90}
      - {series: 'aston_model_info{instance="a",version="v1"}', values: 1x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: without workers
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="AstonNoWorker"}', value: 1}

  - name: everything else at once
    interval: 1m
    input_series:
      - {series: 'aston_lag{instance="a",partition="0"}', values: 0+5000x90}
      - {series: 'aston_transactions_total{instance="a"}', values: 7x90}
      - {series: 'aston_predictions_total{instance="b"}', values: 0+100x90}
      - {series: 'aston_rejected_total{instance="b",reason="invalid_json"}', values: 0+5x90}
      - {series: 'aston_unknown_activities_total{instance="b"}', values: 0+10x90}
      - {series: 'aston_claims_repeated_total{instance="a"}', values: 0+5x90}
      - {series: 'aston_models_refused_total{instance="a"}', values: 0x85 1x5}
      # Counted as the worker started, before its first scrape.
      - {series: 'aston_incidents_total{instance="c",kind="input_deleted"}', values: _x80 1x10}
      - {series: 'aston_model_info{instance="a",version="v1"}', values: 1x90}
      - {series: 'aston_model_info{instance="b",version="v2"}', values: 1x90}
      - {series: 'aston_trainer_failures_total{instance="t"}', values: 0+1x90}
      - {series: 'aston_drifts_total{instance="t"}', values: 0x80 1x10}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 90m
        exp_samples:
          - {labels: '{}', value: 10}

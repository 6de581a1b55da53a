# For one monitor. Where several share a Prometheus, copy the group and add a selector.
groups:
  - name: aston-monitor
    rules:
      - alert: AstonNoWorker
        expr: absent(aston_lag)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker holds a partition. All are down, or they wait for a first model.

      # A transactional producer's last commit marker looks like a lag of one.
      - alert: AstonPartitionStalled
        expr: min_over_time(aston_lag[5m]) > 1 and on (instance) rate(aston_transactions_total[5m]) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Events wait in partition {{ $labels.partition }}, and its worker commits nothing.

      - alert: AstonRecordsLost
        expr: increase(aston_incidents_total[1h]) > 0 or (aston_incidents_total > 0 unless aston_incidents_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Kafka no longer had records that a worker needed ({{ $labels.kind }}).

      - alert: AstonFallingBehind
        expr: sum(aston_lag) > 10000 and sum(aston_lag) > sum(aston_lag offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The backlog keeps growing. Add workers, up to one for each partition.

      - alert: AstonPartitionsUnsteady
        expr: sum(increase(aston_claims_repeated_total[15m])) > 20
        labels: {severity: warning}
        annotations:
          summary: Transactions keep failing. Look at the brokers and the workers' logs.

      - alert: AstonRejectingEvents
        expr: sum(rate(aston_rejected_total[15m])) > 0.01 * sum(rate(aston_predictions_total[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the input is rejected. `aston tail rejected` shows why.

      - alert: AstonUnknownActivities
        expr: sum(rate(aston_unknown_activities_total[1h])) > 0.05 * sum(rate(aston_predictions_total[1h]))
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The model does not know the activity of over 5% of events. Run `aston check`.

      - alert: AstonModelRefused
        expr: increase(aston_models_refused_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker could not load the current model.

      - alert: AstonModelsDiffer
        expr: count(count by (version) (aston_model_info)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The workers serve different models. One may have lost the model store.

      - alert: AstonTrainerFailing
        expr: increase(aston_trainer_failures_total[1h]) > 2
        labels: {severity: warning}
        annotations:
          summary: The trainer keeps failing, so the model is not refreshed.

      - alert: AstonDrift
        expr: increase(aston_drifts_total[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: Live accuracy has fallen. The process may have changed.
